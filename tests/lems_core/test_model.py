import random
from copy import deepcopy
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from bitext import Corpus, InputError
from fitting import Monitor
from fitting.monitor import SILENT
from lems_core import LEMS, LEMSConfig
from lems_core.backbone import resolve
from lems_core.config import VARIANTS
from lems_core.filters import fit_filters
from lems_core.recurrent import objectives
from lems_core.recurrent.batches import Examples, tokenise
from tests.tiny import SETTINGS, WORDS

TINY = LEMSConfig(**SETTINGS | {"epochs": 3})


def weights(*modules):
    return torch.cat([value.flatten() for module in modules for value in module.state_dict().values()])


def all_weights(model):
    return weights(model.fitted.backbone.network, *model.fitted.filters)


def test_it_learns_a_rule_and_applies_it_to_new_sentences(reverser, reversing):
    assert reverser.evaluate(reversing.test)["exact"] >= 80


def test_padding_and_batch_order_change_no_prediction(reverser):
    rng = random.Random(0)
    sentences = [" ".join(rng.choices(WORDS, k=rng.randint(1, 12))) for _ in range(30)]
    alone = [reverser.predictions([sentence])[0] for sentence in sentences]
    together = reverser.predictions(sentences[::-1])[::-1]
    assert [(p.output, p.filter) for p in alone] == [(p.output, p.filter) for p in together]
    singly = np.vstack([reverser.transform([sentence]) for sentence in sentences])
    np.testing.assert_allclose(reverser.transform(sentences), singly, atol=1e-4)


def test_a_filter_learns_from_its_own_cluster_and_changes_nothing_else(reverser, reversing):
    fitted, train = reverser.fitted, reversing.train
    before = weights(fitted.backbone.network)
    labels = fitted.partition.labels
    altered = Corpus(
        train.sources, ["RED RED RED" if label else t for t, label in zip(train.targets, labels, strict=True)]
    )
    filters = fit_filters(fitted.backbone, fitted.partition, altered, Corpus(), fitted.config, SILENT)
    assert torch.equal(weights(fitted.backbone.network), before)
    assert torch.equal(weights(filters[0]), weights(fitted.filters[0]))
    assert not torch.equal(weights(filters[1]), weights(fitted.filters[1]))
    assert not torch.equal(weights(filters[0]), weights(fitted.backbone.q0))


def test_kept_encodings_are_those_that_the_encoder_gives(reverser, monkeypatch):
    backbone = reverser.fitted.backbone
    examples, rows = backbone._examples(["red", "red cube ball cone", "blue ball"]), np.array([2, 0, 1])
    kept = objectives.FrozenEncodings(backbone.network, examples).of(rows)
    monkeypatch.setattr(objectives, "_MOST_BYTES", 0)
    fresh = objectives.FrozenEncodings(backbone.network, examples).of(rows)
    torch.testing.assert_close(kept.memory[kept.real], fresh.memory[fresh.real])
    torch.testing.assert_close(kept.latent, fresh.latent)


def test_the_seed_decides_the_model(reversing):
    first, again, other = (LEMS(replace(TINY, seed=seed), "cpu").fit(reversing.train) for seed in (1, 1, 2))
    assert torch.equal(all_weights(first), all_weights(again))
    assert not torch.equal(all_weights(first), all_weights(other))


@pytest.mark.parametrize("task", ["Backbone", "Filter 1"])
def test_a_stopped_training_resumes_to_the_same_model(reversing, tmp_path, task):
    def stop(progress):
        if progress.task == task and progress.epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LEMS(TINY, "cpu").fit(
            reversing.train, monitor=Monitor(report=stop, checkpoints=tmp_path, checkpoint_seconds=0)
        )
    seen = []
    resumed = LEMS(TINY, "cpu").fit(
        reversing.train, monitor=Monitor(report=seen.append, checkpoints=tmp_path)
    )
    assert min(progress.done for progress in seen if progress.task == task) > 1
    assert torch.equal(all_weights(resumed), all_weights(LEMS(TINY, "cpu").fit(reversing.train)))


