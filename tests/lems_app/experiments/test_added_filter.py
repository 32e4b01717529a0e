"""Adding a filter to a run for a group that the user chose, and the verdict on it."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
import torch
from typer.testing import CliRunner

import lems_app as lems
from bitext import Corpus, InputError
from bitext.generated.tasks import demo_tasks
from fitting import Monitor
from lems_analysis.clusters import cluster_labels
from lems_app.cli import app
from lems_app.experiments.group.choice import Choice, members_near
from lems_app.experiments.group.request import GroupRequest
from lems_app.experiments.group.trial import Trial
from lems_app.experiments.group.verdict import Verdict
from lems_app.experiments.results import Scored
from lems_app.experiments.runs import Run
from lems_app.experiments.summaries import filter_names
from lems_app.store import Store
from lems_app.store.archive import export_run
from lems_core import LEMS, added_filter
from tests.tiny import tiny_dataset, tiny_request

DATA = demo_tasks(240, 40, 80)
SHORT = "length<=4"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("added"), shipped=None)


@pytest.fixture(scope="module")
def start(store):
    """It is undertrained, so that more training surely helps."""
    request = tiny_request(store, "start", DATA, tokens="words", filters=3, epochs=2, filter_epochs=1)
    return Run(store, request.run(store, Monitor()))


@pytest.fixture(scope="module")
def first(start):
    return lems.train_filter(start, "task=reminders", epochs=4, name="first")


@pytest.fixture(scope="module")
def second(first):
    return lems.train_filter(first, SHORT, epochs=4, name="second")


def carried_out(choice, **options):
    request = GroupRequest.from_json(json.loads(json.dumps(GroupRequest.of(choice, **options).to_json())))
    return Run(choice.run.store, request.run(choice.run.store, Monitor()))


def bleu(run, rows):
    table = run.sentences[rows]
    tokeniser = run.scorer.bleu_tokeniser
    return sacrebleu.corpus_bleu(list(table.output), [list(table.reference)], tokenize=tokeniser).score


def test_sentences_outside_keep_their_filters_and_outputs_and_a_second_group_keeps_the_first(
    start, first, second
):
    for old, new, query in [(start, first, "task=reminders"), (first, second, SHORT)]:
        inside, kept = old.view().matching(query), ["filter", "confidence", "output"]
        assert new.filters == old.filters + 1 and ((new.sentences["filter"] == old.filters) == inside).all()
        assert new.sentences[~inside][kept].equals(old.sentences[~inside][kept])
        assert not new.sentences[inside]["output"].equals(old.sentences[inside]["output"])
        for ours, theirs in zip(old.model.fitted.filters, new.model.fitted.filters, strict=False):
            assert all(map(torch.equal, ours.parameters(), theirs.parameters()))
        before, after = (run.model.predictions(DATA.test.sources) for run in (old, new))
        for was, now, member in zip(before, after, inside[-len(DATA.test) :], strict=True):
            assert member or (now.output, now.probabilities) == (was.output, [*was.probabilities, 0.0])
    assert filter_names(second.manifest)[2:] == ["Filter 2", "Filter 3: task=reminders", f"Filter 4: {SHORT}"]
    assert cluster_labels(second.view())[3:] == ["task=reminders", SHORT]


def test_the_command_gives_the_change_from_the_starting_run(store, start, first, monkeypatch):
    monkeypatch.setenv("LEMS_HOME", str(store.root))
    command = ["train-filter", "start", "task=reminders", "--epochs", "4", "--json"]
    printed = json.loads(CliRunner().invoke(app, command).stdout)
    tested, inside = start.evaluation.tested, start.view().matching("task=reminders")
    assert printed["run"] == first.manifest.id and printed["dev"]["after"] > printed["dev"]["before"]
    for side, rows in {"inside": tested & inside, "outside": tested & ~inside, "all": tested}.items():
        change, scores = printed["change"][side], [bleu(start, rows), bleu(first, rows)]
        assert [change["before"], change["after"]] == pytest.approx(scores)
        assert change["interval"][0] <= change["delta"] <= change["interval"][1]
        assert change["delta"] == pytest.approx(scores[1] - scores[0])
    assert printed["change"]["outside"]["interval"] == [0, 0]
    assert printed["inside"]["filters"] == pytest.approx(printed["change"]["inside"]["after"])
    gained = printed["change"]["inside"]["interval"][0] > 0
    assert ("is better than start" in printed["verdict"][0]) == gained
    assert f"went from {bleu(start, tested & inside):.1f} to" in printed["verdict"][1]


def test_a_rule_routes_new_sentences_in_every_form_of_the_model(store, second, tmp_path, monkeypatch):
    monkeypatch.setenv("LEMS_HOME", str(store.root))
    typed = ["remind me to", "Quite unheard of words", "quite unheard of words , again", "1 2 3 4 5"]
    second.model.save(tmp_path / "saved")
    export_run(store, second.manifest, tmp_path / "run.lems")
    for model in (second.model, LEMS.load(tmp_path / "saved"), LEMS.load(tmp_path / "run.lems")):
        assert [each.filter == 4 for each in model.predictions(typed)] == [True, True, False, False]
    explained = second.model.explain(typed[2])
    assert explained.routed_filter != 4 and np.isfinite([odds for _, odds in explained.influences]).all()
    printed = CliRunner().invoke(app, ["predict", "second"], input="\n".join(typed)).stdout
    assert printed.splitlines()[:2] == second.predict(typed[:2], filter=4)
    assert lems.evaluate(second, DATA).metrics == pytest.approx(second.scores["test"])


def test_a_column_overrules_the_classifier(first):
    sources = [source for source in DATA.test.sources if "remind" in source][:3]
    found = first.model.predictions(sources, columns={"task": ["dates", "", "reminders"]})
    assert [each.filter == 3 for each in found] == [False, True, True]


def test_a_selection_is_scored_as_its_classifier_routes_it(start):
    chosen = start.view().matching("task=reminders")
    stray = np.flatnonzero(~chosen & start.evaluation.tested)[0]
    chosen[stray] = True
    run = carried_out(Choice(start.view(), chosen, "1 lasso", by_score=True), epochs=4)
    routed = [each.filter for each in run.model.predictions(DATA.test.sources)]
    assert run.sentences["filter"][run.evaluation.tested].tolist() == routed
    assert run.sentences["filter"][stray] != 3 and run.manifest.details["group"]["routed_by"] == "classifier"
    again = carried_out(Choice(start.view(), chosen, "2 lassos", by_score=False), epochs=4)
    assert again.manifest.id == run.manifest.id and filter_names(again.manifest)[3] == "Filter 3: 1 lasso"


def test_a_filter_that_dev_does_not_favour_is_not_kept(start, monkeypatch):
    def spoil(objective, *others):
        for weights in objective.module.parameters():
            weights.data.zero_()
        return 1

    monkeypatch.setattr(added_filter, "_train", spoil)
    run = carried_out(Choice(start.view(), start.view().matching('"remind"'), "it", '"remind"', True))
    found = run.manifest.details["group"]
    assert run.sentences.equals(start.sentences) and run.manifest.id != start.manifest.id
    assert run.predict(DATA.test.sources[:8]) == start.predict(DATA.test.sources[:8])
    assert not (found["kept"] or found["optimistic"] or found["change"]["inside"]["delta"])
    assert run.manifest.details["findings"][0].startswith("No filter was added for it")


def test_the_control_takes_as_many_steps_on_the_pairs_of_the_filters_that_served_the_group(start):
    fitted, labels = start.model.fitted, start.sentences["filter"].to_numpy()
    train = added_filter.Served(DATA.train, labels[:240])
    dev = added_filter.Served(DATA.dev, labels[240:280])
    cluster = np.bincount(train.filters).argmax()
    group = train.where(train.filters == cluster)
    config = replace(added_filter.group_config(fitted, group, 1), filter_rounds=1, batch_size=16)
    own, _ = added_filter.fit_group_filter(
        fitted, group, dev.where(dev.filters == cluster).pairs, config, Monitor()
    )
    # Where the group is a cluster, having a group changes nothing.
    [(numbers, control)] = added_filter.fit_control(fitted, train, dev, group, config, Monitor())
    assert numbers == [cluster] and all(map(torch.equal, own.parameters(), control.parameters()))
    assert not all(map(torch.equal, own.parameters(), fitted.filters[cluster].parameters()))


def test_the_run_and_its_control_outlast_cleaning_and_the_starting_run(store, start, first, tmp_path):
    other = Store(tmp_path / "other", shipped=None)
    for run in (start, first):
        other.copy_from(store, run.manifest)
    request = GroupRequest.of(
        Choice.matching(lems.open("start", store=other).view(), "task=reminders"), epochs=4
    )
    other.delete("start")
    other.clean()
    export_run(other, other.find("first"), tmp_path / "first.lems")
    imported = lems.open(tmp_path / "first.lems", store=Store(tmp_path / "empty", shipped=None))
    assert request.finished(other) and request.finished(imported.store)
    assert Scored.load(imported.store.path(imported.manifest.stages["control"])).splits["test"].texts
    assert imported.sentences.equals(first.sentences)


def test_a_kept_evaluation_gets_a_filter_for_the_runs_own_pairs(start, first):
    new = demo_tasks(240, 40, 160).test.take(range(80, 160))
    new = Corpus(new.sources, new.targets, new.columns | {"kind": new.columns["task"]})
    kept = lems.evaluate(start, new, keep="new").kept
    assert lems.train_filter(kept, "task=reminders", epochs=4).manifest.id == first.manifest.id
    reminders = start.view().matching("task=reminders")
    assert np.mean(Choice.matching(kept.view(), "kind=reminders").members == reminders) > 0.95


def test_a_kept_evaluation_names_an_added_filter_by_its_group(first):
    kept = lems.evaluate(first, DATA.test, keep="first again").kept
    assert cluster_labels(kept.view())[-1] == "task=reminders"


def test_a_region_of_held_out_rows_takes_in_the_training_sentences_around_it(start):
    reminders = start.view().matching("task=reminders")
    near = members_near(start.evaluation, np.flatnonzero(reminders & start.evaluation.tested).tolist())
    assert np.mean(near == reminders) > 0.95


def test_scores_had_a_say_only_in_a_weak_slice_or_a_choice_by_score(start):
    view = start.view()
    weak = next(found.query for found in view.findings.slices if found.query)
    assert Choice.matching(view, weak).optimistic and not Choice.matching(view, weak, planned=True).optimistic
    assert not Choice.matching(view, "has:digit or length>9").optimistic


def test_a_change_that_is_only_typography_is_called_so(store, start, first):
    capitals = Run(store, start.manifest)
    outputs = first.evaluation.systems["first"]
    shouted = replace(outputs, texts=[text.swapcase() for text in outputs.texts])
    capitals.evaluation = replace(start.evaluation, systems={"start": shouted})
    control, trial = (store.path(first.manifest.stages[role]) for role in ("control", "trial"))
    verdict = Verdict(
        start=capitals,
        run=first,
        control=Scored.load(control),
        trial=Trial.load(trial),
        label="it",
        optimistic=False,
    )
    assert "only typography" in verdict.lines[0] and "made alike, it is +0.0" in verdict.lines[1]
    # Only a gain, in a group that scores chose, is optimistic.
    verdicts = [verdict, replace(verdict, optimistic=True), replace(verdict, optimistic=True, start=first)]
    assert ["optimistic" in " ".join(each.lines) for each in verdicts] == [False, True, False]


def test_a_run_from_a_device_that_is_not_here_gets_its_filter_and_the_name_asked_for(store, start):
    elsewhere = replace(start.recipe, device="cuda:99")
    for role, stage in elsewhere.stages.items():
        folder = store.path(start.manifest.stages[role])
        store.build(stage, lambda out, work, folder=folder: shutil.copytree(folder, out, dirs_exist_ok=True))
    details = start.manifest.details | {"recipe": elsewhere.to_json()}
    imported = Run(
        store, replace(start.manifest, id="run-" + "0" * 16, stages=elsewhere.stages, details=details)
    )
    for given, expected in [("one", "one"), (None, "one"), ("two", "two")]:
        made = carried_out(Choice.matching(imported.view(), '"remind"'), name=given, epochs=1)
        assert (made.name, made.manifest.stages["backbone"]) == (expected, elsewhere.backbone)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('"zebra"', "larger group"),
        ("length>0", "smaller group"),
        ("score<50", "sources"),
        ('"remind" split!=dev', "0 dev pairs"),
    ],
)
def test_a_group_that_cannot_have_a_filter_is_explained(start, query, message):
    with pytest.raises(InputError, match=message):
        lems.train_filter(start, query)


def test_a_frozen_model_gets_an_adapter_and_a_memory_for_the_group_alone(store, tmp_path):
    pytest.importorskip("peft")
    from tests.tiny_models import BRIEF, tiny_model

    settings = tiny_model("t5", tmp_path / "model") | BRIEF | {"beam": 1}
    data = tiny_dataset()
    data = replace(
        data, dev=data.train.take(range(0, 80, 4))
    )  # A memory helps where a corpus repeats itself.
    frozen = lems.train(data, preset="frozen", device="cpu", store=store, **settings)
    run, outside = lems.train_filter(frozen, '"red"', epochs=1), ~frozen.view().matching('"red"')
    found, sources = run.manifest.details["group"], frozen.dataset.test.sources
    assert found["kept"] and found["memory"] and run.adapters == [2]
    assert run.sentences[outside].equals(frozen.sentences[outside])
    run.model.save(tmp_path / "saved")
    predicted = LEMS.load(tmp_path / "saved", "cpu").predict(sources)
    assert predicted == run.sentences["output"][-len(sources) :].tolist()
    for source, was, now in zip(sources, frozen.predict(sources), predicted, strict=True):
        assert "red" in source or now == was
    run.model.export_filter(2, tmp_path / "adapter")


def test_a_slice_can_be_named_by_its_label(start):
    view = start.view()
    found, *_ = *view.findings.slices, *view.findings.test_set
    choice = Choice.matching(view, found.label)
    assert np.flatnonzero(choice.members & view.evaluation.tested).tolist() == sorted(found.rows)
    assert choice.members[view.evaluation.trained].any() and choice.optimistic
