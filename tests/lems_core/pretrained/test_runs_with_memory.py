"""A stored run with a memory: made, studied, corrected and taken away."""

import json
from dataclasses import replace

import pytest

import lems_app
from lems_app.experiments.runs import Run
from lems_app.store import Store
from lems_core import LEMS
from tests.lems_core.pretrained.test_commands import SET_BRIEF, lems, write
from tests.tiny import PAIRS


@pytest.fixture
def train(t5, tmp_path):
    return ["train", write(tmp_path / "pairs.tsv", PAIRS), "--model", t5["model"], "--name=base"]


def stored(name):
    return Run(Store(), Store().find(name))


def test_a_memorys_size_is_stated_first_and_a_correction_scores_as_a_whole_decoding_would(train):
    said = lems(*train, "--preset=memory").stderr
    base = stored("base")
    [tokens] = {memory["tokens"] for memory in base.manifest.details["memory"]}
    assert said.index(f"holds about {tokens:,} target tokens") < said.index("Its memory holds")

    test = base.dataset.test
    result = lems("correct", "base", test.sources[0], test.targets[0], "--json")
    for source in test.sources[1:4]:
        result = lems("correct", json.loads(result.stdout)["run"], f"{source}.", "BLUE blue", "--json")
    run = stored(json.loads(result.stdout)["run"])
    assert run.predict([test.sources[0], f"{test.sources[3]}."]) == [test.targets[0], "BLUE blue"]
    before, after = (each.stored_scores["scores"].splits["test"].texts for each in (base, run))
    assert after == run.model.fitted.scored(test).texts != before
    assert after[0] != test.targets[0]
    assert "Only a pretrained" in lems("correct", "demo-geography", "a", "b").stderr


def test_a_folder_holds_the_whole_routed_model(train, tmp_path):
    lems(*train, *SET_BRIEF, "--set=memory=true")
    lems("correct", "base", "red ball", "CONE", "--name=a|b")
    run, folder = stored("a|b"), tmp_path / "away"
    assert "its sentences and its memory" in lems("export", "a|b", f"{folder}/").stderr
    readme = (folder / "README.md").read_text()
    assert "holds the pairs" in readme and "`Filter 1`" in readme and "`filter-1/`" in readme
    assert json.loads((folder / "filter-1/adapter_config.json").read_text())["r"] == 8
    assert "adapter alone" in (folder / "filter-1/README.md").read_text()
    assert "already in use" in lems("export", "a|b", folder).stderr

    sources = ["red ball", *run.dataset.test.sources]
    wanted = run.predict(sources)
    assert wanted != LEMS.of(replace(run.model.fitted, memories=[])).predict(sources)
    assert lems_app.open(folder, store=Store(tmp_path / "empty")).predict(sources) == wanted
    assert LEMS.load(folder, "cpu").predict(sources) == wanted


def test_a_recurrent_run_can_be_a_folder_too(tmp_path):
    assert lems("export", "demo-geography", f"{tmp_path}/away/").exit_code == 0
    opened = lems_app.open(tmp_path / "away", store=Store(tmp_path / "empty", shipped=None))
    assert opened.predict(["Which rivers run through Texas?"]) == stored("demo-geography").predict(
        ["Which rivers run through Texas?"]
    )


def test_a_studys_controls_get_the_memory_too(train):
    options = [*SET_BRIEF, "--set=epochs=1", "--set=memory=true", "--variants=random", "--workers=1"]
    assert lems("study", *train[1:], "--filters=2", "--seeds=1", *options).exit_code == 0
    held = [json.loads(path.read_text()) for path in Store().root.glob("stages/memory-*/memory.json")]
    assert sorted(map(len, held)) == [1, 2, 2] and len({each["tokens"] for own in held for each in own}) == 1


@pytest.mark.parametrize("preset", ["frozen", "memory"])
def test_a_study_whose_filters_cannot_differ_is_refused(train, preset):
    result = lems("study", *train[1:], f"--preset={preset}")
    assert result.exit_code == 1 and "trains no weights" in result.stderr
