"""Small pieces of HTML for the pages. Whatever is not `Markup` is shown as text."""

from markupsafe import Markup

from lems_app.figures.markup import joined
from lems_app.figures.theme import cluster_colour
from lems_app.ui.glossary import HELP


def div(style: str, *parts: str) -> Markup:
    """`style` names CSS classes."""
    return Markup('<div class="{}">{}</div>').format(style, joined(parts))


def lines(*parts: str) -> Markup:
    return Markup("<br>").join(parts)


def bold(text: object) -> Markup:
    return Markup("<b>{}</b>").format(text)


def muted(text: object) -> Markup:
    return Markup('<span class="lems-muted">{}</span>').format(text)


def with_tooltip(text: object, tooltip: str) -> Markup:
    return Markup('<span title="{}">{}</span>').format(tooltip, text)


def chip(number: int, text: str) -> Markup:
    """After a dot in the colour of that cluster."""
    return Markup('<span class="lems-chip"><i style="background:{}"></i>{}</span>').format(
        cluster_colour(number), text
    )


def filter_chip(number: int) -> Markup:
    return chip(number, f"Filter {number}")


def large_figure(value: str, note: str) -> Markup:
    return Markup('<span class="lems-large">{}</span> {}').format(value, muted(note))


def field(name: str, content: str, term: str | None = None) -> Markup:
    """A small heading over some content. `term` is its entry in the glossary."""
    about = Markup(' title="{}"').format(HELP[term]) if term else ""
    return div("lems-field", Markup('<div class="lems-label"{}>{}</div>').format(about, name), content)


def percent(share: float) -> str:
    """Never rounded to certainty or to nothing."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"
