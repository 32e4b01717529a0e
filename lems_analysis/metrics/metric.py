"""What every metric offers: counts for each sentence, and a score from summed counts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bitext.marks import without_direction_marks
from lems_analysis.executor import Executor
from lems_analysis.task import Task

References = Sequence[Sequence[str | None]]  # a list for each reference, with None for a gap


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """How a corpus's targets are written. This decides its metrics, and how they cut a text into units."""

    task: Task
    prose: bool  # the targets are sentences, so an output can be right and differ from its reference
    tokenised: bool
    bleu_tokeniser: str
    letters: Literal["joined", "spaced", None]  # where the targets are single words
    executor: Executor
    verbatim: bool = False  # texts are taken as they are, as sacreBLEU's own command takes files


@dataclass(frozen=True)
class Texts:
    """Sentences to be scored. Each has at least one reference."""

    sources: Sequence[str]
    outputs: Sequence[str]
    references: References

    def pairs(self) -> Iterator[tuple[str, list[str]]]:
        """Each output with its references, without invisible direction marks."""
        for output, *references in zip(self.outputs, *self.references, strict=True):
            yield (
                without_direction_marks(output),
                [without_direction_marks(text) for text in references if text is not None],
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    key: str  # in commands, JSON and stored files
    name: str
    about: str
    lower_is_better: bool = False
    right_or_wrong: bool = False  # a sentence scores 0 or 100
    overlap: bool = True  # it measures how much an output shares with a reference
    by_sentence: str = ""  # the key of a metric that stands in for it, if it says little of one sentence
    bounds: tuple[float, float] = (0, 100)
    decimals: int = 1
    # From `benchmarks.human_ratings`: where each range of gaps starts, in how many of the significant gaps
    # in it people's ratings lean the same way, and how many there were.
    human_agreement: tuple[tuple[int, int, int], ...] = ()

    def applies(self, conventions: Conventions) -> bool:
        return True

    def leads(self, conventions: Conventions) -> bool:
        """Whether it can be the main metric of such a corpus."""
        return False

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        """(sentences, counts). They add up over sentences, and are all zero only where there is no score."""
        raise NotImplementedError

    def score(self, totals: np.ndarray) -> np.ndarray:
        """From summed counts, over their last axis. By default, the first count per 100 of the second."""
        return 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)

    def signature(self, references: References, conventions: Conventions) -> str | None:
        """What a paper must say for the score to be reproduced."""
        return None

    def counts_of(
        self, system: str, rows: np.ndarray, counted: Mapping[str, np.ndarray]
    ) -> np.ndarray | None:
        """A system's counts for the `rows` that it has outputs for. None if it has no scores by this."""
        return counted.get(self.key)

    @property
    def direction(self) -> int:
        """Multiplied by this, a higher score is better."""
        return -1 if self.lower_is_better else 1

    def format(self, value: float, signed: bool = False) -> str:
        return f"{value:{'+' if signed else ''}z.{self.decimals}f}"

    def format_interval(self, interval: Sequence[float], signed: bool = True) -> str:
        return " to ".join(self.format(end, signed) for end in interval)


def as_counts(rows: Sequence[Sequence[float]], width: int = 2) -> np.ndarray:
    return np.array(rows, np.int64).reshape(-1, width)
