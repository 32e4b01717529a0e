"""Running an output, such as a logical form, to get its answer."""

from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True, kw_only=True)
class Result:
    """What an output gave: an answer or an error, never both."""

    # Sorted and without repeats: numbers, then names without their type or state.
    answer: list[str | int | float] | None = None
    error: str | None = None
    # True when the output names something that the facts lack, such as _stateid ( austin ).
    unknown_names: bool = False
    # The answer as its executor compares it, with its types.
    values: frozenset[Any] = field(default=frozenset(), repr=False)
    # Such as `_stateid`, where the answer is one or more things of one kind.
    naming_functor: str | None = field(default=None, repr=False)


class Executor(Protocol):
    """It is false where outputs cannot be run."""

    @property
    def facts(self) -> str | None:
        """The text that it was made from, and is stored as."""

    def execute(self, form: str) -> Result:
        """Any string gives a Result."""

    def agree(self, first: str, second: str) -> bool:
        """Whether two outputs have the same answer. An error agrees with nothing."""

    def names(self) -> list[tuple[str, str]]:
        """The things that can be named: how a source says each, and how a target does."""


class NoExecutor:
    facts = None

    def __bool__(self) -> bool:
        return False

    def execute(self, form: str) -> Result:
        return Result(error="there are no facts to run it against")

    def agree(self, first: str, second: str) -> bool:
        return False

    def names(self) -> list[tuple[str, str]]:
        return []


NO_EXECUTOR = NoExecutor()
