"""The one path from outputs and references to each metric's counts, from which any slice can be scored."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from bitext import Corpus
from bitext.marks import join_pieces, segmenter_of, without_direction_marks, without_marks
from bitext.spelling import Spelling
from bitext.splits import evenly
from bitext.terms import are_formal
from bitext.tokenisers import Words, are_symbols, are_words
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.metrics import METRICS, Conventions, Metric, References, Texts
from lems_analysis.metrics.bleu import corpus_tokeniser
from lems_analysis.task import task_of

_WORDS_OF_PROSE = 4  # shorter targets have no 4-grams, so their BLEU is near zero whatever the output
_SPELLING_SAMPLE = 20_000

Statistics = dict[str, np.ndarray]  # for each metric's key, (sentences, counts)


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """One system's outputs for some sentences."""

    rows: np.ndarray
    texts: list[str]
    statistics: Statistics  # empty where there are no references


@dataclass(frozen=True, kw_only=True)
class Scorer(Conventions):
    """The metrics that suit a corpus, and the spelling in which its texts are compared."""

    targets: list[str] = field(repr=False)  # a sample
    segmenter: str = ""  # the mark of the targets' pieces, if a model was trained on pieces

    @classmethod
    def for_corpus(cls, pairs: Corpus, executor: Executor = NO_EXECUTOR) -> Self:
        sample = without_marks([text[:2_000] for text in evenly(pairs.targets, 1_000)])
        formal = are_formal(sample)
        letters: Literal["joined", "spaced", None] = (
            None if formal else "spaced" if are_symbols(sample) else "joined" if are_words(sample) else None
        )
        tokenised = (
            all(target[-2:-1] == " " for target in sample) if formal else Spelling.learn(sample).tokenised
        )
        short = np.mean([len(Words(tokenised).split(target[:200])) for target in sample]) < _WORDS_OF_PROSE
        return cls(
            task=task_of(evenly(pairs.sources, 1_000), evenly(pairs.targets, 1_000), executor),
            prose=not (executor or formal or short or letters),
            tokenised=tokenised,
            bleu_tokeniser=corpus_tokeniser(sample) or ("none" if tokenised else "13a"),
            letters=letters,
            executor=executor,
            targets=without_marks(evenly(pairs.targets, _SPELLING_SAMPLE)),
            segmenter=segmenter_of(pairs.targets),
        )

    @classmethod
    def for_files(cls, pairs: Corpus, executor: Executor = NO_EXECUTOR) -> Self:
        """As sacreBLEU's own command scores files: it takes texts as they are, and always tokenises."""
        scorer = cls.for_corpus(pairs, executor)
        tokeniser = scorer.bleu_tokeniser.replace("none", "13a")
        return replace(scorer, bleu_tokeniser=tokeniser, verbatim=True, segmenter="")

    @cached_property
    def metrics(self) -> list[Metric]:
        """The main one first."""
        suitable = [metric for metric in METRICS.values() if metric.applies(self)]
        main = next(metric for metric in suitable if metric.leads(self))
        return [main, *(metric for metric in suitable if metric is not main)]

    @property
    def main(self) -> str:
        return self.metrics[0].key

    def spelt(self, texts: list[str]) -> list[str]:
        """As whole words, and lower-cased or tokenised where the targets are and these are not."""
        texts = without_marks(texts)
        ours, theirs = self._spelling, Spelling.learn(evenly(texts, _SPELLING_SAMPLE))
        prepared = (ours.lower_cased and not theirs.lower_cased) or (ours.tokenised and not theirs.tokenised)
        if not prepared or are_formal(texts):
            return texts
        words = {word for target in self.targets for word in target.split()}
        return [ours.respell(text, words) for text in texts]

    def references(self, pairs: Corpus) -> list[list[str | None]]:
        """What outputs are scored against. Give a whole file: a few lines cannot show how it is spelt."""
        return [[text or None for text in self.spelt(texts)] for texts in pairs.references]

    def scored(self, outputs: list[str], pairs: Corpus, rows: np.ndarray) -> Outputs:
        """`outputs` are for those rows of the pairs."""
        references = [[texts[row] for row in rows] for texts in self.references(pairs)]
        texts = Texts([pairs.sources[row] for row in rows], outputs, references)
        return Outputs(rows=rows, texts=outputs, statistics=self.statistics(texts))

    def statistics(self, texts: Texts, metrics: Sequence[Metric] = ()) -> Statistics:
        """By `metrics`, or by all that suit. A sentence with no reference gets zeros, which add nothing."""
        if not texts.references:
            return {}
        rows = [row for row, references in enumerate(zip(*texts.references, strict=True)) if any(references)]
        scored = Texts(
            [texts.sources[row] for row in rows],
            [self._output(texts.outputs[row]) for row in rows],
            [[self._reference(side[row]) for row in rows] for side in texts.references],
        )
        statistics = {}
        for metric in metrics or self.metrics:
            counts = metric.counts(scored, self)
            statistics[metric.key] = np.zeros((len(texts.outputs), counts.shape[1]), counts.dtype)
            statistics[metric.key][rows] = counts
        return statistics

    def signatures(self, references: References) -> dict[str, str]:
        found = {metric.key: metric.signature(references, self) for metric in self.metrics if references}
        return {key: signature for key, signature in found.items() if signature}

    def _output(self, text: str) -> str:
        if self.verbatim:
            return text
        return unicodedata.normalize("NFC", without_direction_marks(join_pieces(text, self.segmenter)))

    def _reference(self, text: str | None) -> str | None:
        return (text if self.verbatim else unicodedata.normalize("NFC", text)) if text else None

    @cached_property
    def _spelling(self) -> Spelling:
        return replace(Spelling.learn(self.targets), final_mark="")


def corpus_scores(statistics: Statistics, rows: np.ndarray | slice = slice(None)) -> dict[str, float]:
    return {key: float(METRICS[key].score(counts[rows].sum(axis=0))) for key, counts in statistics.items()}
