"""HTML that the pages and the report share: users' text, tables, and where two texts differ."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from html import escape

import regex

from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.evaluation import Evaluation

_PIECE = regex.compile(rf"(\s*)({UNSPACED_SCRIPT.pattern}|(?:(?!{UNSPACED_SCRIPT.pattern})\w)+|\S)")
_LONGEST = 5_000  # characters that are compared and shown


def text_html(text: object, style: str = "") -> str:
    """HTML that reads as `text`, in its own direction. `style` names CSS classes."""
    return _span(escape(str(text)), style)


def output_style(evaluation: Evaluation) -> str:
    return "" if evaluation.metric == "bleu" else "lems-code"


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Headings and cells are HTML."""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    rows_html = f"<tr>{head}</tr>" * bool(head) + body
    return f'<div class="lems-scroll"><table class="lems-table">{rows_html}</table></div>'


def differences(text: str, other: str, style: str = "") -> str:
    """`text`, with a <mark> on the words that `other` lacks, and an empty one where `other` has more."""
    pieces, others = _PIECE.findall(text[:_LONGEST]), _PIECE.findall(other[:_LONGEST])
    matcher = SequenceMatcher(
        None, [word for _, word in pieces], [word for _, word in others], autojunk=len(others) > 400
    )
    html = []
    for change, start, end, _, _ in matcher.get_opcodes():
        span = escape("".join(space + word for space, word in pieces[start:end]))
        words = span.lstrip()
        html.append(span if change == "equal" else f"{span.removesuffix(words)}<mark>{words}</mark>")
    return _span("".join(html) + " …" * (len(text) > _LONGEST), style)


def _span(html: str, style: str) -> str:
    return f'<span class="lems-text {style}" dir="auto">{html}</span>'
