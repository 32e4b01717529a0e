"""`lems inspect --baseline` and `--check`."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

import lems_app as lems
from lems_analysis.analysis import Analysis
from lems_analysis.regressions import verdicts
from lems_app.cli import app
from tests.in_memory import evaluation_of

COUNT = 300
SOURCES = [f"what is {n} plus {n}{' in euros' if n % 10 == 0 else ''}" for n in range(COUNT)]
ANSWERS = [f"sum({n},{n})" for n in range(COUNT)]
EUROS = np.arange(COUNT) % 10 == 0


def answering(right):
    return np.where(right, ANSWERS, "sum(0,1)").tolist()


def checked(tmp_path, old, new, *flags):
    rows = zip(SOURCES, ANSWERS, answering(old), answering(new), strict=True)
    (table := tmp_path / "sums.tsv").write_text(
        "source\treference\told\tnew\n" + "\n".join(map("\t".join, rows))
    )
    systems = ["--system", "old=old", "--system", "new=new"]
    return CliRunner().invoke(app, ["inspect", str(table), *systems, "--baseline", "old", *flags])


def test_a_loss_in_one_slice_fails_the_check_though_the_whole_ties(tmp_path):
    old = EUROS | (np.arange(COUNT) % 3 > 0)
    new = ~EUROS & (old | (np.arange(COUNT) % 9 == 0))
    result = checked(tmp_path, old, new, "--check", "--json")
    [(system, verdict)] = json.loads(result.stdout)["verdicts"].items()
    assert (result.exit_code, system, verdict["outcome"], verdict["measure"]) == (3, "new", "tie", "exact")
    assert verdict["delta"] == pytest.approx(100 * (new.mean() - old.mean()))
    assert (
        [each["rows"] for each in verdict["slices"]]
        == [np.flatnonzero(EUROS).tolist()]
        == [verdict["broken"]]
    )
    assert verdict["fixed"] == np.flatnonzero(new & ~old).tolist()
    told = checked(tmp_path, old, new)
    assert (
        told.exit_code == 0
        and "fell behind in 1 slice" in told.stdout
        and "what is 10 plus 10 in euros" in told.stdout
    )


@pytest.mark.parametrize(("share", "outcome", "status"), [(0.4, "worse", 3), (1, "better", 0)])
def test_the_overall_outcome_sets_the_status_and_no_map_is_made_until_it_is_opened(
    tmp_path, share, outcome, status
):
    random = np.random.default_rng(0)
    result = checked(tmp_path, random.random(COUNT) < 0.7, random.random(COUNT) < share, "--check", "--json")
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["verdicts"]["new"]["outcome"]) == (status, outcome)
    assert set(lems.open(printed["run"]).manifest.stages) == {"outputs", "scores"}
    assert lems.open(printed["run"]).plot().data
    assert "vectors" in lems.open(printed["run"]).manifest.stages


def test_a_gain_in_one_slice_does_not_hide_a_loss_in_the_rest():
    new = EUROS | (np.arange(COUNT) % 10 != 1) | (np.arange(COUNT) > 250)
    systems = {"old": answering(~EUROS), "new": answering(new)}
    sources = [f"{'sums' if euro else 'plain'} {n * 7919 % 1000}" for n, euro in enumerate(EUROS)]
    found = verdicts(Analysis(evaluation_of(sources, ANSWERS, systems), regions=False), "old")["new"]
    assert found.outcome == "tie" and found.regressed
    assert found.slices[0].rows == np.flatnonzero(~EUROS).tolist()


def test_the_check_seldom_fails_with_no_true_change():
    random = np.random.default_rng(0)
    failures = 0
    for _ in range(60):
        systems = {name: answering(random.random(COUNT) < 0.7) for name in ("old", "new")}
        failures += verdicts(Analysis(evaluation_of(SOURCES, ANSWERS, systems), regions=False), "old")[
            "new"
        ].regressed
    assert failures <= 5


def test_a_baseline_must_be_named_and_be_a_system(tmp_path):
    right = np.ones(COUNT, bool)
    assert "not one of the systems: old, new" in checked(tmp_path, right, right, "--baseline", "older").stderr
    assert "--baseline" in CliRunner().invoke(app, ["inspect", str(tmp_path / "sums.tsv"), "--check"]).stderr


def test_another_wording_is_not_called_wrong(tmp_path):
    rows = [
        f"the cat {n} sleeps here\tle chat {n} dort ici\tle chat {n} dort ici\tle chat {n} dort là\n"
        for n in range(20)
    ]
    (table := tmp_path / "cats.tsv").write_text("source\treference\tmt_a\tmt_b\n" + "".join(rows))
    printed = CliRunner().invoke(app, ["inspect", str(table), "--baseline", "mt_a"]).stdout
    assert "Worse by chrF: 20 outputs." in printed and "wrong" not in printed
