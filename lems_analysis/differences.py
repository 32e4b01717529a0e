"""Where one text differs from another, word by word."""

from difflib import SequenceMatcher
from html import escape

import regex

from bitext.tokenisers import UNSPACED_SCRIPT

_PIECE = regex.compile(rf"(\s*)({UNSPACED_SCRIPT.pattern}|(?:(?!{UNSPACED_SCRIPT.pattern})\w)+|\S)")
_LONGEST = 5_000  # characters that are compared and shown


def marked(text: str, other: str) -> str:
    """`text` as HTML, with a <mark> on what `other` lacks, and an empty one where `other` has more."""
    pieces, others = _PIECE.findall(text[:_LONGEST]), _PIECE.findall(other[:_LONGEST])
    matcher = SequenceMatcher(
        None, [word for _, word in pieces], [word for _, word in others], autojunk=len(others) > 400
    )
    html = []
    for change, start, end, _, _ in matcher.get_opcodes():
        span = escape("".join(space + word for space, word in pieces[start:end]))
        words = span.lstrip()
        html.append(span if change == "equal" else f"{span.removesuffix(words)}<mark>{words}</mark>")
    return "".join(html) + " …" * (len(text) > _LONGEST)
