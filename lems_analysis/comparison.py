"""Two systems side by side, on the held-out sentences that they share."""

from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd

from bitext import InputError
from lems_analysis.atlas import Atlas
from lems_analysis.scores import METRIC_NAMES, score
from lems_analysis.statistics import Estimate, difference, sentence_values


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


def shared_splits(a: Atlas, b: Atlas) -> list[str]:
    """The held-out splits in which both have sentences in common, test first."""
    return [split for split in ("test", "dev") if len(_paired(a, b, split))]


class Comparison:
    """The intervals cover the choice of sentences, and not the luck of training."""

    def __init__(self, a: Atlas, b: Atlas, split: str) -> None:
        self.a, self.b, self.split, self.pairs = a, b, split, _paired(a, b, split)
        if self.pairs.empty:
            raise InputError(
                f"{a.evaluation.name} and {b.evaluation.name} share no {split} sentences, so their scores "
                "cannot be compared. Train both on the same data, or with the same --dev and --test files."
            )

    @cached_property
    def scores(self) -> list[ScorePair]:
        """The metrics that both count in the same way, the main one first."""
        found = []
        for metric in sorted(METRIC_NAMES, key=lambda metric: metric != self.a.evaluation.metric):
            if (method := _method(self.a, metric)) is not None and method == _method(self.b, metric):
                counts = (
                    self.a.counts(metric, self.pairs["row_a"]),
                    self.b.counts(metric, self.pairs["row_b"]),
                )
                a, b = (sentence_values(each, partial(score, metric)) for each in counts)
                found.append(
                    ScorePair(metric=metric, a=float(a.mean()), b=float(b.mean()), gain=difference(b, a))
                )
        return found

    @property
    def verdict(self) -> str:
        main = self.scores[0]
        low, high = main.gain.interval
        outcome = {1: "B scores higher than A", -1: "A scores higher than B", 0: "Neither is clearly better"}
        return (
            f"{outcome[main.gain.sign]}. {METRIC_NAMES[main.metric]} is {main.a:.1f} for A and {main.b:.1f} "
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


def _paired(a: Atlas, b: Atlas, split: str) -> pd.DataFrame:
    def held_out(atlas: Atlas) -> pd.DataFrame:
        rows = atlas.sentences[atlas.sentences["split"] == split]
        # A pair that occurs twice is matched with its own repeat, not with both.
        repeat = rows.groupby(["source", "reference"]).cumcount()
        return rows[["source", "reference", "output", "correct", "score"]].assign(
            row=rows.index, repeat=repeat
        )

    return held_out(a).merge(held_out(b), on=["source", "reference", "repeat"], suffixes=("_a", "_b"))


def _method(atlas: Atlas, metric: str) -> str | None:
    """A sacreBLEU signature without the library's version; None for a metric that was not counted."""
    signature = atlas.evaluation.signatures.get(metric, "")
    return signature.partition("|version")[0] if metric in atlas.outputs.statistics else None
