"""`--by` on a run and on a study, against scores counted from the outputs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import lems_app as lems
from lems_app.cli import app
from tests.lems_core.recurrent.test_kinds_of_text import words

SMALL = "--set hidden=24 --set embedding=16 --set epochs=6 --set learning_rate=0.02 --set beam=1"
DATA = "train.tsv --test test.tsv"


def rows(count, seed):
    """A third are in a second language, which is read backwards."""
    for at, word in enumerate(dict.fromkeys(words(count, seed))):
        language = "a_b" if at % 3 else "=back"
        yield f"<{language}> {word}", " ".join(word if at % 3 else word[::-1]), language


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, pairs in {"train.tsv": rows(400, 0), "test.tsv": rows(90, 1)}.items():
        Path(name).write_text("\n".join(map("\t".join, [("source", "target", "language"), *pairs])))


def run(line, fails=False):
    result = CliRunner().invoke(app, line)
    assert bool(result.exit_code) == fails, (result.stderr, result.exception)
    return result.stderr if fails else result.stdout


def test_a_run_and_its_study_give_each_values_scores_and_their_macro_average():
    run(f"train {DATA} {SMALL} --name mine")
    sources, targets, languages = map(np.array, zip(*rows(90, 1), strict=True))
    wrong = np.array(lems.open("mine").predict([*sources])) != targets
    expected = {value: 100 * wrong[languages == value].mean() for value in set(languages)}
    assert len(set(expected.values())) == 2
    macro = np.mean([*expected.values()])

    studied = f"study {DATA} {SMALL} --filters 1,2 --seeds 1 --workers 1 --variants lems --by language"
    for line in ("evaluate mine test.tsv --by language", studied):
        found = json.loads(run(f"{line} --json"))
        assert {value: scores["wer"] for value, scores in found["by"].items()} == pytest.approx(expected)
        assert found["macro"]["wer"] == pytest.approx(macro)
    assert all(row["by"].keys() == expected.keys() for row in found["rows"])
    assert lems.open("mine").view().breakdown("language").macro["wer"] == pytest.approx(macro)

    assert "Macro average" in run("evaluate mine test.tsv --by language --table run.csv")
    *_, last = table = [*csv.DictReader(Path("run.csv").read_text("utf-8-sig").splitlines())]
    assert float(last["Word error rate"]) == pytest.approx(macro, abs=0.01)
    assert "'=back" in [row["language"] for row in table]
    run(f"{studied} --measure wer --table study.tex")
    assert r"a\_b & Macro average" in (latex := Path("study.tex").read_text()) and "Word error rate" in latex


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--by tongue", "Choose from: language"),
        ("--table out.pdf", ".csv or .tex"),
        ("--measure wer", "Give --by too"),
        ("--by language --measure meteor", "Choose from"),
    ],
)
def test_a_mistake_is_refused_before_a_study_trains(flags, message):
    assert message in run(f"study {DATA} {flags}", fails=True)
