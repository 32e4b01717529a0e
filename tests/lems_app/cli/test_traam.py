import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from bitext.generated.blocks import blocks_world
from lems_app.cli import app
from lems_app.experiments.traam.request import TraamRequest
from lems_app.experiments.traam.run import Presence, TraamRun
from lems_app.store import Store
from lems_app.store.archive import import_run
from traam_core import TRAAM, BiparserConfig
from traam_core.trees import words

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


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff{}\r\n\r\n", "{}"])
def test_gold_links_score_their_own_rows(pairs, tmp_path, saved):
    first, second, third = (cell.split() for cell in CORPUS.columns["links"][:3])
    # One found link is only possible, one is wrong, and a sure one is in the row that is too long.
    lines = [[first[0].replace("-", "?"), *first[1:]], second[1:], [], ["0-0"], third]
    found, sure = len(first + second + third), len(first + second + third) - 1
    ending = "\r\n" if "\r" in saved else "\n"
    (gold := tmp_path / "gold.txt").write_bytes(saved.format(ending.join(map(" ".join, lines))).encode())
    assert json.loads(lems("align", pairs, "--gold", gold, "--json").stdout) == {
        "error_rate": pytest.approx(100 * (1 - (sure - 1 + found - 1) / (found + sure))),
        "precision": pytest.approx(100 * (found - 1) / found),
        "recall": pytest.approx(100 * (sure - 1) / sure),
        "pairs": 5,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0-0\n0001 1 1 S\n", "gold.txt:2: “0001” is not a link"),
        ("0-0\n4-6\n", "gold.txt:2: the link 4-6 is outside its pair"),
        ("0-0\n" * 300, "links for 300 pairs"),
        ("0?0\n", "no sure link"),
    ],
)
def test_gold_links_of_other_pairs_are_refused(pairs, tmp_path, text, message):
    (tmp_path / "gold.txt").write_text(text)
    result = lems("align", pairs, "--gold", tmp_path / "gold.txt")
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_requests_of_format_1_keep_their_ids():
    with (Path(__file__).parents[2] / "format_1" / "traam.lems").open("rb") as file:
        manifest = import_run(Store(), file, "traam")
    record = {name: manifest.details[name] for name in ("config", "biparser")}
    request = TraamRequest.from_json(
        record | {"data": manifest.stages["data"], "word_list": None, "device": "cpu"}
    )
    assert (request.id, request.biparses) == (manifest.id, manifest.stages["biparses"])
    assert replace(request, biparser=BiparserConfig()).biparses != request.biparses


def test_a_tokenised_corpus_reads_typing_and_tells_what_sets_sentences_apart(tmp_path):
    things = {"water": "eau", "grass": "herbe", "tree": "arbre", "bird": "oiseau"}
    rows = [
        (f"{who} , near the {thing} {n} .", f"{qui} , contre l&apos; {chose} {n} .")
        for thing, chose in things.items()
        for who, qui in [("he", "il"), ("she", "elle")]
        for n in range(8)
    ]
    (tmp_path / "p.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in rows))
    run = TraamRun(
        Store(), Store().find(json.loads(lems("train", tmp_path / "p.tsv", *BRIEFLY).stdout)["run"])
    )
    parsed = run.parse("He, near the water 0.", "Il, contre l’eau 0.")
    assert (tuple(map(" ".join, words(parsed.tree))), parsed.unseen) == (rows[0], [])
    assert "l'" in words(parsed.readable)[1]
    assert len(run.catalogue.search("l'herbe"))

    sources = ["not in the corpus", *(source.upper() for source, _ in rows)]
    chosen = np.array(["GRASS" in source for source in sources])
    (source, _), inside, outside = Presence(run, sources).distinctive(chosen, 1)[0]
    assert ("grass" in source, inside > 0, outside) == (True, True, 0)
