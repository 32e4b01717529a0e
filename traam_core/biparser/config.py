"""The biparser's settings."""

from dataclasses import dataclass
from functools import partial

from fitting.settings import check_settings, setting

LONGEST = 150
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

    def __post_init__(self) -> None:
        check_settings(self)

    def fits(self, source: str, target: str) -> bool:
        return 0 < len(source.split()) <= self.max_words and 0 < len(target.split()) <= self.max_words
