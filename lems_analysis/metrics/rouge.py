"""ROUGE-1, ROUGE-2 and ROUGE-L (Lin, 2004), equal to the mean F1 of `rouge-score` without stemming."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import regex

from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.metrics.metric import Conventions, Metric, References, Texts
from lems_analysis.task import Task

_ASCII_WORD = re.compile("[a-z0-9]+")
_ANY_WORD = regex.compile(
    rf"{UNSPACED_SCRIPT.pattern}\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED_SCRIPT.pattern}]+",
    regex.VERSION1,
)
_OTHER_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)
_OTHER_SCRIPT_SHARE = 0.2  # of a reference's characters


@dataclass(frozen=True, kw_only=True, eq=False)
class Rouge(Metric):
    order: int | None  # of the n-grams; None for the longest common subsequence

    def applies(self, conventions: Conventions) -> bool:
        return conventions.task is Task.SUMMARY

    def leads(self, conventions: Conventions) -> bool:
        """Trained runs keep BLEU, by which their stored stages were tuned."""
        return self.order is None and conventions.verbatim

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        """F1 against the best reference, and 1."""
        scores = []
        for output, references in texts.pairs():
            word = _ANY_WORD if _is_in_another_script(references[0]) else _ASCII_WORD
            words = word.findall(output.lower())
            scores.append(max(self._f1(words, word.findall(text.lower())) for text in references))
        return np.column_stack([scores, np.ones(len(scores))])

    def signature(self, references: References, conventions: Conventions) -> str:
        firsts = (next(filter(None, texts), "") for texts in zip(*references, strict=True))
        names = {"unicode" if _is_in_another_script(text) else "rouge-score" for text in firsts if text}
        return f"nrefs:{len(references)}|case:lc|stem:no|tok:{'+'.join(sorted(names))}"

    def _f1(self, output: list[str], reference: list[str]) -> float:
        if self.order is None:
            from rapidfuzz.distance import LCSseq

            return 2 * LCSseq.similarity(output, reference) / max(len(output) + len(reference), 1)
        first, second = (
            Counter(zip(*(words[start:] for start in range(self.order)), strict=False))
            for words in (output, reference)
        )
        return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def _is_in_another_script(text: str) -> bool:
    """`rouge-score` drops every letter but a to z, so it would give such a text 0 whatever the output."""
    return not text.isascii() and len(_OTHER_LETTER.findall(text)) > _OTHER_SCRIPT_SHARE * len(text)


ROUGE_1 = Rouge(key="rouge1", name="ROUGE-1", about="Overlap of words with the best reference (F1).", order=1)
ROUGE_2 = Rouge(
    key="rouge2", name="ROUGE-2", about="Overlap of word pairs with the best reference (F1).", order=2
)
ROUGE_L = Rouge(
    key="rougeL",
    name="ROUGE-L",
    about="The most words that an output and its best reference have in the same order (F1).",
    order=None,
)
