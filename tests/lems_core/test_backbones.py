"""What LEMS relies on in any backbone."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from lems_core import LEMS, LEMSConfig
from lems_core.backbone import Decoding, load_backbone
from tests.tiny import SETTINGS, tiny_dataset
from tests.tiny_models import BRIEF, tiny_model

DATA = tiny_dataset()
SOURCES = ["red ball", "green cube cone ball red blue", "blue"]
GREEDY = Decoding(beam=1, length_penalty=1.0, no_repeat_ngram=0)
# For each backbone, its settings, given a folder that it may write to.
BACKBONES = {
    "recurrent": lambda folder: SETTINGS,
    "encoder-decoder": lambda folder: tiny_model("t5", folder) | BRIEF,
    "chat": lambda folder: tiny_model("chat", folder) | BRIEF,
}


@pytest.fixture(scope="module", params=BACKBONES)
def config(request, tmp_path_factory):
    return LEMSConfig(**BACKBONES[request.param](tmp_path_factory.mktemp(request.param)))


@pytest.fixture(scope="module")
def fitted(config):
    return LEMS(config, "cpu").fit(DATA.train, DATA.dev).fitted


def texts(backbone, filter, sources, decoding=GREEDY):
    return [ranked[0].text for ranked in backbone.decode(filter, sources, decoding)]


def test_a_sentence_is_encoded_and_decoded_alike_alone_and_among_others(fitted):
    backbone = fitted.backbone
    together = backbone.encode(SOURCES)
    for row, source in enumerate(SOURCES):
        for alone, among in zip(backbone.encode([source]), together, strict=True):
            np.testing.assert_allclose(alone[0], among[row], atol=1e-3)
    assert texts(backbone, backbone.q0, SOURCES) == [
        texts(backbone, backbone.q0, [one])[0] for one in SOURCES
    ]
    assert len(backbone.encode([]).after) == 0


def test_t_is_its_transform(fitted):
    before, after, _ = fitted.backbone.encode(SOURCES)
    np.testing.assert_allclose(fitted.backbone.transform(torch.tensor(before)).detach(), after, atol=1e-3)


def test_a_filter_is_its_weights(fitted):
    backbone, copied = fitted.backbone, fitted.backbone.new_filter().eval()
    untrained = deepcopy(copied)
    copied.load_state_dict(fitted.filters[1].state_dict())
    losses = backbone.losses([untrained, copied, backbone.q0, fitted.filters[1]], DATA.train)
    np.testing.assert_allclose(losses[:, 1], losses[:, 3], atol=1e-3)
    assert losses[:, 0].mean() > losses[:, 2].mean()
    assert not np.allclose(losses[:, 2], losses[:, 3], atol=1e-4)


def test_a_forced_start_is_kept_and_a_trace_spells_the_output(fitted):
    backbone = fitted.backbone
    [[best, *others]] = backbone.decode(backbone.q0, SOURCES[:1], replace(GREEDY, beam=3), "CONE")
    assert all(found.text.startswith("CONE") for found in [best, *others]) and others
    trace = backbone.trace(backbone.q0, SOURCES[0], best)
    assert "".join(trace.output_tokens).strip() == best.text
    assert trace.attention.shape == (len(trace.confidences), len(trace.source_tokens) + 1)


def test_repeated_ngrams_can_be_blocked(fitted):
    backbone, decoding = fitted.backbone, replace(GREEDY, beam=3, no_repeat_ngram=1)
    for ranked in backbone.decode(backbone.new_filter().eval(), DATA.test.sources, decoding):
        assert all(len(set(found.ids)) == len(found.ids) for found in ranked)
        assert [found.finished for found in ranked] == sorted(
            (found.finished for found in ranked), reverse=True
        )


def test_it_is_the_same_once_saved_and_loaded(fitted, tmp_path):
    backbone = fitted.backbone
    backbone.save(tmp_path)
    loaded = load_backbone(tmp_path, torch.device("cpu"))
    np.testing.assert_allclose(loaded.encode(SOURCES).after, backbone.encode(SOURCES).after, atol=1e-4)
    assert texts(loaded, loaded.q0, SOURCES) == texts(backbone, backbone.q0, SOURCES)


def test_wide_has_one_decoder_with_the_weights_of_all_the_filters(config, fitted):
    wide = LEMS(replace(config, variant="wide", epochs=1), "cpu").fit(DATA.train)
    ours, theirs = (
        sum(weights.numel() for one in filters for weights in one.parameters())
        for filters in (wide.fitted.filters, fitted.filters)
    )
    assert len(wide.fitted.filters) == len(wide.predict(["red"])) == 1
    assert theirs <= ours < 1.15 * theirs
