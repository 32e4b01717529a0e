"""Character error rate, for targets that are single words."""

import numpy as np

from lems_analysis.metrics.metric import Conventions, Metric, Texts, as_counts


class CharacterErrorRate(Metric):
    def applies(self, conventions: Conventions) -> bool:
        return bool(conventions.letters)

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        """The edits to the nearest reference, and its length. A phoneme between spaces is one letter."""
        from rapidfuzz.distance import Levenshtein

        def letters(text: str) -> list[str] | str:
            return text.split() if conventions.letters == "spaced" else " ".join(text.split())

        def edits(output: str, references: list[str]) -> tuple[int, int]:
            counts = [
                (Levenshtein.distance(letters(output), each), len(each)) for each in map(letters, references)
            ]
            return min(counts, key=lambda count: (not count[1], count[0] / max(count[1], 1)))

        return as_counts([edits(*pair) for pair in texts.pairs()])


CER = CharacterErrorRate(
    key="cer",
    name="Character error rate",
    about="Letters to add, drop or change to reach the references, per 100 of theirs. Lower is better.",
    lower_is_better=True,
    bounds=(0, 10_000),
)
