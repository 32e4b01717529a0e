"""An error that a rater, a model or a rule marked in one output."""

from dataclasses import dataclass, replace
from typing import Literal, Self

Severity = Literal["minor", "major", "critical"]


@dataclass(frozen=True, kw_only=True)
class Span:
    row: int
    origin: str  # who marked it: rules, log, mqm, xcomet, encoder or judge
    category: str  # a kind of error, or the rater's own term
    severity: Severity = "major"
    side: Literal["output", "source"] = "output"  # an omission is marked in the source
    # Characters of that text. They are equal where the error has no one place.
    start: int = 0
    end: int = 0
    note: str = ""  # what is at fault, such as the number that was lost

    def moved(self, before: str, after: str) -> Self:
        """The same words, once the text `before` has become `after`."""
        if before == after or self.start == self.end:
            return self
        words = before[self.start : self.end].strip()
        start = after.find(words, max(0, self.start - max(0, before.find(after))))
        if start < 0:
            return replace(self, start=0, end=0)
        return replace(self, start=start, end=start + len(words))


CUT_OFF = Span(row=0, origin="log", category="cut_off")  # its row is set later
