"""Everything that a model can tell about one sentence."""

from dataclasses import dataclass

import numpy as np
import torch

from bitext import InputError
from bitext.terms import Terms
from bitext.tokenisers import plain_pieces
from bitext.vocabulary import UNKNOWN
from lems_core.backbone import Backbone
from lems_core.decoding import Hypothesis, decode
from lems_core.fitted import Fitted
from lems_core.geo import Result
from lems_core.losses import previous_tokens, send
from lems_core.networks import Decoder

_NEIGHBOURS = 8


@dataclass(frozen=True, kw_only=True)
class Neighbour:
    row: int  # among the training pairs
    source: str
    target: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Texts are spelt as the corpus spells them."""

    source: str  # the sentence as the model read it
    output: str
    result: Result | None  # where outputs can be executed
    filter: int  # the one that wrote `output`
    routed_filter: int  # the one that the router chose; another if a filter was forced
    probabilities: list[float]
    filter_outputs: list[str]  # what each filter writes
    best: list[Hypothesis]  # the beam's different outputs, `output` first
    source_tokens: list[str]  # joined, they spell `source`
    output_tokens: list[str]  # joined, they spell `output`
    confidences: list[float]  # each output token's probability, with label smoothing undone
    attention: np.ndarray  # (output tokens, source tokens + 1); the last column is the sentence's end
    influences: list[tuple[str, float]]  # each word, and the log odds that `routed_filter` loses without it
    unknown_words: list[str]  # those that training never showed
    neighbours: list[Neighbour]
    far: bool  # further from the training sentences than 99% of them are from one another
    summary: np.ndarray  # h
    latent: np.ndarray  # T(h)


def explain(fitted: Fitted, sentence: str, filter: int | None, prefix: str) -> Explanation:
    fitted.require_filter(filter)
    backbone = fitted.backbone
    [tokens] = backbone.typed_tokens([sentence])
    if not tokens:
        raise InputError("The sentence is empty.")
    source = backbone.codec.respell(sentence)
    [summary], [latent] = backbone.vectors(backbone.read([tokens]))
    [routing] = backbone.route(backbone.read([tokens]), fitted.partition.router)
    routed = int(routing.argmax())
    chosen = routed if filter is None else filter
    forced = _prefix_ids(backbone, prefix, tokens)
    outputs = [decode(backbone, decoder, [tokens], fitted.config, forced)[0] for decoder in fitted.filters]
    best = outputs[chosen][0]
    pieces, confidences, attention = _trace(backbone, fitted.filters[chosen], tokens, best.ids)
    nearest = fitted.neighbourhood.nearest(latent, _NEIGHBOURS)
    return Explanation(
        source=source,
        output=best.text,
        result=backbone.geobase.execute(best.text) if backbone.geobase else None,
        filter=chosen,
        routed_filter=routed,
        probabilities=np.exp(routing).tolist(),
        filter_outputs=[ranked[0].text for ranked in outputs],
        best=_distinct(outputs[chosen]),
        source_tokens=backbone.codec.source.tokeniser.pieces(tokens),
        output_tokens=pieces,
        confidences=confidences,
        attention=attention,
        influences=_influences(fitted, source.split(), routing),
        unknown_words=backbone.codec.unknown_words(source),
        neighbours=[
            Neighbour(
                row=row, source=fitted.train.sources[row], target=fitted.train.targets[row], similarity=near
            )
            for row, near in nearest
        ],
        far=nearest[0][1] < fitted.neighbourhood.loneliest,
        summary=summary,
        latent=latent,
    )


def _distinct(outputs: list[Hypothesis]) -> list[Hypothesis]:
    """Different subwords can spell the same text."""
    texts = [output.text for output in outputs]
    return [output for rank, output in enumerate(outputs) if texts.index(output.text) == rank]


def _prefix_ids(backbone: Backbone, prefix: str, source: list[str]) -> list[int]:
    target = backbone.codec.target
    if not prefix:
        return []
    if len(prefix) > 2_000:
        raise InputError("The forced start is longer than 2,000 characters.")
    if not isinstance(target.tokeniser, Terms):
        [prefix] = backbone.codec.respell_targets([prefix])
    tokens = target.tokeniser.split(prefix)
    ids = backbone.codec.target_ids(tokens, source)
    if UNKNOWN in ids:
        [piece] = plain_pieces([tokens[ids.index(UNKNOWN)]])
        raise InputError(f"This model cannot write {piece.strip()!r}: no training target has it.")
    return ids


@torch.inference_mode()
def _trace(
    backbone: Backbone, decoder: Decoder, source: list[str], ids: list[int]
) -> tuple[list[str], list[float], np.ndarray]:
    """Each written token's text, probability and attention."""
    examples, device = backbone.read([source]), backbone.device
    [(rows, encoding, _)] = backbone.encodings(examples)
    features, attention = decoder(send(previous_tokens(np.array([ids])), device), encoding)
    scores = decoder.log_probabilities(features, encoding, send(examples.copies.padded(rows), device))
    # Label smoothing teaches a model never to be surer than 1 - smoothing.
    ceiling = 1 - backbone.config.label_smoothing
    chances = (scores[0, range(len(ids)), ids].exp() / ceiling).clamp(max=1).tolist()
    pieces = backbone.codec.target_pieces(ids, source)
    shown = [step for step, piece in enumerate(pieces) if piece]
    return (
        [pieces[step] for step in shown],
        [chances[step] for step in shown],
        attention[0, shown].cpu().numpy(),
    )


def _influences(fitted: Fitted, words: list[str], routing: np.ndarray) -> list[tuple[str, float]]:
    if len(routing) == 1:
        return [(word, 0.0) for word in words]
    shortened = [" ".join(words[:gap] + words[gap + 1 :]) for gap in range(len(words))]
    without = fitted.backbone.route(fitted.backbone.read_corpus(shortened), fitted.partition.router)
    both, routed = np.vstack([routing, without]), routing.argmax()
    log_odds = both[:, routed] - np.logaddexp.reduce(np.delete(both, routed, axis=1), axis=1)
    return list(zip(words, (log_odds[0] - log_odds[1:]).tolist(), strict=True))
