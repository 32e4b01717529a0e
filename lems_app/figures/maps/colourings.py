"""The ways to colour a map's sentences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lems_analysis.atlas import USER_COLUMN, Atlas
from lems_app.figures.theme import FAINT, MUTED, RIGHT, WRONG, cluster_colour, cluster_symbol

COLOURINGS = {
    "cluster": "Cluster",
    "confidence": "Routing confidence",
    "correct": "Right or wrong",
    "score": "Sentence score",
    "nearby": "Held-out score nearby",
    "length": "Length",
    "split": "Split",
}
_MOST_CATEGORIES = 10


@dataclass(frozen=True)
class Group:
    """Points that share a legend entry and a colour, or that each have a value on the colour scale."""

    name: str
    members: np.ndarray  # a mask over the drawn rows
    colour: str | np.ndarray
    symbol: str = "circle"


def colourings_of(atlas: Atlas) -> dict[str, str]:
    """Each colouring's name for people."""
    routed, scored = atlas.evaluation.clusters > 0, atlas.scored.any()
    offered = {"cluster": routed, "confidence": routed, "correct": scored, "score": scored}
    offered |= {"nearby": (atlas.held_out & atlas.scored).any(), "split": not atlas.held_out.all()}
    ours = {key: name for key, name in COLOURINGS.items() if offered.get(key, True)}
    return ours | {column: f"Column: {column.removeprefix(USER_COLUMN)}" for column in atlas.user_columns}


def groups_of(atlas: Atlas, colouring: str, rows: np.ndarray, points: np.ndarray) -> list[Group]:
    """The groups among `rows`, the first to be drawn first. `points` is the map of every sentence."""
    if colouring == "cluster":
        filters = atlas.sentences["filter"].to_numpy()[rows]
        return [
            Group(f"Filter {number}", filters == number, cluster_colour(number), cluster_symbol(number))
            for number in range(len(atlas.labels))
        ]
    if colouring == "correct":
        right, scored = atlas.sentences["correct"].to_numpy(bool, na_value=False)[rows], atlas.scored[rows]
        unscored = Group("Not decoded", ~scored, FAINT)
        return [unscored, Group("Right", right, RIGHT), Group("Wrong", scored & ~right, WRONG, "diamond")]
    if colouring == "nearby":
        return _scale(f"Held-out {sentence_metric(atlas)} nearby", atlas.nearby_score(points, rows))
    if colouring == "length":
        return _scale("Words", atlas.words.lengths[rows])
    column = atlas.sentences[colouring]
    if colouring == "score":
        return _scale(f"Sentence {sentence_metric(atlas)}", column.to_numpy()[rows], "Not decoded")
    if colouring == "confidence":
        return _scale(COLOURINGS[colouring], column.to_numpy()[rows])
    cells, frequent = column.iloc[rows].fillna(""), column.fillna("").value_counts().index
    if len(frequent) > _MOST_CATEGORIES:
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        if (np.isfinite(numbers) | (cells == "")).all():
            return _scale(colouring.removeprefix(USER_COLUMN), numbers)
        frequent = frequent[: _MOST_CATEGORIES - 3]  # the palette's next colour is a grey
    named = [
        Group(value or "(empty)", (cells == value).to_numpy(), cluster_colour(rank))
        for rank, value in enumerate(frequent)
    ]
    return [Group("Other", ~cells.isin(frequent).to_numpy(), MUTED), *named]


def sentence_metric(atlas: Atlas) -> str:
    """What the column `score` holds."""
    return "chrF" if atlas.evaluation.metric == "bleu" else "token accuracy"


def _scale(name: str, values: np.ndarray, missing: str = "No value") -> list[Group]:
    known = np.isfinite(values)
    return [Group(missing, ~known, FAINT), Group(name, known, values.astype(np.float32))]
