"""HTML that the pages and the report share: users' text, tables, and where two texts differ."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

import regex
from markupsafe import Markup

from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.evaluation import Evaluation

_PIECE = regex.compile(rf"(\s*+)({UNSPACED_SCRIPT.pattern}|(?:(?!{UNSPACED_SCRIPT.pattern})\w)+|\S|\Z)")
_LONGEST = 5_000  # characters that are compared and shown


def joined(parts: Iterable[str]) -> Markup:
    return Markup().join(parts)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def text_html(text: object, style: str = "") -> Markup:
    """HTML that reads as `text`, in its own direction. `style` names CSS classes."""
    return Markup('<span class="lems-text {}" dir="auto">{}</span>').format(style, text)


def output_style(evaluation: Evaluation) -> str:
    return "" if evaluation.scorer.prose else "lems-code"


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> Markup:
    """A heading or a cell that is not `Markup` is shown as text."""
    lines = [joined(map(Markup("<td>{}</td>").format, row)) for row in rows]
    if headings:
        lines.insert(0, joined(map(Markup("<th>{}</th>").format, headings)))
    body = joined(map(Markup("<tr>{}</tr>").format, lines))
    return Markup('<div class="lems-scroll"><table class="lems-table">{}</table></div>').format(body)


def differences(text: str, other: str, style: str = "") -> Markup:
    """`text`, with a <mark> on the words that `other` lacks, and an empty one where `other` has more."""
    pieces, others = _pieces(text), _pieces(other)
    matcher = SequenceMatcher(
        None, [word for _, word in pieces], [word for _, word in others], autojunk=len(others) > 400
    )
    html = []
    for change, start, end, _, _ in matcher.get_opcodes():
        span = "".join(space + word for space, word in pieces[start:end])
        words = span.lstrip()
        html.append(
            span if change == "equal" else Markup("{}<mark>{}</mark>").format(span.removesuffix(words), words)
        )
    if len(text) > _LONGEST:
        html.append(" …")
    return text_html(joined(html), style)


def _pieces(text: str) -> list[tuple[str, str]]:
    """Each word, with the space before it. Final spaces match too, or each would be tried in turn."""
    return [(space, word) for space, word in _PIECE.findall(text[:_LONGEST]) if word]
