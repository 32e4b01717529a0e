"""Small pieces of HTML that the pages share. Users' text goes in through `text_html`."""

from collections.abc import Iterable, Sequence
from html import escape

from lems_analysis.differences import marked
from lems_analysis.evaluation import Evaluation
from lems_app.figures.theme import cluster_colour
from lems_app.ui.glossary import HELP


def output_style(evaluation: Evaluation) -> str:
    return "" if evaluation.metric == "bleu" else "lems-code"


def filter_chip(number: int) -> str:
    return (
        f'<span class="lems-chip"><i style="background:{cluster_colour(number)}"></i>Filter {number}</span>'
    )


def muted(html: str) -> str:
    return f'<span class="lems-muted">{html}</span>'


def large_figure(value: str, note: str) -> str:
    return f'<span class="lems-large">{value}</span> {muted(note)}'


def field(name: str, html: str, term: str | None = None) -> str:
    """A small heading over some HTML. `term` is its entry in the glossary."""
    about = f' title="{escape(HELP[term])}"' if term else ""
    return f'<div class="lems-field"><div class="lems-label"{about}>{name}</div>{html}</div>'


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    rows_html = f"<tr>{head}</tr>" * bool(head) + body
    return f'<div class="lems-scroll"><table class="lems-table">{rows_html}</table></div>'


def percent(share: float) -> str:
    """As HTML, and never rounded to certainty or to nothing."""
    return "&gt;99%" if 0.995 <= share < 1 else "&lt;1%" if 0 < share < 0.005 else f"{share:.0%}"


def differences(text: str, other: str, style: str = "") -> str:
    """`text`, with a mark on what `other` lacks, and a caret where only `other` has something."""
    return f'<span class="lems-text {style}" dir="auto">{marked(text, other)}</span>'
