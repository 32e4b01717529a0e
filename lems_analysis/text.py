"""Words and lengths that mean about the same in every script."""

import re
from collections.abc import Collection

from bitext.tokenisers import UNSPACED_SCRIPT

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(
    rf"[{UNSPACED}]|[^\s{UNSPACED}!-/:-@\[-^`{{-~¡«»¿\u2010-\u2027\u3000-\u303f！（），：；？]+"
)
_HAN, _SYLLABLES = re.compile("[\u3400-\u9fff]+"), re.compile("[\u1200-\u137f\u3040-\u30ff\uac00-\ud7af]+")


def tokens(text: str) -> list[str]:
    """Words in lower case without marks; single characters in scripts that are written without spaces."""
    return TOKEN.findall(text.lower())


def join_words(words: Collection[str]) -> str:
    """With spaces, unless their script is written without."""
    return ("" if all(map(UNSPACED_SCRIPT.match, words)) else " ").join(words)


def length_in_letters(text: str) -> int:
    """Without spaces. A Chinese character counts as three letters, and a sign for a syllable as two."""
    length = len(text) - text.count(" ")
    if text.isascii():
        return length
    return length + 2 * sum(map(len, _HAN.findall(text))) + sum(map(len, _SYLLABLES.findall(text)))
