"""The ways to colour a map's sentences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.query import numbers_in
from lems_analysis.selections import shown_scores
from lems_analysis.view import SystemView
from lems_app.figures.theme import FAINT, MUTED, cluster_colour, cluster_symbol

COLOURINGS = {
    "cluster": "Cluster",
    "region": "Region",
    "confidence": "Routing confidence",
    "gap": "Which is better",
    "weak": "Weak slices",
    "correct": "Right or wrong",
    "score": "Sentence score",
    "length": "Length",
    "split": "Split",
}
# Whatever is not a cluster has these colours and square markers, so that no colour has two meanings.
PALETTE = (
    *("#e0245e", "#6a4fe0", "#7cb518", "#96603a", "#00c2c7"),
    *("#e649e0", "#3f6b8a", "#ff9e8f", "#5f7a1f", "#b9a0f5"),
)


@dataclass(frozen=True)
class Group:
    """A legend entry. With no colour, each of its sentences has a value on the colour scale."""

    name: str
    colour: str | None
    symbol: str = "circle"


@dataclass(frozen=True)
class Colouring:
    groups: list[Group]  # the first is drawn first
    codes: np.ndarray  # each sentence's group
    values: np.ndarray | None = None

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Of the scale. It ignores the furthest hundredths, so that a few outliers do not flatten it."""
        assert self.values is not None
        values = self.values[np.isfinite(self.values)]
        low, high = np.quantile(values, [0.01, 0.99])
        if high - low < 0.1 * np.ptp(values):
            low, high = values.min(), values.max()
        return float(low), float(high)


def colourings_of(view: SystemView) -> dict[str, str]:
    """The names of those that an evaluation has."""
    scored = np.isfinite(shown_scores(view)).any()
    routed = view.evaluation.filters > 0
    offered = {"cluster": routed, "region": not routed, "confidence": routed, "correct": view.scored.any()}
    offered |= {
        "score": scored,
        "gap": bool(view.against),
        "weak": view.evaluation.tested.any(),
        "split": not view.evaluation.tested.all(),
    }
    ours = {key: name for key, name in COLOURINGS.items() if offered.get(key, True)}
    if view.against:
        ours["weak"] = "Slices that differ"
    return ours | {
        USER_COLUMN + column: f"Column: {column.removeprefix(USER_COLUMN)}"
        for column in view.evaluation.user_columns
    }


def by_cluster(codes: np.ndarray, names: list[str]) -> Colouring:
    groups = [Group(name, cluster_colour(at), cluster_symbol(at)) for at, name in enumerate(names)]
    return Colouring(groups, codes.astype(np.int16))


def by_filter(view: SystemView) -> Colouring:
    names = [f"Filter {number}" for number in range(view.evaluation.filters)]
    return by_cluster(view.sentences["filter"].to_numpy(), names)


def colouring_of(view: SystemView, key: str) -> Colouring:
    """Any but `region`, which depends on the map."""
    if key == "cluster":
        return by_filter(view)
    if key == "weak":
        codes = np.zeros(len(view.evaluation), np.int16)
        for code, weak in reversed(list(enumerate(view.findings.slices, 1))):
            codes[weak.rows] = code
        rest = Group("The rest" if view.findings.slices else "No slice stands out from chance", FAINT)
        return Colouring(
            [rest, *_named([weak.label.removeprefix("source ") for weak in view.findings.slices])], codes
        )
    if key == "gap":
        gaps = view.measure.direction * view.values
        groups = [
            Group("Not compared", FAINT),
            Group("Equal", MUTED),
            Group(f"{view.system} is better", PALETTE[4]),
            Group(f"{view.against} is better", PALETTE[0], "diamond"),
        ]
        return Colouring(groups, np.select([gaps == 0, gaps > 0, gaps < 0], [1, 2, 3]).astype(np.int16))
    if key == "correct":
        wrong = ~view.sentences["correct"].to_numpy(bool, na_value=True)
        groups = [
            Group("Not decoded", FAINT),
            Group("Right", PALETTE[4]),
            Group("Wrong", PALETTE[0], "diamond"),
        ]
        return Colouring(groups, view.scored.astype(np.int16) + wrong)
    if key == "length":
        return _scale(f"{view.evaluation.length_unit.capitalize()}s", view.evaluation.lengths)
    if key == "score":
        return _scale(f"Sentence {view.analysis.graded(view.metric).name}", shown_scores(view), "No score")
    if key == "confidence":
        return _scale(COLOURINGS[key], view.sentences[key].to_numpy())
    codes, values = pd.factorize(view.sentences[key.removeprefix(USER_COLUMN)].astype("string").fillna(""))
    frequent = np.argsort(-np.bincount(codes), kind="stable")
    if len(values) > len(PALETTE):
        numbers = numbers_in(pd.Series(values))
        if np.isfinite(numbers).mean() > 0.9:
            return _scale(key.rpartition(USER_COLUMN)[2], numbers[codes])
        frequent = frequent[: len(PALETTE) - 2]
    ranks = np.zeros(len(values), np.int16)
    ranks[frequent] = np.arange(len(frequent)) + 1
    names = [str(value) or "(empty)" for value in values[frequent]]
    return Colouring([Group("Other", MUTED, "square"), *_named(names)], ranks[codes])


def _named(names: list[str]) -> list[Group]:
    return [Group(name, colour, "square") for name, colour in zip(names, PALETTE, strict=False)]


def _scale(name: str, values: np.ndarray, missing: str = "No value") -> Colouring:
    known = np.isfinite(values)
    groups = [Group(missing, FAINT), Group(name, None)]
    return Colouring(groups, known.astype(np.int16), values.astype(np.float32) if known.any() else None)
