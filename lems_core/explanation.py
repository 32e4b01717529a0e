"""Everything that a model can tell about one sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bitext import InputError
from lems_analysis.executor import Result
from lems_core.backbone import Hypothesis, Trace
from lems_core.fitted import Fitted, n_best
from lems_core.memory.mixing import Draw

_NEIGHBOURS = 8
_LOG_ODDS_OF_A_RULE = 10.0  # a rule is certain, and a chart cannot show infinity


@dataclass(frozen=True, kw_only=True)
class Neighbour:
    row: int  # among the training pairs
    source: str
    target: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class BriefExplanation:
    """What is quick to tell, even for a large model. Texts are spelt as the corpus spells them."""

    source: str  # the sentence as the model read it
    prefix: str = ""  # the forced start of every output
    output: str
    result: Result | None  # where outputs can be executed
    filter: int  # the one that wrote `output`
    routed_filter: int  # the one that the router chose; another if a filter was forced
    probabilities: list[float]
    best: list[Hypothesis]  # the beam's different outputs, `output` first
    source_tokens: list[str]  # joined, they spell `source`
    output_tokens: list[str]  # joined, they spell `output`
    confidences: list[float]  # each output token's probability, with label smoothing undone
    end_confidence: float = 1.0  # the same, of ending there
    draws: Sequence[list[Draw]] = ()  # with a memory, the pairs that each output token drew on
    attention: np.ndarray  # (output tokens, source tokens + 1); the last column is the sentence's end
    unknown_words: list[str]  # those that training never showed
    neighbours: list[Neighbour]
    far: bool  # further from the training sentences than 99% of them are from one another
    summary: np.ndarray  # h
    latent: np.ndarray  # T(h)


@dataclass(frozen=True, kw_only=True)
class Explanation(BriefExplanation):
    filter_outputs: list[str]  # what each filter writes
    influences: list[tuple[str, float]]  # each word, and the log odds that `routed_filter` loses without it


def explain(fitted: Fitted, sentence: str, filter: int | None = None, prefix: str = "") -> BriefExplanation:
    fitted.require_filter(filter)
    backbone = fitted.backbone
    backbone.require_length(sentence)
    if not (source := backbone.respell(sentence)).strip():
        raise InputError("The sentence is empty.")
    [summary], [latent], _ = backbone.encode([source])
    [routing] = fitted.route([source], [sentence])
    routed = int(routing.argmax())
    chosen = routed if filter is None else filter
    decoder = fitted.decoder_for(chosen, source)
    best, *_ = beam = _distinct(n_best(backbone, decoder, [source], fitted.config, prefix)[0])
    nearest = fitted.neighbourhood.nearest(latent, _NEIGHBOURS)
    return BriefExplanation(
        source=source,
        prefix=prefix,
        output=best.text,
        result=backbone.executor.execute(best.text) if backbone.executor else None,
        filter=chosen,
        routed_filter=routed,
        probabilities=np.exp(routing).tolist(),
        best=beam,
        **backbone.trace(decoder, source, best)._asdict(),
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


def filter_outputs(fitted: Fitted, found: BriefExplanation) -> list[str]:
    return [
        n_best(
            fitted.backbone,
            fitted.decoder_for(number, found.source),
            [found.source],
            fitted.config,
            found.prefix,
        )[0][0].text
        if (fitted.config.trains_filters or fitted.partition.added) and number != found.filter
        else found.output
        for number in range(len(fitted.filters))
    ]


def best_probabilities(fitted: Fitted, found: BriefExplanation) -> list[float]:
    """For each of `found.best`, the product of its confidences, the end's included."""
    decoder = fitted.decoder_for(found.filter, found.source)
    traces: list[BriefExplanation | Trace] = [found]
    traces += [fitted.backbone.trace(decoder, found.source, output) for output in found.best[1:]]
    return [math.prod(trace.confidences) * trace.end_confidence for trace in traces]


def influences(fitted: Fitted, found: BriefExplanation) -> list[tuple[str, float]]:
    words, routed = found.source.split(), found.routed_filter
    if len(found.probabilities) == 1:
        return [(word, 0.0) for word in words]
    shortened = [" ".join(words[:gap] + words[gap + 1 :]) for gap in range(len(words))]
    routings = fitted.route([found.source, *shortened])
    log_odds = routings[:, routed] - np.logaddexp.reduce(np.delete(routings, routed, axis=1), axis=1)
    log_odds = np.nan_to_num(log_odds, posinf=_LOG_ODDS_OF_A_RULE, neginf=-_LOG_ODDS_OF_A_RULE)
    return list(zip(words, (log_odds[0] - log_odds[1:]).tolist(), strict=True))


def _distinct(outputs: list[Hypothesis]) -> list[Hypothesis]:
    """Different subwords can spell the same text."""
    texts = [output.text for output in outputs]
    return [output for rank, output in enumerate(outputs) if texts.index(output.text) == rank]
