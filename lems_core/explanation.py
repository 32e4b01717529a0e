"""Everything that a model can tell about one sentence."""

import math
from dataclasses import dataclass

import numpy as np

from bitext import InputError
from lems_analysis.executor import Result
from lems_core.backbone import Hypothesis
from lems_core.fitted import Fitted, n_best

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
    best_probabilities: list[float]  # for each of those, the product of its confidences, the end's included
    source_tokens: list[str]  # joined, they spell `source`
    output_tokens: list[str]  # joined, they spell `output`
    confidences: list[float]  # each output token's probability, with label smoothing undone
    end_confidence: float  # the same, of ending there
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
    backbone.require_length(sentence)
    if not (source := backbone.respell(sentence)).strip():
        raise InputError("The sentence is empty.")
    [summary], [latent], _ = backbone.encode([source])
    [routing] = fitted.route([source])
    routed = int(routing.argmax())
    chosen = routed if filter is None else filter
    distinct = fitted.filters if fitted.config.trains_filters else fitted.filters[:1]
    outputs = [n_best(backbone, decoder, [source], fitted.config, prefix)[0] for decoder in distinct]
    outputs *= len(fitted.filters) // len(distinct)
    best, *_ = beam = _distinct(outputs[chosen])
    traces = [backbone.trace(fitted.filters[chosen], source, output) for output in beam]
    nearest = fitted.neighbourhood.nearest(latent, _NEIGHBOURS)
    return Explanation(
        source=source,
        output=best.text,
        result=backbone.executor.execute(best.text) if backbone.executor else None,
        filter=chosen,
        routed_filter=routed,
        probabilities=np.exp(routing).tolist(),
        filter_outputs=[ranked[0].text for ranked in outputs],
        best=beam,
        best_probabilities=[math.prod(trace.confidences) * trace.end_confidence for trace in traces],
        **traces[0]._asdict(),
        influences=_influences(fitted, source.split(), routing),
        unknown_words=backbone.unknown_words(source),
        neighbours=[
            Neighbour(
                row=row, source=fitted.train.sources[row], target=fitted.train.targets[row], similarity=near
            )
            for row, near in nearest
        ],
        far=nearest[0][1] < fitted.neighbourhood.far_threshold,
        summary=summary,
        latent=latent,
    )


def _distinct(outputs: list[Hypothesis]) -> list[Hypothesis]:
    """Different subwords can spell the same text."""
    texts = [output.text for output in outputs]
    return [output for rank, output in enumerate(outputs) if texts.index(output.text) == rank]


def _influences(fitted: Fitted, words: list[str], routing: np.ndarray) -> list[tuple[str, float]]:
    if len(routing) == 1:
        return [(word, 0.0) for word in words]
    shortened = [" ".join(words[:gap] + words[gap + 1 :]) for gap in range(len(words))]
    both, routed = np.vstack([routing, fitted.route(shortened)]), routing.argmax()
    log_odds = both[:, routed] - np.logaddexp.reduce(np.delete(both, routed, axis=1), axis=1)
    return list(zip(words, (log_odds[0] - log_odds[1:]).tolist(), strict=True))
