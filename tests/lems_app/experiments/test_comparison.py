import json
from dataclasses import replace

import pytest
import sacrebleu
from typer.testing import CliRunner

from bitext import Corpus, InputError
from fitting import Monitor
from lems_analysis.exports import disagreements
from lems_analysis.headlines import verdict
from lems_app.cli import app
from lems_app.experiments.runs import Run, differing_settings
from lems_app.store import Store
from tests.tiny import tiny_dataset, tiny_request


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`other` has no dev split, and a test split that is part of the rest's, reordered and with a repeat."""
    store, data = Store(tmp_path_factory.mktemp("compared"), shipped=None), tiny_dataset()
    other = replace(data, name="other", dev=Corpus(), test=data.test.take([9, 7, 7, 5, 3, 1]))
    requests = [
        tiny_request(store, "weak", epochs=1, dropout=0.1),
        tiny_request(store, "strong", epochs=20, dropout=0.1),
        tiny_request(store, "other", other),
    ]
    return [Run(store, request.run(store, Monitor())) for request in requests]


def outputs(run):
    rows = run.sentences.query("split == 'test'")
    return dict(zip(rows["source"], rows["output"], strict=True))


def test_a_better_run_is_called_better_whichever_side_it_is_on(runs):
    weak, strong, _ = runs
    view = strong.view(against=weak)
    assert differing_settings(weak, strong) == {"epochs": (1, 20)}
    assert {pair.metric: pair.b for pair in view.gaps} == pytest.approx(strong.scores["test"])
    assert verdict(view, "A", "B")[0].startswith("B scores higher")
    assert verdict(weak.view(against=strong), "A", "B")[0].startswith("A scores higher")
    assert verdict(strong.view(against=strong), "A", "B")[0].startswith("Neither")


def test_disagreements_are_the_differing_outputs_with_the_decisive_ones_first(runs):
    weak, strong, _ = runs
    table, first, second = (
        disagreements(strong.view(against=weak)),
        outputs(weak),
        outputs(strong),
    )
    assert set(table["source"]) == {source for source in first if first[source] != second[source]}
    only_b = (table["output_b"] == table["reference"]).tolist()
    assert any(only_b) and (table["right"] == "B").tolist() == only_b
    assert table["right"][0] in "AB"


def test_runs_on_different_data_are_compared_on_the_sentences_they_share(runs):
    _, strong, other = runs
    shared = dict(other.dataset.test)
    [chrf] = [pair for pair in other.view(against=strong).gaps if pair.metric == "chrf"]
    for run, found in [(strong, chrf.a), (other, chrf.b)]:
        expected = sacrebleu.corpus_chrf([outputs(run)[source] for source in shared], [list(shared.values())])
        assert found == pytest.approx(expected.score)
    with pytest.raises(InputError, match="share no dev sentence"):
        strong.view(against=other, split="dev")


def test_the_command_takes_folders_and_prints_json(runs):
    folders = [str(run.store.folder(run.manifest)) for run in runs[:2]]
    printed = json.loads(CliRunner().invoke(app, ["runs", "compare", *folders, "--json"]).stdout)
    assert printed["settings"] == {"epochs": [1, 20]}
    assert printed["scores"][0]["gain"]["p_value"] < 0.05
    assert "B scores higher" in CliRunner().invoke(app, ["runs", "compare", *folders]).stdout
