"""From sentences and a decoder to ranked outputs in text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lems_core.backbone import Backbone
from lems_core.config import LEMSConfig
from lems_core.geo import Geobase
from lems_core.losses import send
from lems_core.networks import Decoder
from lems_core.search import Path, beam_search

_SPARE_TOKENS = 10
_EMPTY_ANSWER_COST = 2.0  # nats: questions are mostly asked where there is an answer


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    text: str  # spelt as the corpus spells its targets
    log_probability: float
    ids: list[int]


def decode(
    backbone: Backbone,
    decoder: Decoder,
    sources: Sequence[list[str]],
    config: LEMSConfig,
    prefix: Sequence[int] = (),
) -> list[list[Hypothesis]]:
    """The outputs for each tokenised source, best first."""
    examples, device = backbone.read(sources), backbone.device
    ratio, longest = backbone.output_limit
    limits = np.minimum(ratio * examples.sources.lengths + _SPARE_TOKENS, longest).astype(np.int64) + len(
        prefix
    )
    ranked: list[list[Hypothesis]] = [[] for _ in sources]
    for rows, encoding, _ in backbone.encodings(examples):
        copies = send(examples.copies.padded(rows), device)
        found = beam_search(decoder, encoding, copies, send(limits[rows], device), config.beam, prefix)
        for row, paths in zip(rows, found, strict=True):
            ranked[row] = _ranked(backbone, paths, sources[row], config.length_penalty or 0.0)
    return ranked


def _ranked(
    backbone: Backbone, paths: list[Path], source: list[str], length_penalty: float
) -> list[Hypothesis]:
    outputs = [
        Hypothesis(
            text="".join(backbone.codec.target_pieces(path.ids, source)).strip(),
            log_probability=path.log_probability,
            ids=path.ids,
        )
        for path in sorted(paths, key=lambda path: -path.log_probability / len(path.ids) ** length_penalty)
    ]
    return _executable_first(outputs, backbone.geobase) if backbone.geobase else outputs


def _executable_first(outputs: list[Hypothesis], geobase: Geobase) -> list[Hypothesis]:
    """Move the best output that runs, and names only things that exist, to the front."""
    best, best_score = 0, -np.inf
    for index, output in enumerate(outputs if len(outputs) > 1 else []):
        if output.log_probability <= best_score:
            break
        result = geobase.execute(output.text)
        if result.error is None and not result.unknown_names:
            score = output.log_probability - _EMPTY_ANSWER_COST * (not result.answer)
            if score > best_score:
                best, best_score = index, score
    return [outputs[best], *outputs[:best], *outputs[best + 1 :]]
