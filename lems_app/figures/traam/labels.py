"""Fitting text of any script into a width, and drawing it as one trace."""

import unicodedata
from collections.abc import Sequence

import plotly.graph_objects as go
import regex

from lems_app.figures.theme import plain
from traam_core.trees import NOTHING

_SIZE = 13  # pixels


def width_of(text: str, size: float = _SIZE) -> float:
    """Roughly, in pixels."""
    return size * sum(map(_ems, regex.findall(r"\X", text)))


def fitted(text: str, width: float) -> str:
    """Escaped for Plotly, with its middle dropped if need be: between words, or else between syllables."""
    if width_of(text) <= width:
        return plain(text or NOTHING)
    clusters, room = regex.findall(r"\X", text), width / _SIZE - 2
    head: list[str] = []
    tail: list[str] = []
    while (room := room - _ems(clusters[0 if (front := len(head) <= len(tail)) else -1])) > 0:
        (head if front else tail).append(clusters.pop(0 if front else -1))
    start, end = "".join(head), "".join(reversed(tail))
    return plain(f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}")


def labels(
    x: float,
    ys: Sequence[float],
    texts: Sequence[str],
    colour: str | Sequence[str],
    size: int = _SIZE,
    side: str = "right",
) -> go.Scatter:
    font = {"color": colour, "size": size}
    return go.Scatter(
        x=[x] * len(ys),
        y=ys,
        text=texts,
        mode="text",
        textposition=f"middle {side}",
        textfont=font,
        hoverinfo="skip",
    )


def _ems(cluster: str) -> float:
    if cluster in "“”–":
        return 0.45
    if cluster[0] < "\u0900":
        return (
            0.28 if cluster[0] in " .,:;'|il" else 0.66 if cluster[0].isupper() or cluster[0] in "mw" else 0.5
        )
    return 1.0 if unicodedata.east_asian_width(cluster[0]) in "WF" else 0.7 + 0.16 * (len(cluster) - 1)
