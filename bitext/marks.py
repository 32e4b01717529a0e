"""Marks that are no part of a sentence: a segmenter's cuts, direction marks and control codes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bitext.corpus import Corpus
from bitext.splits import evenly

_DIRECTION = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
# With the code points that UTF-8 or XML cannot hold.
_CONTROL_CODE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# For subword-nmt, SentencePiece and WordPiece: what shows a cut, and in what share of sentences.
_SEGMENTERS = {
    "@@": (re.compile(r"[^\s@]@@ \S"), 0.02),
    "▁": (re.compile(r"(?:^| )▁ ?[^\s▁]"), 0.8),
    "##": (re.compile(r"\w ##\w"), 0.2),
}
_CUTS = {"@@": re.compile(r"@@(?: |$)"), "##": re.compile(r" ##(?=\S)")}
_SAMPLE = 2_000


def segmenter_of(sentences: Sequence[str]) -> str:
    """The mark with which these sentences are cut into pieces; empty if they are not."""
    sample = [*filter(None, evenly(list(sentences), _SAMPLE))]
    for mark, (cut, share) in _SEGMENTERS.items():
        if sum(mark in text and bool(cut.search(text)) for text in sample) > share * len(sample):
            return mark
    return ""


def join_pieces(text: str, mark: str) -> str:
    if not mark or mark not in text:
        return text
    return _CUTS[mark].sub("", text) if mark in _CUTS else text.replace(" ", "").replace(mark, " ").strip()


def without_direction_marks(text: str) -> str:
    if text.isascii() or not _DIRECTION.search(text):
        return text
    return " ".join(_DIRECTION.sub("", text).split())


def without_control_codes(text: str) -> str:
    """For a page or an exported file: each becomes the sign �. Tabs and line ends stay."""
    return _CONTROL_CODE.sub("\ufffd", text)


def without_marks(sentences: Sequence[str]) -> list[str]:
    """Give a whole side of a file: a sentence or two cannot show that it is segmented."""
    mark = segmenter_of(sentences)
    # A sentence of marks alone stays, since no side may be empty.
    return [without_direction_marks(join_pieces(text, mark)) or text for text in sentences]


def corpus_without_marks(corpus: Corpus) -> Corpus:
    return replace(corpus.map_references(without_marks), sources=without_marks(corpus.sources))
