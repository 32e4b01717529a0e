"""Two runs side by side, on the held-out sentences that they share."""

from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from bitext import InputError
from lems_app.experiments.exploring.atlas import Atlas
from lems_app.experiments.runs import Run
from lems_app.experiments.statistics import Estimate, difference, sentence_values
from lems_core.metrics import METRIC_NAMES, score


@dataclass(frozen=True, kw_only=True)
class ScorePair:
    metric: str
    a: float
    b: float
    gain: Estimate  # of B over A

    @property
    def cells(self) -> dict[str, str]:
        """A row of a table for people, by heading."""
        return {
            "Metric": METRIC_NAMES[self.metric],
            "A": f"{self.a:.1f}",
            "B": f"{self.b:.1f}",
            "B − A": f"{self.gain.value:+.1f}",
            "95% interval": "{:+.1f} to {:+.1f}".format(*self.gain.interval),
            "p": f"{self.gain.p_value:.3f}" if self.gain.p_value >= 0.001 else "< 0.001",
        }


def differing_settings(a: Run, b: Run) -> dict[str, tuple[Any, Any]]:
    first, second = (
        {"data": run.recipe.data, **asdict(run.config), "device": run.recipe.device} for run in (a, b)
    )
    differing = {name: (value, second[name]) for name, value in first.items() if value != second[name]}
    if "data" in differing:
        differing["data"] = _data_label(a), _data_label(b)
    return differing


def shared_splits(a: Run, b: Run) -> list[str]:
    """The held-out splits in which the runs have sentences in common, test first."""
    return [
        split for split in ("test", "dev") if set(getattr(a.dataset, split)) & set(getattr(b.dataset, split))
    ]


class Comparison:
    """Each run is one seed, so the intervals cover the choice of sentences and not the luck of training."""

    def __init__(self, a: Run, b: Run, split: str) -> None:
        if split not in shared_splits(a, b):
            raise InputError(
                f"{a.manifest.name} and {b.manifest.name} share no {split} sentences, so their scores cannot "
                "be compared. Train both on the same data, or with the same --dev and --test files."
            )
        self.a, self.b, self.split = a, b, split
        keys = ["source", "reference", "repeat"]
        self.pairs = _held_out(a, split).merge(_held_out(b, split), on=keys, suffixes=("_a", "_b"))

    @cached_property
    def scores(self) -> list[ScorePair]:
        """The metrics that both runs count in the same way, the main one first."""
        first, second = self.a.statistics(self.split), self.b.statistics(self.split)
        signed_a, signed_b = (run.manifest.details["signatures"] for run in (self.a, self.b))
        found = []
        for metric in sorted(METRIC_NAMES, key=lambda metric: metric != self.a.metric):
            if (
                metric in first
                and metric in second
                and _method(signed_a, metric) == _method(signed_b, metric)
            ):
                counts = first[metric][self.pairs["row_a"]], second[metric][self.pairs["row_b"]]
                a, b = (sentence_values(each, partial(score, metric)) for each in counts)
                found.append(
                    ScorePair(metric=metric, a=float(a.mean()), b=float(b.mean()), gain=difference(b, a))
                )
        return found

    @property
    def verdict(self) -> str:
        main = self.scores[0]
        low, high = main.gain.interval
        lead = {1: "B scores higher than A", -1: "A scores higher than B", 0: "Neither is clearly better"}
        return (
            f"{lead[main.gain.sign]}. {METRIC_NAMES[main.metric]} is {main.a:.1f} for A and {main.b:.1f} "
            f"for B on {len(self.pairs):,} {self.split} sentences: B minus A is {main.gain.value:+.1f}, "
            f"interval {low:+.1f} to {high:+.1f}."
        )

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """Where the outputs differ: first where only one is right, then by the gap in sentence score."""
        pairs = self.pairs[self.pairs["output_a"] != self.pairs["output_b"]]
        names = {(True, False): "A", (False, True): "B", (True, True): "both", (False, False): "neither"}
        table = pairs[["source", "reference", "output_a", "output_b"]].assign(
            right=[names[pair] for pair in zip(pairs["correct_a"], pairs["correct_b"], strict=True)],
            gain=pairs["score_b"] - pairs["score_a"],
        )
        interest = table["right"].isin(["A", "B"]) * 1000 + table["gain"].abs()
        return table.loc[interest.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def _held_out(run: Run, split: str) -> pd.DataFrame:
    rows = Atlas(run).sentences[run.sentences["split"] == split].reset_index(drop=True)
    # A pair that occurs twice is matched with its own repeat, not with both.
    repeat = rows.groupby(["source", "reference"]).cumcount()
    return rows[["source", "reference", "output", "correct", "score"]].assign(row=rows.index, repeat=repeat)


def _method(signatures: dict[str, str], metric: str) -> str:
    """A sacreBLEU signature without the library's version."""
    return signatures.get(metric, "").partition("|version")[0]


def _data_label(run: Run) -> str:
    return f"{run.dataset.name}, {len(run.dataset.train):,} pairs ({run.recipe.data[-6:]})"
