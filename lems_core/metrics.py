"""Scores out of 100. Each comes from counts that add up over sentences, so any slice can be scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from bitext.spelling import Spelling
from bitext.tokenisers import SPACE, UNSPACED_SCRIPT, Words
from lems_core.geo import Geobase, same_answer
from lems_core.tailoring import are_formal, evenly

METRIC_NAMES = {
    "denotation": "Denotation accuracy",
    "exact": "Exact match",
    "token": "Token accuracy",
    "bleu": "BLEU",
    "chrf": "chrF",
}
_WORDS_FOR_BLEU = 4  # shorter targets have no 4-grams, so their BLEU is near zero whatever the output

Statistics = dict[str, np.ndarray]  # for each metric, (sentences, counts)


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """The metrics that suit a corpus's targets."""

    main: str
    tokenised: bool
    bleu_tokeniser: str
    geobase: Geobase | None

    @classmethod
    def suiting(cls, targets: list[str], geobase: Geobase | None = None) -> Self:
        sample = evenly(targets, 1_000)
        formal = are_formal(sample)
        unspaced = sum(bool(UNSPACED_SCRIPT.search(target)) for target in sample) > len(sample) / 2
        tokenised = (
            all(target[-2:-1] == " " for target in sample) if formal else Spelling.learn(sample).tokenised
        )
        short = np.mean([len(Words(tokenised).split(target)) for target in sample]) < _WORDS_FOR_BLEU
        return cls(
            main="denotation" if geobase else "exact" if formal or short else "bleu",
            tokenised=tokenised,
            bleu_tokeniser="char" if unspaced else "none" if tokenised else "13a",
            geobase=geobase,
        )

    def statistics(self, outputs: Sequence[str], references: Sequence[str]) -> Statistics:
        pairs = list(zip(outputs, references, strict=True))
        counts: dict[str, Any] = {
            "exact": [(output.split() == reference.split(), 1) for output, reference in pairs],
            "token": [self._tokens_in_place(*pair) for pair in pairs],
        }
        if self.geobase:
            counts["denotation"] = [(same_answer(*map(self.geobase.execute, pair)), 1) for pair in pairs]
        for metric in ("bleu", "chrf"):
            scorer = _sacrebleu(metric, self.bleu_tokeniser)
            counts[metric] = scorer._extract_corpus_statistics(list(outputs), [list(references)])
        return {metric: np.array(rows, dtype=np.int64) for metric, rows in counts.items()}

    @property
    def signatures(self) -> dict[str, str]:
        scorers = {metric: _sacrebleu(metric, self.bleu_tokeniser) for metric in ("bleu", "chrf")}
        return {metric: scorer.get_signature().format() for metric, scorer in scorers.items()}

    def _tokens_in_place(self, output: str, reference: str) -> tuple[int, int]:
        made, wanted = (
            [t.lstrip(SPACE) for t in Words(self.tokenised).split(text)] for text in (output, reference)
        )
        return sum(a == b for a, b in zip(made, wanted, strict=False)), len(wanted)


def score(metric: str, totals: np.ndarray) -> np.ndarray:
    """The corpus score of summed counts, over their last axis."""
    if metric in ("bleu", "chrf"):
        compute = _sacrebleu(metric, "none")._compute_score_from_stats
        scores = [compute(counts).score for counts in totals.reshape(-1, totals.shape[-1]).tolist()]
        return np.reshape(scores, totals.shape[:-1])
    return 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)


def corpus_scores(statistics: Statistics) -> dict[str, float]:
    return {metric: float(score(metric, counts.sum(axis=0))) for metric, counts in statistics.items()}


@cache
def _sacrebleu(metric: str, tokeniser: str) -> Any:
    from sacrebleu.metrics import BLEU, CHRF

    # A signature counts the references, so the scorer has to have seen some.
    references = [[""]]
    return (
        BLEU(tokenize=tokeniser, force=True, references=references)
        if metric == "bleu"
        else CHRF(references=references)
    )
