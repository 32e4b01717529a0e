"""How a sentence is cut into tokens, and the forms under which they are counted."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from statistics import median

import numpy as np
import regex

from bitext.splits import evenly
from bitext.tokenisers import UNSPACED_SCRIPT, Words, are_symbols, are_words

_EDGES = regex.compile(r"^[\p{P}\p{Cf}]+|[\p{P}\p{Cf}]+$")
_SCRIPTS = Words(tokenised=False)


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


def search_form(text: str) -> str:
    """Equal for what a person would type for one text: `L’Herbe` and `l' herbe`, or `cœur` and `coeur`."""
    return " ".join(filter(None, map(_search_form, text.split())))


@lru_cache(maxsize=1 << 18)
def _search_form(word: str) -> str:
    word = unaccented(word.casefold()).replace("œ", "oe").replace("æ", "ae").replace("ı", "i")
    return " ".join(filter(has_word, tokenise(word, "characters")))


def has_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))


def numbered(items: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct items in order of appearance, and each item's place among them."""
    ids = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return list(ids), np.fromiter(map(ids.__getitem__, items), np.int32, len(items))


def tokenise(text: str, unit: str) -> list[str]:
    """Spaces divide `words`. `characters` keeps numbers and spaced scripts' words whole, unlike `letters`."""
    if unit == "words":
        return text.split()
    if unit == "letters":
        return [letter for word in text.split() for letter in regex.findall(r"\X", word)]
    return "\n".join(_SCRIPTS.pieces(_SCRIPTS.split(text))).split()


def choose_units(pairs: Sequence[tuple[str, str]], tokens: str | None) -> tuple[str, str]:
    """For `tokenise`, each side's unit under the setting `tokens`."""
    if tokens == "words" or not pairs:
        return "words", "words"
    sides = [evenly([pair[side] for pair in pairs], 1000) for side in (0, 1)]
    source, target = sides
    # A word is spelt against a word or its sounds. Against a sentence, it is a label.
    lone = [
        are_words(texts, least_new=0) and median(len(text.split()) for text in texts) == 1 for texts in sides
    ]
    spelt = [lone[0] and (lone[1] or are_symbols(target)), lone[1] and (lone[0] or are_symbols(source))]
    units, most_words = [], max(len(" ".join(texts).split()) for texts in sides)
    for texts, letters in zip(sides, lone if tokens else spelt, strict=True):
        words = [word for text in texts for word in text.split()]
        characters = len(UNSPACED_SCRIPT.findall("".join(words)))
        # Segmented words have few characters, or else are about as many as the other side's.
        few = len(words) < max(1.5 * len(texts), 0.6 * most_words)
        longest = 0 if tokens else 4 if few else 8
        unspaced = characters > max(longest * len(words), len("".join(words)) / 4)
        units.append("characters" if unspaced else "letters" if letters else "words")
    return ("letters", "letters") if tokens and set(units) == {"words"} else (units[0], units[1])
