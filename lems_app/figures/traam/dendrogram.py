"""A folded dendrogram: the tree on the left, and two lines of text, one a language, for each row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from lems_app.experiments.traam.outline import Category, Outline, Row
from lems_app.figures.theme import (
    ACCENT,
    INK,
    MUTED,
    PAPER,
    cluster_colour,
    plain,
    themed,
    translucent,
)
from lems_app.figures.traam.labels import fitted, labels, width_of
from traam_core.trees import NOTHING

# The x axis runs from the root at -_TREE, through the leaves at 0, to the counts at 1; y is in pixels.
_TREE = 0.36
_ROW, _LINE = 40, 9
_TEXT_FROM, _TEXT_TO = 0.03, 0.985
USUAL_PIXELS = 660
_BOLD = 1.08  # times as wide
_ZOOM_HINT = "<br><i>Click to zoom in</i>"

Point = tuple[float, float]


def dendrogram_figure(outline: Outline, searching: bool = False, pixels: int = USUAL_PIXELS) -> go.Figure:
    """A click gives `["zoom", node]`, `["select", item]`, or `["phrase", number]` on a typed phrase's row.

    The labels are shortened to fit a chart that is `pixels` wide.
    """
    room = pixels * (_TEXT_TO - _TEXT_FROM) / (1.02 + _TREE)
    by_node: dict[int, list[float]] = defaultdict(list)
    heading_ys, row_ys, colours = [], [], {}
    y = _ROW / 2
    for number, category in enumerate(outline.categories):
        heading_ys.append(y)
        for row in category.rows:
            y += _ROW
            row_ys.append(y)
            by_node[row.node].append(y)
            colours[row.node] = cluster_colour(number)
        y += _ROW + 6
    rows = [row for category in outline.categories for row in category.rows]
    height = int(y - _ROW / 2)
    return themed(
        *_headings(outline, heading_ys, room),
        *_rows(outline, rows, row_ys, searching, room),
        *_branches(outline, by_node, colours),
        height=height,
        showlegend=False,
        barmode="overlay",
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={"range": [-_TREE - 0.02, 1], "visible": False},
        yaxis={"range": [height, 0], "visible": False},
    )


def _headings(outline: Outline, ys: list[float], room: float) -> list[go.Scatter | go.Bar]:
    def lines(category: Category) -> tuple[str, str]:
        name, size = category.name, outline.dendrogram.sizes[category.node]
        width = _beside(f"{size:,}", room)
        pattern = fitted("on its own" if size == 1 else name.pattern, width / _BOLD)
        example = fitted(" / ".join(side or NOTHING for side in name.example), width)
        return f"<b>{pattern}</b>", f"<i>{example}</i>"

    categories = outline.categories
    firsts, seconds = zip(*map(lines, categories), strict=True)
    sizes = [outline.dendrogram.sizes[category.node] for category in categories]
    hovers = [f"{plain(str(c.name), 60)}{_ZOOM_HINT}" for c in categories]
    fills = {
        "color": [translucent(cluster_colour(n), 0.2) for n in range(len(categories))],
        "line": {"width": 0},
    }
    return [
        _bands(ys, fills, [["zoom", category.node] for category in categories], hovers),
        labels(_TEXT_FROM, [y - _LINE for y in ys], firsts, INK),
        labels(_TEXT_FROM, [y + _LINE for y in ys], seconds, INK),
        labels(_TEXT_TO, ys, [f"<b>{size:,}</b>" for size in sizes], INK, 12, "left"),
    ]


def _rows(
    outline: Outline, rows: list[Row], ys: list[float], searching: bool, room: float
) -> list[go.Scatter | go.Bar]:
    sizes = [outline.dendrogram.sizes[row.node] for row in rows]
    notes = [
        f"{row.matches:,} found"
        if row.matches
        else f"+{size - 1:,}"
        if size > 1 and row.phrase is None
        else ""
        for row, size in zip(rows, sizes, strict=True)
    ]
    dimmed = [searching and not row.matches and not row.pinned for row in rows]
    hovers = ["<br>".join(plain(side or NOTHING, 60) for side in row.label) for row in rows]
    clicks = [["select", row.item] if row.phrase is None else ["phrase", row.phrase] for row in rows]
    frames = {
        "color": translucent(PAPER, 0),
        "line": {"color": ACCENT, "width": [1.5 if row.pinned else 0 for row in rows]},
    }
    sources, targets = (
        [fitted(row.label[side], _beside(note, room)) for row, note in zip(rows, notes, strict=True)]
        for side in (0, 1)
    )
    return [
        _bands(ys, frames, clicks, hovers),
        labels(_TEXT_FROM, [y - _LINE for y in ys], sources, [MUTED if dim else INK for dim in dimmed]),
        labels(_TEXT_FROM, [y + _LINE for y in ys], targets, [INK if row.matches else MUTED for row in rows]),
        labels(_TEXT_TO, ys, notes, [ACCENT if row.matches else MUTED for row in rows], 12, "left"),
    ]


def _beside(count: str, room: float) -> float:
    """The pixels that a count leaves for a label in the same row."""
    return room - _BOLD * width_of(count, 12) - 14


def _bands(
    ys: list[float], marker: Mapping[str, object], clicks: Sequence[Sequence[object]], hovers: list[str]
) -> go.Bar:
    """Text answers the pointer only at its anchor, so a bar lies under each row."""
    return go.Bar(
        x=[0.98] * len(ys),
        y=ys,
        base=0.015,
        width=_ROW - 2,
        orientation="h",
        marker={**marker, "cornerradius": 4},
        customdata=clicks,
        hovertext=hovers,
        hoverinfo="text",
    )


def _branches(outline: Outline, rows: dict[int, list[float]], colours: dict[int, str]) -> list[go.Scatter]:
    ys = {node: (own[0] + own[-1]) / 2 for node, own in rows.items()}
    tree, folded = outline.dendrogram, [node for node in ys if outline.dendrogram.sizes[node] > 1]
    opened, waiting = [], [outline.root]
    while waiting:
        if (node := waiting.pop()) not in ys:
            opened.append(node)
            waiting += tree.children[node].tolist()

    lowest, highest = min(tree.heights[opened + folded], default=0), tree.heights[outline.root]

    def x(node: int) -> float:
        # The heights in view fill the width; from 0, they would all crowd against the root.
        share = (tree.heights[node] - lowest) / (highest - lowest or 1)
        return -_TREE * (0.14 + 0.86 * share) if tree.sizes[node] > 1 else 0

    lines: dict[str, list[Point | tuple[None, None]]] = defaultdict(list)
    wedges: dict[str, list[Point | tuple[None, None]]] = defaultdict(list)
    for node in reversed(opened):
        left, right = tree.children[node].tolist()
        ys[node] = (ys[left] + ys[right]) / 2
        colours[node] = MUTED if any(c.node in (left, right) for c in outline.categories) else colours[left]
        for child in (left, right):
            lines[colours[node]] += [
                (x(node), ys[node]),
                (x(node), ys[child]),
                (x(child), ys[child]),
                (None, None),
            ]
    for node, own in rows.items():
        lines[colours[node]] += [(0, own[0]), (0, own[-1]), (None, None)]
    for node in folded:
        reach = min(_ROW / 2 - 4, 3 + 1.5 * int(tree.sizes[node]).bit_length()) + ys[node] - rows[node][0]
        tip = x(node), ys[node]
        wedges[colours[node]] += [tip, (0, ys[node] - reach), (0, ys[node] + reach), tip, (None, None)]
    handles = [node for node in opened + folded if node != outline.root]
    return [
        *(_path(points, colour) for colour, points in lines.items()),
        *(
            _path(points, colour, fill="toself", fillcolor=translucent(colour, 0.25))
            for colour, points in wedges.items()
        ),
        go.Scatter(
            x=[x(node) for node in handles],
            y=[ys[node] for node in handles],
            mode="markers",
            marker={
                "size": 10,
                "color": PAPER,
                "line": {"width": 2, "color": [colours[node] for node in handles]},
            },
            customdata=[["zoom", node] for node in handles],
            hovertext=[
                f"{tree.sizes[node]:,} biconstituents, joined at {tree.heights[node]:.3g}{_ZOOM_HINT}"
                for node in handles
            ],
            hoverinfo="text",
        ),
    ]


def _path(points: list[Point | tuple[None, None]], colour: str, **style: str) -> go.Scatter:
    xs, ys = zip(*points, strict=True)
    return go.Scatter(
        x=xs, y=ys, mode="lines", line={"color": colour, "width": 1.5}, hoverinfo="skip", **style
    )
