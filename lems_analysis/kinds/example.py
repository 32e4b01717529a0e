"""What a rule reads, and what it reports."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

from lems_analysis.text import tokens

MOST_FAULTS = 20  # of one kind in one output


@dataclass(frozen=True)
class Example:
    """One row. It keeps its words, so it should live only while its rules run."""

    source: str
    output: str
    references: list[str]  # without gaps

    @cached_property
    def source_words(self) -> list[str]:
        return tokens(self.source)

    @cached_property
    def output_words(self) -> list[str]:
        return tokens(self.output)

    @cached_property
    def reference_words(self) -> list[list[str]]:
        return [tokens(text) for text in self.references]

    @cached_property
    def share_in_a_reference(self) -> float:
        """Of the output's words. Where it is high, some rules need look no closer."""
        shared = (sum(map(set(each).__contains__, self.output_words)) for each in self.reference_words)
        return max(shared, default=0) / max(len(self.output_words), 1)


class Fault(NamedTuple):
    note: str = ""
    start: int = 0
    end: int = 0
    side: Literal["output", "source"] = "output"

    def moved(self, offset: int) -> Self:
        """As it lies in an output that has `offset` more characters at its start."""
        if self.side == "source" or self.start == self.end:
            return self
        return self._replace(start=self.start + offset, end=self.end + offset)
