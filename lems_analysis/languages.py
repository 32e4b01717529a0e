"""Identifying a text's language, with CLD2. It loads at once, and needs no download."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import pycld2

from bitext.splits import evenly
from lems_analysis.text import length_in_letters

_SAMPLE, _PREFIX = 200, 1_000  # texts, and characters of each
_FEWEST_LETTERS = 15
# CLD2 refuses these.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0010ffff]")
_KANA = re.compile("[\u3040-\u30ff]")
# One sentence seldom tells these apart.
_SAME_AS = {"bs": "hr", "sr-ME": "sr", "ms": "id", "nn": "no", "zh-Hant": "zh", "sco": "en"}
_OLD_CODES = {"he": "iw"}  # CLD2 has the second for the first
_CODES = _SAME_AS | {old: new for new, old in _OLD_CODES.items()}
_NAMES = {code: name.replace("_", " ").title() for name, code in pycld2.LANGUAGES}


def language_of(text: str, expected: str | None = None, guess: bool = True) -> str | None:
    """Its code, or None where the text is too short, or doubtful and there is to be no `guess`.

    The `expected` language gets the benefit of any doubt.
    """
    text = _UNPRINTABLE.sub(" ", text[:_PREFIX]).lower()
    if length_in_letters(text) < _FEWEST_LETTERS:
        return None
    hint = {"hintLanguage": _OLD_CODES.get(expected, expected)} if expected else {}
    _, _, ((_, code, _, _), *_) = pycld2.detect(text, isPlainText=True, bestEffort=guess, **hint)
    if code == "ja" and not _KANA.search(text):
        return "zh"
    return None if code == "un" or code.startswith("xx") else _CODES.get(code, code)


def usual_language(texts: Sequence[str]) -> str | None:
    """That of most texts; None if there is none."""
    counts = Counter(filter(None, map(language_of, evenly(list(texts), _SAMPLE))))
    return next((code for code, times in counts.items() if times > counts.total() / 2), None)


def script_of(text: str) -> str:
    """That of most of its letters, such as LATIN. Chinese and Japanese count as one."""
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in text[:_PREFIX] if letter.isalpha())
    counts = Counter("CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name for name in names)
    return max(counts, key=counts.__getitem__, default="")


def name_of(language: str) -> str:
    return _NAMES[_OLD_CODES.get(language, language)]
