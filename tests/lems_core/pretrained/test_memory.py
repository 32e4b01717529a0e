"""A filter with a memory: its search against brute force, and what it makes a model write."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bitext import Corpus, InputError
from lems_core import LEMS, LEMSConfig
from lems_core.memory.datastore import Datastore, Entries
from lems_core.memory.mixing import Memory, Votes
from tests.tiny import PAIRS, tiny_dataset
from tests.tiny_models import BRIEF, tiny_model

DATA = tiny_dataset()
SEEN = DATA.train.take(range(0, 80, 10))


def datastore(count):
    torch.manual_seed(0)
    states = torch.randn(40, 24).repeat(count, 1)[:count] + 0.3 * torch.randn(count, 24)
    return states, Datastore.of([Entries(states, torch.arange(count) % 7, torch.arange(count))])


@pytest.mark.parametrize("count", [1, 5, 900, 6_000])
def test_the_search_finds_what_brute_force_does(count):
    states, store = datastore(count)
    queries = states[:50] + 0.1 * torch.randn_like(states[:50])
    wanted = (store.projection(queries) @ store.projection(states).T).topk(min(count, 16))
    cosines, entries = store.nearest(queries)
    np.testing.assert_allclose(cosines, wanted.values, atol=0.015)
    assert store.pairs[entries[:, 0]].tolist() == wanted.indices[:, 0].tolist()


def test_votes_are_mixed_as_probabilities_and_lift_no_ban():
    states, store = datastore(900)
    votes, own = Memory(store, 0.8).votes(states[:9]), torch.randn(9, 10).softmax(1)
    voted = torch.zeros(9, 10).scatter_add(1, votes.tokens, votes.shares)
    scores = own.log().index_fill(1, torch.tensor([3]), -torch.inf)
    votes.mix_into(scores)
    wanted = (0.2 * own + voted).index_fill(1, torch.tensor([3]), 0)
    np.testing.assert_allclose(scores.exp(), wanted, atol=0.01)


@pytest.fixture(scope="module", params=["t5", "bart", "chat"])
def settings(request, tmp_path_factory):
    return tiny_model(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def remembering(settings):
    return LEMS(LEMSConfig.preset("memory", **settings), "cpu").fit(SEEN, SEEN)


@pytest.mark.parametrize("beam", [1, 3])
def test_a_random_model_writes_the_targets_that_it_remembers(remembering, beam):
    assert not sum(weights.numel() for one in remembering.fitted.filters for weights in one.parameters())
    assert np.mean(np.equal(remembering.predict(SEEN.sources, beam=beam), SEEN.targets)) >= 0.75


def test_an_output_names_the_pairs_that_it_drew_on_also_after_a_prefix(remembering):
    source, target = SEEN.sources[3], SEEN.targets[3]
    found = remembering.explain(source, prefix=target.split()[0])
    assert found.output == target and len(found.draws) == len(found.output_tokens)
    assert all(0.5 < sum(draw.share for draw in draws) <= 1.001 for draws in found.draws)
    assert max(found.draws[-1], key=lambda draw: draw.share).row == 3
    probability = np.prod(found.confidences) * found.end_confidence
    assert np.log(probability) == pytest.approx(found.best[0].log_probability, abs=0.05)


def test_an_output_that_the_memory_keeps_from_ending_is_written_without_it(tmp_path):
    class Endless:
        corrections = ()

        def votes(self, states):
            ones = torch.ones(len(states), 1)
            return Votes(9 * ones.long(), ones.int(), 0.9 * ones)

    model = LEMS(LEMSConfig.preset("frozen", **tiny_model("marian", tmp_path), beam=1), "cpu").fit(SEEN)
    transformer = model.fitted.backbone.network.model
    transformer.final_logits_bias[0, transformer.config.eos_token_id] = 50
    found = LEMS.of(replace(model.fitted, memories=[Endless()] * 2)).explain("red ball", prefix="CONE")
    assert found.best[0].without_memory and found.output == "CONE" and not found.draws


def test_a_memory_holds_no_more_tokens_than_it_may(t5):
    model = LEMS(LEMSConfig.preset("memory", **t5, memory_tokens=100), "cpu").fit(DATA.train)
    assert len(model.fitted.memories[0].datastore.keys) == 100


def test_dev_decides_unless_the_setting_does(t5):
    def memory(dev, **settings):
        config = LEMSConfig(**t5, **BRIEF | {"epochs": 1}, variant="enc-dec", **settings)
        return any(LEMS(config, "cpu").fit(DATA.train, dev).fitted.memories)

    alike = DATA.train.take(range(40))
    unlike = Corpus(alike.sources, [source.title() for source in alike.sources])
    assert memory(alike) and not memory(alike, memory=False)
    assert not memory(unlike) and memory(unlike, memory=True)


def test_the_frozen_model_is_kept_where_dev_shows_no_gain(t5):
    def trained(rate):
        config = LEMSConfig(**t5, **BRIEF | {"learning_rate": rate}, memory=False, bag_of_words=0)
        fitted = LEMS(config, "cpu").fit(DATA.train, PAIRS.take(range(40))).fitted
        return any(up.any() for adapter in fitted.filters for up in adapter.up)

    assert trained(0.03) and not trained(1e-6)


@pytest.mark.parametrize("memory", [True, False])
def test_a_correction_is_followed_but_not_scored_and_reaches_few_sentences(settings, memory, tmp_path):
    model = LEMS(LEMSConfig.preset("memory", **settings, memory=memory, beam=2), "cpu").fit(DATA.train)
    source, others = DATA.train.sources[0], DATA.test.sources[:8]
    corrected = LEMS.of(model.fitted.corrected(source, "CONE").corrected(source, "BALL red Cube"))
    assert corrected.predict([source]) == ["BALL red Cube"]
    assert all(any(draw.correction for draw in draws) for draws in corrected.explain(source).draws)
    assert np.mean(np.equal(corrected.predict(others), model.predict(others))) >= 0.75
    answer = Corpus([source], ["BALL red Cube"])
    assert corrected.fitted.scored(answer).texts == model.fitted.scored(answer).texts
    corrected.save(tmp_path)
    assert LEMS.load(tmp_path, "cpu").predict([source, *others]) == corrected.predict([source, *others])


def test_a_correction_that_cannot_be_followed_is_refused(t5):
    fitted = LEMS(LEMSConfig.preset("frozen", **t5), "cpu").fit(SEEN).fitted
    for target, message in {
        " ": "needs a sentence",
        "řeč": "cannot write",
        "zq " * 200: "longer than",
    }.items():
        with pytest.raises(InputError, match=message):
            fitted.corrected("red ball", target)


def test_a_record_from_before_memories_has_none():
    config = LEMSConfig.from_record({"model": "maker/tiny"})
    assert not config.remembers and replace(config, memory=None).remembers
