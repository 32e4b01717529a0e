"""Small pieces of HTML for the pages. Users' text goes in through `text_html`."""

from html import escape

from lems_app.figures.theme import cluster_colour
from lems_app.ui.glossary import HELP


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


def percent(share: float) -> str:
    """As HTML, and never rounded to certainty or to nothing."""
    return "&gt;99%" if 0.995 <= share < 1 else "&lt;1%" if 0 < share < 0.005 else f"{share:.0%}"
