"""Token F1 and exact match for short answers, normalised as SQuAD's script does (Rajpurkar et al., 2016)."""

import re
import string
from collections import Counter

import numpy as np

from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.metrics.metric import Conventions, Metric, Texts, as_counts
from lems_analysis.task import Task
from lems_analysis.text import tokens

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_SIGN_OR_POINT = re.compile(r"(?<!\w)-\d+|\d[./]\d+")


class TokenF1(Metric):
    def applies(self, conventions: Conventions) -> bool:
        return conventions.task is Task.ANSWER

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        """F1 against the best reference, and 1."""

        def f1(output: str, reference: str) -> float:
            first, second = map(Counter, _normalised(output, reference))
            return 2 * (first & second).total() / max(first.total() + second.total(), 1)

        scores = [max(f1(output, text) for text in references) for output, references in texts.pairs()]
        return np.column_stack([scores, np.ones(len(scores))])


class NormalisedMatch(Metric):
    def applies(self, conventions: Conventions) -> bool:
        return conventions.task is Task.ANSWER

    def leads(self, conventions: Conventions) -> bool:
        """Trained runs keep the main metric by which their stored stages were tuned."""
        return conventions.verbatim

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        def matches(output: str, reference: str) -> bool:
            first, second = _normalised(output, reference)
            # Without its punctuation, 3.5 would be 35 and -5 would be 5.
            return first == second and _SIGN_OR_POINT.findall(output) == _SIGN_OR_POINT.findall(reference)

        return as_counts(
            [(any(matches(output, text) for text in references), 1) for output, references in texts.pairs()]
        )


def _normalised(output: str, reference: str) -> tuple[list[str], list[str]]:
    """The words of each. Where SQuAD's way would leave nothing of the reference, less is taken out."""
    if UNSPACED_SCRIPT.search(reference):
        return tokens(output), tokens(reference)
    for split in (_without_articles, _without_punctuation):  # the answer may be the choice "A", or "+"
        if words := split(reference):
            return split(output), words
    return output.split(), reference.split()


def _without_punctuation(text: str) -> list[str]:
    return text.lower().translate(_NO_PUNCTUATION).split()


def _without_articles(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


F1 = TokenF1(key="f1", name="Token F1", about="Overlap of words with the best reference answer, as in SQuAD.")
NORMALISED_MATCH = NormalisedMatch(
    key="exact_normalised",
    name="Normalised exact match",
    about="The share of answers that equal a reference but for case, punctuation and articles, as in SQuAD.",
    right_or_wrong=True,
)
