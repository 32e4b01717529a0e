"""Which models a study trains: variants, counts and extra arms, as typed and as checked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from bitext import InputError
from bitext.wording import series
from fitting.settings import checked_values
from lems_core.config import ALL_VARIANTS, MAX_FILTERS, LEMSConfig

DEFAULT_COUNTS = (1, 2, 3, 4, 5, 6)
DEFAULT_SEEDS = 5
MAX_SEEDS = 100
_ALWAYS = ("lems", "single")
_IN_EVERY_ARM = ("single", "lems", "random")
_FIXED = {
    "variant": "choose variants with --variants",
    "filters": "choose counts with --filters",
    "seed": "every arm has the same seeds",
    "effort": "compare epochs or filter_epochs",
    "least_steps": "compare epochs",
} | LEMSConfig.not_comparable


@dataclass(frozen=True)
class Arm:
    """Settings in which some of a study's models differ from the rest. The main arm has none."""

    settings: tuple[tuple[str, Any], ...] = ()
    groups: int = 0  # where it routes by a column, its one count: that of the column's values

    @classmethod
    def of(cls, /, **settings: Any) -> Self:
        for name, value in settings.items():
            if name in _FIXED:
                raise InputError(f"A study cannot compare values of {name}: {_FIXED[name]}.")
            if value is None:
                raise InputError(f"Give {name} a value to compare.")
        return cls(tuple(sorted(checked_values(LEMSConfig, settings).items())))

    def __str__(self) -> str:
        return ", ".join(f"{name}={str(value).lower()}" for name, value in self.settings)


@dataclass(frozen=True)
class Cell:
    """One row of a study: a model that is trained once for each seed."""

    variant: str
    filters: int
    arm: Arm = Arm()

    @property
    def label(self) -> str:
        return f"{self.variant} ({self.arm})" if self.arm.settings else self.variant


def cells(counts: Sequence[int], variants: Sequence[str], arms: Sequence[Arm]) -> list[Cell]:
    """Each arm has its own controls: a setting that trains longer must not pass for a gain from filters."""
    several = [count for count in counts if count > 1]
    counts_of = {
        "enc-dec": [1],
        "mgmae": counts,
        "single": [1],
        "lems": counts,
        "random": several,
        "wide": several,
    }
    return [
        Cell(variant, count, arm)
        for arm in (Arm(), *arms)
        for variant in counts_of
        if variant in variants and (variant in _IN_EVERY_ARM or not arm.settings)
        for count in counts_of[variant]
        if not arm.groups or variant == "single" or count == arm.groups
    ]


def parse_counts(text: str) -> tuple[int, ...]:
    """From a list of counts and ranges, such as 1-4,8."""
    counts: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise InputError(f"Cannot read the filter counts {text!r}. Write them like 1-6 or 1,2,4.")
        first, last = int(found[1]), int(found[2] or found[1])
        checked_counts([first, last])
        counts += range(first, last + 1)
    return checked_counts(counts)


def checked_counts(counts: Iterable[int]) -> tuple[int, ...]:
    counts = sorted(set(counts))
    if not counts or counts[0] < 1 or counts[-1] > MAX_FILTERS:
        raise InputError(f"A study needs one or more filter counts, each from 1 to {MAX_FILTERS}.")
    return tuple(counts)


def checked_variants(variants: Iterable[str]) -> tuple[str, ...]:
    """In a fixed order, and with the two that every verdict needs."""
    wanted = {*variants, *_ALWAYS}
    if unknown := sorted(wanted - set(ALL_VARIANTS)):
        raise InputError(f"There is no variant {unknown[0]!r}. Choose from: {', '.join(ALL_VARIANTS)}.")
    return tuple(variant for variant in ALL_VARIANTS if variant in wanted)


def counts_in_words(counts: Sequence[int]) -> str:
    unbroken = len(counts) > 2 and counts[-1] - counts[0] == len(counts) - 1
    return f"{counts[0]} to {counts[-1]}" if unbroken else series(counts, "and")
