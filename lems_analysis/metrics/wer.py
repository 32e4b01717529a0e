"""Word error rate, as pronunciation and transliteration report it: a word is right or wrong as a whole."""

import numpy as np

from lems_analysis.metrics.accuracy import EXACT
from lems_analysis.metrics.metric import Conventions, Metric, Texts


class WordErrorRate(Metric):
    def applies(self, conventions: Conventions) -> bool:
        return bool(conventions.letters)

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        right, words = EXACT.counts(texts, conventions).T
        return np.column_stack([words - right, words])


WER = WordErrorRate(
    key="wer",
    name="Word error rate",
    about="The share of words whose output is not the same as a reference. Lower is better.",
    lower_is_better=True,
    right_or_wrong=True,
)