@pytest.mark.parametrize(
    "settings",
    [{"variant": "random"}, {"router": "learnt"}, {"tokens": "subwords"}, {"architecture": "paper"}],
)
def test_a_saved_model_opens_and_predicts_the_same(reversing, tmp_path, settings):
    model = LEMS(replace(TINY, **settings), "cpu").fit(reversing.train)
    model.save(tmp_path / "modèle 1")
    loaded = LEMS.load(str(tmp_path / "modèle 1"), "cpu")
    sentences = reversing.test.sources
    assert loaded.predict(sentences) == model.predict(sentences)
    np.testing.assert_allclose(loaded.route(sentences), model.route(sentences), atol=1e-5)
    assert len(loaded.with_filters(3).fitted.filters) == 3


def test_a_save_that_fails_leaves_the_earlier_model_or_nothing(reverser, tmp_path, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def full_disk(*_):
        raise OSError("No space left on device")

    reverser.save(tmp_path / "earlier")
    before, other = files(), reverser.with_filters(1)
    monkeypatch.setattr("lems_core.model.save_filters", full_disk)
    for name in ("earlier", "new"):
        with pytest.raises(OSError, match="No space"):
            other.save(tmp_path / name)
    assert files() == before and not (tmp_path / "new").exists()


def test_more_filters_keep_the_encoder_and_the_original(reverser, reversing):
    before = deepcopy(reverser.predictions(reversing.dev.sources))
    four = reverser.with_filters(4)
    assert four.route(reversing.dev.sources).shape == (len(reversing.dev), 4)
    assert np.array_equal(four.transform(reversing.dev.sources), reverser.transform(reversing.dev.sources))
    assert reverser.predictions(reversing.dev.sources) == before


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_has_the_parts_that_define_it(reversing, variant):
    fitted = LEMS(replace(TINY, variant=variant, epochs=1), "cpu").fit(reversing.train).fitted
    before, after, _ = fitted.backbone.encode(reversing.dev.sources)
    assert np.array_equal(before, after) == (variant in ("enc-dec", "mgmae"))
    assert len(fitted.filters) == (1 if variant in ("enc-dec", "single") else 2)
    assert torch.equal(weights(fitted.filters[0]), weights(fitted.backbone.q0)) == (variant == "enc-dec")


def test_the_random_control_keeps_the_sizes_but_not_the_members(reversing):
    real, control = (
        LEMS(replace(TINY, variant=v), "cpu").fit(reversing.train).fitted.partition
        for v in ("lems", "random")
    )
    assert real.sizes == control.sizes
    assert 0.2 < np.mean(real.labels != control.labels) < 0.8


def test_sentences_that_encode_alike_leave_an_empty_cluster_and_a_working_model():
    pairs = [("a b", "x"), ("a  b", "x"), ("a   b", "x"), ("c", "y")]
    model = LEMS(replace(TINY, filters=4), "cpu").fit(pairs)
    assert 0 in model.fitted.partition.sizes
    assert np.allclose(model.route(["a b", "new"]).sum(axis=1), 1)
    assert all(model.predict(["a b"], filter=index)[0] for index in range(4))


def test_one_pair_is_enough_for_one_filter():
    model = LEMS(replace(TINY, filters=1, epochs=30), "cpu").fit([("hello there", "bonjour")])
    assert model.predict(["hello there", " "]) == ["bonjour", ""]
    assert model.explain("hello").neighbours[0].row == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda model: LEMS(replace(TINY, filters=3)).fit([("a", "x"), ("b", "y")]), "Ask for 2 or fewer"),
        (lambda model: LEMS(TINY).fit([]), "no pairs"),
        (lambda model: LEMS(TINY).predict(["a"]), "not trained"),
        (lambda model: LEMS(TINY, "abacus").fit([("a", "x"), ("b", "y")]), "no device 'abacus'"),
        (lambda model: LEMSConfig(dropout=2), "dropout must be"),
        (lambda model: LEMSConfig.preset("fast"), "default, quick, paper"),
        (lambda model: LEMS.load("nowhere"), "no file or folder"),
        (lambda model: model.predict("red ball"), "list of sentences"),
        (lambda model: model.predict(["red"], filter=2), "numbered 0 to 1"),
        (lambda model: model.predict(["x" * 100_000]), "longer than 1,000 tokens"),
        (lambda model: model.predict(["red " * 1_001]), "longer than 1,000 tokens"),
        (lambda model: model.explain(" \t"), "empty"),
    ],
)
def test_bad_input_gets_a_clear_message(reverser, attempt, message):
    with pytest.raises(InputError, match=message):
        attempt(reverser)


