import json

import pytest
from typer.testing import CliRunner

from bitext.generated.blocks import blocks_world
from lems_app.cli import app
from lems_app.experiments.traam.run import TraamRun
from lems_app.store import Store
from traam_core import TRAAM

BRIEFLY = ["--set", "steps=3", "--set", "dim=6", "--device", "cpu", "--json"]
CORPUS = blocks_world(train=200, dev=0, test=0).train


def lems(*arguments):
    return CliRunner().invoke(app, ["traam", *map(str, arguments)])


@pytest.fixture
def pairs(tmp_path):
    path = tmp_path / "pairs.tsv"
    lines = ["\t".join(pair) for pair in CORPUS]
    lines[2:2] = ["పైన\t", "పైన " * 101 + "\ton"]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def test_align_keeps_a_line_for_every_row(pairs):
    result = lems("align", pairs)
    lines = result.stdout.splitlines()
    assert len(lines) == 202
    assert lines[:5] == [*CORPUS.columns["links"][:2], "", "", CORPUS.columns["links"][2]]
    assert "1 pair with over 100 words" in result.stderr
    assert "row 4" in result.stderr


def test_a_run_is_cached_and_shares_its_biparses(pairs, monkeypatch):
    first = json.loads(lems("train", pairs, *BRIEFLY).stdout)
    assert (first["pairs"], first["too_long"], first["scored_on"]["split"]) == (201, 1, "test")
    assert {"bitoken_recovery", "order_accuracy", "order_accuracy_untrained"} <= first["metrics"].keys()
    assert "category_ari" not in first["metrics"]
    other = json.loads(lems("train", pairs, "--preset", "paper", *BRIEFLY).stdout)
    stages = [Store().find(run["run"]).stages for run in (first, other)]
    assert stages[0]["biparses"] == stages[1]["biparses"]
    assert stages[0]["network"] != stages[1]["network"]
    monkeypatch.delattr(TRAAM, "fit")
    assert json.loads(lems("train", pairs, *BRIEFLY).stdout) == first


def test_known_categories_are_scored():
    metrics = json.loads(lems("train", "blocks-world", "--limit", 50, *BRIEFLY).stdout)["metrics"]
    assert 1 < metrics["category_ari_untrained"] < 80
    assert metrics["category_ari"] != metrics["category_ari_untrained"]


def test_the_users_own_trees_are_kept_as_they_are(pairs, tmp_path):
    own = "A<A[రెండు మాటలు/words]A[x/ε]>"
    path = tmp_path / "trees.txt"
    path.write_text(f"{own}\n{lems('parse', pairs).stdout}", encoding="utf-8")
    result = json.loads(lems("train", path, *BRIEFLY).stdout)
    run = TraamRun(Store(), Store().find(result["run"]))
    assert result["pairs"] == 201
    assert own in run.catalogue.table["tree"].tolist()
    assert [str(leaf) for leaf in run.read("A[A[పైన/on]A[new/word]]").unseen] == ["A[new/word]"]


def test_two_pairs_are_enough(tmp_path):
    (tmp_path / "two.tsv").write_text("a b\tx y\nb c\ty z\n")
    result = json.loads(lems("train", tmp_path / "two.tsv", *BRIEFLY).stdout)
    assert result["scored_on"] == {"split": "train", "pairs": 2}


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("A[a/b]\nA<A[a/b]\n", ["train"], "bad.txt:2: Not a biparse"),
        ("a b\tx y\n", ["train", "--preset", "best"], "no preset 'best'"),
        ("a b\tx y\n", ["align", "--set", "dim=3"], "no setting 'dim'"),
        ("a b\tx y\n", ["align", "--max-words", "1"], "none can be parsed"),
    ],
)
def test_refusals(tmp_path, text, arguments, message):
    (tmp_path / "bad.txt").write_text(text)
    result = lems(*arguments, tmp_path / "bad.txt")
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr
