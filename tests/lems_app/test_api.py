"""The front door, and the Python names that released manuals show."""

import json
from dataclasses import replace
from pkgutil import resolve_name

import pytest
from typer.testing import CliRunner

import lems_app as lems
from bitext import Corpus, InputError
from lems_app.cli import app
from lems_app.store import Store
from lems_core import LEMS
from tests.made_up_outputs import MARKUP, made_up_outputs
from tests.tiny import PAIRS, tiny_dataset

TINY = {"hidden": 16, "embedding": 8, "epochs": 3, "filter_epochs": 1, "beam": 1, "device": "cpu"}
RELEASED = {
    "bitext": "InputError",
    "bitext.datasets": "load_dataset load_facts",
    "bitext.outputs": "read_outputs",
    "fitting": "Monitor",
    "lems_analysis.analysis": "Analysis Analysis.slices Analysis.kinds",
    "lems_analysis.outputs": "evaluation_of",
    "lems_app.experiments.inspection": "inspect Inspection.scores Inspection.analysis",
    "lems_app.experiments.runs": "Run Run.model Run.sentences",
    "lems_app.experiments.stages": "Recipe Recipe.of",
    "lems_app.experiments.study.request": "StudyRequest StudyRequest.run",
    "lems_app.experiments.study.stored": "Study Study.verdict",
    "lems_app.store": "Store Store.find Store.put_dataset",
    "lems_core": "LEMS LEMSConfig LEMSConfig.preset LEMS.fit LEMS.predict LEMS.evaluate "
    "LEMS.transform LEMS.route "
    "LEMS.explain LEMS.with_filters LEMS.save LEMS.load LEMS.export_filter LEMS.tuning",
    "lems_core.geo": "Geobase Geobase.from_text Geobase.execute",
    "traam_core": "TRAAM TRAAMConfig BracketingITG read_tree BracketingITG.fit "
    "BracketingITG.parse BracketingITG.align "
    "BracketingITG.save BracketingITG.load TRAAM.fit TRAAM.transform TRAAM.decode TRAAM.save TRAAM.load",
}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_is_where_it_was_and_is_no_alias(module):
    for name in RELEASED[module].split():
        resolve_name(f"{module}:{name}")
        owner = resolve_name(f"{module}:{name.partition('.')[0]}")
        assert owner.__module__.startswith(module) and owner.__name__ == name.partition(".")[0]


