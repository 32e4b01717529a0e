"""Text with its case, quotes, dashes and spacing made alike, so that only the wording is left to compare."""

import re
import unicodedata
from functools import lru_cache

import regex

from bitext.tokenisers import UNSPACED_SCRIPT

# Not Unicode's compatibility form, which would also turn 10² into 102, and tʰ into th.
_WIDE_OR_NARROW = regex.compile(r"[\p{Decomposition_Type=Wide}\p{Decomposition_Type=Narrow}…]+")
_QUOTE = regex.compile(r"[\p{Quotation_Mark}`´ʼ′″׳״《》〈〉]|&apos;|&quot;")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\N{ARABIC TATWEEL}]")
_PERSIAN_HALF_SPACE = regex.compile(r"(?<=\p{Arabic})\N{ZERO WIDTH NON-JOINER}")
_DASH = regex.compile(r"\p{Dash}")
# The capital of the Turkish ı is I, which every other language reads as i.
_PLAIN = str.maketrans("。、،؛؟۔ı", ".,,;?.i")
_MARK = regex.compile(r"(?<!\d)[.,]|[.,](?!\d)|[[\p{P}\p{S}]--[.,_]]", regex.VERSION1)
_REPEATED = re.compile(r"(['-])(?: \1)+")
_UNSPACED_GAP = regex.compile(
    rf"(?<={UNSPACED_SCRIPT.pattern}|ー) (?=\w)|(?<=\w) (?={UNSPACED_SCRIPT.pattern}|ー)"
)


def normalise_typography(text: str) -> str:
    """In lower case, with one kind of quote and of dash, and a space on each side of every mark.

    `L'enfant` and `l’ enfant` both give `l ' enfant`. Scripts that are written without spaces lose them.
    """
    text = _REPEATED.sub(r"\1", " ".join(filter(None, map(_normalise_word, text.split()))))
    return _UNSPACED_GAP.sub("", text) if not text.isascii() and UNSPACED_SCRIPT.search(text) else text


@lru_cache(maxsize=100_000)
def _normalise_word(word: str) -> str:
    word = _WIDE_OR_NARROW.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)
    word = _INVISIBLE.sub("", _PERSIAN_HALF_SPACE.sub(" ", word))
    word = unicodedata.normalize("NFC", word.casefold().replace("i\u0307", "i"))
    word = _DASH.sub("-", _QUOTE.sub("'", word)).translate(_PLAIN)
    return " ".join(_MARK.sub(r" \g<0> ", word).split())
