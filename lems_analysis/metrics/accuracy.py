"""Exact match, token accuracy and denotation accuracy."""

import numpy as np

from bitext.tokenisers import SPACE, Words
from lems_analysis.metrics.metric import Conventions, Metric, Texts, as_counts


class ExactMatch(Metric):
    def leads(self, conventions: Conventions) -> bool:
        return True

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        return as_counts(
            [(output.split() in map(str.split, references), 1) for output, references in texts.pairs()]
        )


class TokenAccuracy(Metric):
    def applies(self, conventions: Conventions) -> bool:
        """It says little of a translation, but the LEMS paper reports it, so trained runs always have it."""
        return not (conventions.verbatim and conventions.prose)

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        words = Words(conventions.tokenised)

        def tokens(text: str) -> list[str]:
            return [token.lstrip(SPACE) for token in words.split(text)]

        def in_place(output: list[str], references: list[str]) -> tuple[int, int]:
            counts = [(sum(map(str.__eq__, output, each)), len(each)) for each in map(tokens, references)]
            return max(counts, key=lambda count: count[0] / max(count[1], 1))

        return as_counts([in_place(tokens(output), references) for output, references in texts.pairs()])


class Denotation(Metric):
    def applies(self, conventions: Conventions) -> bool:
        return bool(conventions.executor)

    def leads(self, conventions: Conventions) -> bool:
        return True

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        agree = conventions.executor.agree
        return as_counts(
            [(any(agree(output, text) for text in references), 1) for output, references in texts.pairs()]
        )


EXACT = ExactMatch(
    key="exact",
    name="Exact match",
    about="The share of outputs that are the same as a reference.",
    right_or_wrong=True,
)
TOKEN = TokenAccuracy(
    key="token",
    name="Token accuracy",
    about="The share of reference tokens that the output has in the same position.",
)
DENOTATION = Denotation(
    key="denotation",
    name="Denotation accuracy",
    about="The share of outputs that, when executed, give the same answer as their reference.",
    right_or_wrong=True,
    overlap=False,
)
