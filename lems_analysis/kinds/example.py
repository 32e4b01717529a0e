"""What a rule reads, and what it reports."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from lems_analysis.text import tokens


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


class Fault(NamedTuple):
    note: str = ""
    start: int = 0
    end: int = 0
    side: Literal["output", "source"] = "output"