@pytest.mark.parametrize("rate", [0.003, 0.5])
def test_in_rounds_no_filter_ends_worse_than_q0_on_its_dev_pairs(reversing, rate):
    config = replace(TINY, filter_rounds=3, filter_learning_rate=rate)
    model = LEMS(config, "cpu").fit(reversing.train, reversing.dev)
    backbone, routed = model.fitted.backbone, model.route(reversing.dev.sources).argmax(axis=1)
    losses = backbone.losses([*model.fitted.filters, backbone.q0], reversing.dev)
    gains = [(losses[routed == index, -1] - losses[routed == index, index]).sum() for index in range(2)]
    assert min(gains) > -1e-2 and sum(gains) > (0.1 if rate < 0.1 else -1e-2)


def test_a_checkpoint_that_was_cut_short_is_trained_afresh(reversing, tmp_path):
    monitor = Monitor(checkpoints=tmp_path, checkpoint_seconds=0)
    whole = LEMS(TINY, "cpu").fit(reversing.train, monitor=monitor)
    for path, kept in zip(sorted(tmp_path.glob("*.safetensors")), (-1, 0, 100), strict=True):
        path.write_bytes(path.read_bytes()[:kept])
    assert torch.equal(
        all_weights(LEMS(TINY, "cpu").fit(reversing.train, monitor=monitor)), all_weights(whole)
    )


def test_a_batch_too_large_for_memory_gives_the_same_gradient_in_parts(monkeypatch):
    rng = random.Random(0)
    sentences = [" ".join(rng.choices(WORDS, k=rng.randint(1, 12))) for _ in range(30)]
    plain = {"dropout": 0, "word_dropout": 0, "bag_of_words": 0, "label_smoothing": 0}
    config = replace(TINY, epochs=1, batch_size=8192, **plain)
    backbone = LEMS(config, "cpu").fit(pairs := Corpus(sentences, sentences[::-1])).fitted.backbone
    examples = Examples.of(tokenise(pairs, backbone.codec), backbone.codec)
    objective = objectives.BackboneObjective(backbone.network, backbone.codec, examples, None, examples)
    sizes, found = [], []
    backbone.network.encoder.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    for budget in (2**27, 30_000):
        monkeypatch.setattr(objectives, "_NUMBERS_AT_ONCE", budget)
        objective.module.zero_grad()
        [step] = objective.steps(np.random.default_rng(0))
        loss, reported = step()
        loss.backward()
        found.append([reported, *(parameter.grad for parameter in objective.module.parameters())])
    assert sizes[0] == sum(sizes[1:]) == 30 and max(sizes[1:]) <= 8
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-2)


@pytest.mark.parametrize(
    "change",
    [
        {"filter_epochs": 7},
        {"filter_learning_rate": 0.0005},
        {"filter_pull": 2.0},
        {"filter_start": "scratch"},
    ],
)
def test_one_filter_setting_changes_no_other(change):
    pairs = Corpus.of((f"a {number % 9}", f"b {number % 9}") for number in range(2_000))
    usual, changed = (resolve(LEMSConfig(**given), pairs, torch.device("cpu"), 100) for given in ({}, change))
    assert (usual.filter_rounds, usual.filter_learning_rate) == (4, 0.0015)
    assert changed == replace(usual, **change)
    assert changed.settings_of("filters") != usual.settings_of("filters")


@pytest.mark.parametrize("rate", [None, 0.0005])
def test_filters_train_at_the_recorded_rate(reversing, monkeypatch, rate):
    used = set()
    monkeypatch.setattr("lems_core.filters.train", lambda _, schedule, __: used.add(schedule.learning_rate))
    config = replace(TINY, epochs=1, filter_rounds=2, filter_learning_rate=rate)
    recorded = LEMS(config, "cpu").fit(reversing.train, reversing.dev).fitted.config
    assert used == {recorded.filter_learning_rate} == {rate or config.learning_rate / 2}
    assert LEMSConfig.from_record(asdict(recorded)) == recorded


def test_an_earlier_record_gives_the_rate_that_its_rounds_used():
    config = LEMSConfig.from_record(
        {"learning_rate": 0.003, "filter_rounds": 4, "filter_learning_rate": 0.0005}
    )
    assert config.filter_learning_rate == 0.0015