def test_the_released_manuals_examples_of_stored_runs_still_work(run):
    from fitting import Monitor
    from lems_app.experiments.inspection import inspect
    from lems_app.experiments.runs import Run
    from lems_app.experiments.stages import Recipe
    from lems_app.experiments.study.request import StudyRequest
    from lems_app.experiments.study.stored import Study

    store, lines = run.store, made_up_outputs()
    opened = Run(store, store.find("mine"))
    assert opened.sentences.query("split == 'test'").groupby("filter").correct.mean().between(0, 1).all()
    recipe = Recipe.of(store, store.put_dataset(run.dataset), run.config)
    request = StudyRequest(recipe, filters=(1, 2), seeds=1, variants=("lems",), workers=1)
    assert "one decoder" in str(Study(store, request.run(store, Monitor())).verdict)
    systems = {"old": lines["faulty"], "new": lines["good"]}
    made = inspect(
        lines["source"], systems, [lines["first"]], columns={"domain": lines["document"]}, name="mine"
    )
    assert made.scores["new"]["chrf"] > made.scores["old"]["chrf"]
    assert made.analysis.slices("new", against="old").slices[0].query == '"?"'
    assert made.analysis.kinds("old")["empty"] == [3]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Three of its test sources are in training too."""
    data = tiny_dataset()
    test = Corpus.of([*data.test, *list(data.train)[:3]])
    test = replace(test, columns={"language": ["x", "y"] * (len(test) // 2) + ["x"] * (len(test) % 2)})
    return lems.train(
        replace(data, test=test),
        name="mine",
        store=Store(tmp_path_factory.mktemp("api"), shipped=None),
        **TINY,
    )


def test_a_run_is_cached_and_shows_itself(run):
    assert lems.open("mine", store=run.store).predict(["red ball"]) == run.model.predict(["red ball"])
    assert lems.train(run.dataset, store=run.store, name="mine", **TINY).manifest == run.manifest
    assert run.table().loc["test", "exact"] == run.scores["test"]["exact"]
    assert set(run.sentences.query("split == 'test'")["language"]) == {"x", "y"}
    assert {trace.name for trace in run.plot(colour="language").data} >= {"x", "y"}
    assert "<table" in run._repr_html_() and "test" in repr(run)


def test_the_test_split_is_analysed_unless_another_is_asked_for(run):
    sizes = [int(run.view(split=split).evaluation.tested.sum()) for split in (None, "dev", "both")]
    assert sizes == [
        len(run.dataset.test),
        len(run.dataset.dev),
        len(run.dataset.test) + len(run.dataset.dev),
    ]


def test_sources_that_were_in_training_get_a_score_without_them(run, tmp_path):
    unseen = run.model.evaluate(tiny_dataset().test)
    scores = lems.evaluate(run, list(run.dataset.test))
    assert (scores.seen, scores.unseen) == (
        3,
        pytest.approx(unseen),
    ) and run.test_scores.unseen == scores.unseen
    run.report(tmp_path / "report.html")
    assert scores.unseen_note in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "test.tsv").write_text("\n".join(map("\t".join, run.dataset.test)))
    command = ["evaluate", str(run.store.folder(run.manifest)), str(tmp_path / "test.tsv"), "--json"]
    assert json.loads(CliRunner().invoke(app, command).stdout)["unseen"] == pytest.approx(
        unseen | {"pairs": len(tiny_dataset().test)}
    )


@pytest.mark.parametrize("keep", [None, "kept"])
def test_a_source_that_would_be_cut_short_is_not_scored(run, keep):
    with pytest.raises(InputError, match="Pair 2 cannot be scored"):
        lems.evaluate(run, [("red ball", "BALL RED"), ("red " * 5_000, "RED")], keep=keep)


def test_an_export_opens_through_the_front_door_and_as_a_model(run, tmp_path, lems_home):
    CliRunner().invoke(
        app, ["export", str(run.store.folder(run.manifest)), str(file := tmp_path / "mine.lems")]
    )
    expected = run.predict(PAIRS.sources[:5])
    assert LEMS.load(file, "cpu").predict(PAIRS.sources[:5]) == expected and not (lems_home / "runs").exists()
    assert lems.open(file, device="cpu").predict(PAIRS.sources[:5]) == expected


def test_a_run_with_nothing_held_out_exports_as_a_folder(tmp_path):
    lems.train(replace(tiny_dataset(), dev=Corpus(), test=Corpus()), name="whole", **TINY)
    result = CliRunner().invoke(app, ["export", "whole", f"{tmp_path / 'whole'}/"])
    assert result.exit_code == 0, result.output
    assert "Filter 0" in (tmp_path / "whole" / "README.md").read_text("utf-8")


def test_rows_without_a_reference_are_noted_once():
    lines = made_up_outputs()
    found = lems.inspect(lines["source"], {"new": lines["good"]}, [["", *lines["first"][1:]]], analyse=False)
    assert sum("reference" in note for note in found.evaluation.notes) == 1


def test_a_study_is_one_call(run):
    study = lems.study(
        run.dataset, filters=range(1, 3), seeds=1, variants=["lems"], workers=1, store=run.store, **TINY
    )
    assert (
        study.table().query("variant == 'lems' and filters == 2")["test_exact"].item()
        == run.scores["test"]["exact"]
    )
    assert study.plot().data and "<table" in study._repr_html_()


def test_an_inspection_gives_frames_and_keeps_text_as_text(tmp_path):
    lines = made_up_outputs()
    lines["faulty"][6] = "\x1b[31m " + lines["faulty"][6]
    found = lems.inspect(lines["source"], {"old": lines["faulty"], MARKUP: lines["good"]}, [lines["first"]])
    assert found.table().index.tolist() == [MARKUP, "old"]
    assert found.slices("old")["query"].tolist() == ['"?"'] and found.slices().empty
    assert found.errors("old").query("category == 'empty'")["row"].tolist() == [3]
    found.report(tmp_path / "report.html", "old")
    for page in (found._repr_html_(), (tmp_path / "report.html").read_text("utf-8")):
        assert "&lt;b&gt;b&lt;/b&gt;" in page and "<b>b</b>" not in page and "\x1b" not in page


def test_a_report_that_cannot_be_finished_leaves_the_old_one(run, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (report := tmp_path / "report.html").write_text("the old report")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        run.report(report)
    assert report.read_text() == "the old report" and [*tmp_path.iterdir()] == [report]
