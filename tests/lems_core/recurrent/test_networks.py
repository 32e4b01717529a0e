from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from bitext.vocabulary import END, RESERVED
from lems_core import LEMSConfig
from lems_core.backbone import resolve
from lems_core.recurrent.attention import ForwardAttention
from lems_core.recurrent.losses import SampledSoftmax, decoding_loss, sentence_losses
from lems_core.recurrent.networks import Decoder, Dropout, Encoder
from lems_core.recurrent.options import RecurrentConfig
from lems_core.recurrent.search import beam_search
from tests.tiny import PAIRS

CPU = torch.device("cpu")
TOKENS = RESERVED + 2
SOURCES = torch.tensor([[4, 5, 1, END], [5, END, 0, 0]])
COPIES = np.array([[4, 5, TOKENS + 2, END], [5, END, 0, 0]])  # the first source's third token is unknown


def networks(seed=0, tokens=TOKENS, copy=False, **settings):
    torch.manual_seed(seed)
    config = LEMSConfig(embedding=6, hidden=8, dropout=0.5, copy=copy, **settings)
    config = RecurrentConfig.of(resolve(config, PAIRS, CPU))
    return Encoder(TOKENS, config).eval(), Decoder(tokens, config).eval()


@torch.no_grad()
def test_the_encoder_is_torchs_bidirectional_lstm():
    encoder, _ = networks(architecture="paper")
    both = nn.LSTM(6, 8, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": value for name, value in encoder.leftward.state_dict().items()}
    both.load_state_dict(encoder.rightward.state_dict() | backwards)
    states, (ends, _) = both(pack_padded_sequence(encoder.embedding(SOURCES), [4, 2], batch_first=True))
    expected = sum(pad_packed_sequence(states, batch_first=True)[0].chunk(2, dim=-1))
    encoding, summary = encoder(SOURCES)
    torch.testing.assert_close(encoding.memory[encoding.real], expected[encoding.real])
    torch.testing.assert_close(summary, encoder.to_summary(torch.cat(list(ends), dim=-1)))


@torch.no_grad()
def test_a_deeper_encoder_is_torchs_stacked_lstm():
    encoder, _ = networks(architecture="paper", encoder_layers=2)
    both, weights = nn.LSTM(6, 8, 2, batch_first=True, bidirectional=True), {}
    for layer, pair in enumerate([(encoder.rightward, encoder.leftward), *encoder.upper_layers]):
        for one, suffix in zip(pair, ["", "_reverse"], strict=True):
            weights |= {f"{name[:-1]}{layer}{suffix}": value for name, value in one.state_dict().items()}
    both.load_state_dict(weights)
    states, _ = both(pack_padded_sequence(encoder.embedding(SOURCES), [4, 2], batch_first=True))
    expected = sum(pad_packed_sequence(states, batch_first=True)[0].chunk(2, dim=-1))
    encoding, _ = encoder(SOURCES)
    torch.testing.assert_close(encoding.memory[encoding.real], expected[encoding.real])


@torch.no_grad()
def test_forward_attention_sums_over_every_sequence_of_places():
    torch.manual_seed(0)
    layer, places, steps = ForwardAttention(4, 5), 8, 3
    scores, states, memory = torch.randn(steps, places), torch.randn(steps, 4), torch.randn(places, 5)
    found = layer(scores[None, None], states[None, None], memory[None], torch.eye(places)[None, :1])[0, 0]

    def weight(step, start, end):
        jumps = (layer.by_state(states[step]) + layer.by_place(memory[end]) + scores[step, end]).exp()
        return jumps[-1] + (jumps[5 - (end - start)] if 0 <= end - start <= 5 else 0)

    expected = torch.zeros(places)
    for path in product(range(places), repeat=steps):
        expected[path[-1]] += np.prod([*map(weight, range(steps), (0, *path), path)])
    torch.testing.assert_close(found[-1], expected / expected.sum())


@pytest.mark.parametrize(("attention", "copy"), list(product(["global", "forward"], [False, True])))
@torch.no_grad()
def test_a_wide_beam_ranks_every_output_as_enumeration_does(attention, copy):
    encoder, decoder = networks(copy=copy, attention=attention)
    encoding, limits = encoder(SOURCES)[0], [3, 2]
    found = beam_search(decoder, encoding, torch.tensor(COPIES), torch.tensor(limits), beam=50)
    for row, limit in enumerate(limits):
        writable = [4, 5] + [TOKENS + 2] * (copy and row == 0)
        outputs = [[*ids, END] for length in range(1, limit + 1) for ids in product(writable, repeat=length)]
        one = encoding.take(torch.tensor([row]))
        scores = [-sentence_losses(decoder, one, COPIES[[row]], np.array([ids]))[0] for ids in outputs]
        assert [path.ids for path in found[row]] == [outputs[at] for at in np.argsort(scores)[::-1]]
        assert [path.log_probability for path in found[row]] == pytest.approx(sorted(scores)[::-1], abs=1e-4)


@pytest.mark.parametrize("copy", [False, True])
@torch.no_grad()
def test_training_descends_the_likelihood_that_decoding_uses(copy):
    encoder, decoder = networks(copy=copy)
    encoding, targets = encoder(SOURCES)[0], np.array([[5, TOKENS + 2 if copy else 4, END], [4, END, 0]])
    loss, _ = decoding_loss(
        decoder, encoding, COPIES, targets, SampledSoftmax(targets, TOKENS, None, CPU), 0.0
    )
    assert loss.item() == pytest.approx(
        sentence_losses(decoder, encoding, COPIES, targets).sum() / 5, abs=1e-5
    )


@torch.no_grad()
def test_a_sampled_softmax_estimates_the_whole_denominator():
    _, decoder = networks(tokens=4_000)
    features, targets, rng = torch.randn(1, 6), np.array([[3_000, END]]), np.random.default_rng(0)

    def denominator(rng):
        return (
            SampledSoftmax(targets, 4_000, rng, CPU)
            .logits(features, decoder.output_weight, decoder.bias)
            .exp()
            .sum()
            .item()
        )

    assert len(SampledSoftmax(targets, 4_000, rng, CPU).ids) < 4_000 / 3
    assert np.mean([denominator(rng) for _ in range(100)]) == pytest.approx(denominator(None), rel=0.01)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = Dropout(0.3)(torch.ones(100_000))
    assert (kept == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert kept.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("size", [1, 2])
def test_blocking_removes_exactly_the_outputs_that_repeat_an_ngram(size):
    encoder, decoder = networks()
    with torch.no_grad():
        search = partial(
            beam_search, decoder, encoder(SOURCES)[0], torch.tensor(COPIES), torch.tensor([4, 3]), 64
        )
    for free, blocked, limit in zip(search(), search(no_repeat_ngram=size), [4, 3], strict=True):
        ngrams = [list(zip(*(path.ids[start:] for start in range(size)), strict=False)) for path in free]
        expected = [
            path.ids for path, found in zip(free, ngrams, strict=True) if len(set(found)) == len(found)
        ]
        assert [path.ids for path in blocked] == expected != [path.ids for path in free]
        assert [path.finished for path in free] == [len(path.ids) - 1 < limit for path in free]
