"""An error that a rater, a model or a rule marked in one output."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["minor", "major", "critical"]


@dataclass(frozen=True, kw_only=True)
class Span:
    row: int
    origin: str  # who marked it: rules, mqm, xcomet, encoder or judge
    category: str  # a kind of error, or the rater's own term
    severity: Severity = "major"
    side: Literal["output", "source"] = "output"  # an omission is marked in the source
    # Characters of that text. They are equal where the error has no one place.
    start: int = 0
    end: int = 0
    note: str = ""  # what is at fault, such as the number that was lost
