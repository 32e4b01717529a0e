"""The biparser's settings."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from fitting.settings import check_settings, setting

LONGEST = 150
# What records from before these settings mean by their absence.
FORMAT_1: dict[str, Any] = {"tokens": "words", "multiword": False, "version": 1}
_setting = partial(setting, stage="biparser")


@dataclass(frozen=True, kw_only=True)
class BiparserConfig:
    max_words: int = _setting(100, kind=int, about="Longest sentence that is parsed.", allowed=(1, LONGEST))
    bag_rounds: int = _setting(3, kind=int, about="Rounds of EM that ignore word order.", allowed=(1, 50))
    jump_rounds: int = _setting(4, kind=int, about="Rounds that also learn jumps.", allowed=(0, 50))
    grammar_rounds: int = _setting(2, kind=int, about="Rounds of inside-outside.", allowed=(0, 50))
    stem_letters: int = _setting(
        4, kind=int, about="First letters that words share counts by.", allowed=(1, 50)
    )
    beam: int = _setting(3, kind=int, about="Chart items kept for a source span.", allowed=(1, 12))
    link_bonus: float = _setting(
        6.0, kind=float, about="Multiplies a link's odds; higher links more words.", allowed=(0.1, 100)
    )
    tokens: str | None = _setting(
        None,
        kind=str,
        about="What is linked; by default, chosen for each side.",
        allowed=("words", "characters"),
    )
    multiword: bool = _setting(True, kind=bool, about="Let a word link to several.")
    # Not for users to set: a grammar that was stored with 1 goes on parsing as it did.
    version: int = _setting(2, kind=int, about="The method of a stored grammar.", allowed=(1, 2))

    def __post_init__(self) -> None:
        check_settings(self)

    def fits(self, source: str, target: str) -> bool:
        return 0 < len(source.split()) <= self.max_words and 0 < len(target.split()) <= self.max_words
