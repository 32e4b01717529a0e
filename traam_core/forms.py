"""The forms under which words are counted."""

import unicodedata
from functools import lru_cache

import regex

_EDGES = regex.compile(r"^[\p{P}\p{Cf}]+|[\p{P}\p{Cf}]+$")


@lru_cache(maxsize=1 << 18)
def plain(word: str) -> str:
    """Lower case, without the punctuation that untokenised text leaves on a word: `“Block,` is `block`."""
    word = unicodedata.normalize("NFC", word).lower().replace("’", "'")
    return _EDGES.sub("", word) or word


def unaccented(word: str) -> str:
    """Only accents on Latin, Greek and Cyrillic letters go; the vowel signs of other scripts stay."""
    return unicodedata.normalize("NFC", regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)))


def plain_text(text: str) -> str:
    return " ".join(map(plain, text.split()))


def has_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))
