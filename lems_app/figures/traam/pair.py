"""One sentence pair: its biparse tree and its alignment grid."""

import numpy as np
import plotly.graph_objects as go

from lems_app.figures.theme import ACCENT, GRID, INK, MUTED, PAPER, WRONG, plain, themed
from lems_app.figures.traam.labels import fitted, labels, width_of
from traam_core.trees import NOTHING, Leaf, Tree, links, words

_ROW = 28
_WORD_PIXELS = 125


def biparse_figure(tree: Tree, pixels: int = 470) -> go.Figure:
    """Bitokens run down in source order. A diamond marks a node whose children swap in the target."""
    leaves: list[Leaf] = []
    edges: list[tuple[float, float] | tuple[None, None]] = []
    joins: dict[bool, list[tuple[float, float, str]]] = {False: [], True: []}

    def place(part: Tree) -> tuple[float, float]:
        if isinstance(part, Leaf):
            leaves.append(part)
            return 0, len(leaves) - 1
        children = place(part.left), place(part.right)
        x, y = min(children)[0] - 1, (children[0][1] + children[1][1]) / 2
        for child in children:
            edges.extend([(x, y), (x, child[1]), child, (None, None)])
        joins[part.inverted].append(
            (x, y, "<br>".join(plain(" ".join(side) or NOTHING, 60) for side in words(part)))
        )
        return x, y

    depth = -place(tree)[0] or 1
    rows = list(range(len(leaves)))
    styles = {False: ("Straight", "circle", 8, MUTED), True: ("Inverted", "diamond", 13, WRONG)}
    return themed(
        go.Scatter(
            x=[x for x, _ in edges],
            y=[y for _, y in edges],
            mode="lines",
            line={"color": MUTED, "width": 1.3},
            hoverinfo="skip",
            showlegend=False,
        ),
        *(
            go.Scatter(
                x=[join[0] for join in joins[inverted]],
                y=[join[1] for join in joins[inverted]],
                hovertext=[join[2] for join in joins[inverted]],
                hoverinfo="text",
                name=name,
                mode="markers",
                marker={
                    "symbol": symbol,
                    "size": size,
                    "color": colour,
                    "line": {"color": PAPER, "width": 1},
                },
            )
            for inverted, (name, symbol, size, colour) in styles.items()
        ),
        *(
            labels(depth * at, rows, [fitted(leaf[side], 0.27 * pixels) for leaf in leaves], INK).update(
                showlegend=False
            )
            for side, at in enumerate((0.05, 0.85))
        ),
        height=_ROW * len(leaves) + 44,
        showlegend=True,
        margin={"l": 0, "r": 0, "t": 36, "b": 8},
        xaxis={"range": [-1.06 * depth, 1.6 * depth], "visible": False},
        yaxis={"range": [len(leaves) - 0.5, -0.5], "visible": False},
    )


def alignment_figure(tree: Tree, posterior: np.ndarray | None, pixels: int = 470) -> go.Figure:
    """Dots are the tree's links; the shade is a link's probability over all parses."""
    source, target = words(tree)
    linked = links(tree)
    shade = np.zeros((len(source), len(target))) if posterior is None else posterior
    size = max(6, min(13, 0.6 * (pixels - _WORD_PIXELS) / max(len(target), 1)))
    left, top = (
        min(max((width_of(w) for w in side), default=0), _WORD_PIXELS) + 16 for side in (source, target)
    )

    def axis(side: list[str], size: float) -> dict[str, object]:
        ticks = {
            "tickvals": list(range(len(side))),
            "ticktext": [fitted(word, _WORD_PIXELS) for word in side],
        }
        return ticks | {
            "tickfont": {"color": INK, "size": size},
            "showgrid": False,
            "ticks": "",
            "ticklabelstandoff": 5,
            "zeroline": False,
        }

    hovers = [
        [
            plain(f"{s} / {t}") + ("" if posterior is None else f"<br>{shade[i, j]:.0%} likely")
            for j, t in enumerate(target)
        ]
        for i, s in enumerate(source)
    ]
    return themed(
        go.Heatmap(
            z=shade,
            zmin=0,
            zmax=1,
            colorscale=[[0, GRID], [1, ACCENT]],
            showscale=False,
            xgap=2,
            ygap=2,
            hovertext=hovers,
            hoverinfo="text",
        ),
        go.Scatter(
            x=[j for _, j in linked],
            y=[i for i, _ in linked],
            mode="markers",
            marker={"size": min(9, size), "color": PAPER, "line": {"color": INK, "width": 1}},
            hoverinfo="skip",
        ),
        height=int(_ROW * len(source) + top + 8),
        margin={"l": left, "r": 0, "t": top, "b": 8},
        xaxis=axis(target, size) | {"side": "top", "tickangle": -90, "range": [-0.5, len(target) - 0.5]},
        yaxis=axis(source, 13) | {"range": [len(source) - 0.5, -0.5]},
    )
