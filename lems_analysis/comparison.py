"""Systems side by side, on the held-out sentences that they share."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd

from bitext import InputError
from lems_analysis.atlas import Atlas
from lems_analysis.evaluation import Evaluation
from lems_analysis.measures import documents_of
from lems_analysis.scores import LOWER_IS_BETTER, METRIC_NAMES, score
from lems_analysis.statistics import Estimate, by_document, difference, sentence_values


@dataclass(frozen=True, kw_only=True)
class ScorePair:
    metric: str
    a: float
    b: float
    gain: Estimate  # of B over A

    @property
    def favours(self) -> int:
        """1 for B, -1 for A, and 0 for a tie."""
        return -self.gain.sign if self.metric in LOWER_IS_BETTER else self.gain.sign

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


@dataclass(frozen=True, kw_only=True)
class Standing:
    system: str
    scores: dict[str, float]  # by metric, the main one first
    ties: dict[str, list[str]]  # by metric, the systems that it cannot be told from
    ranks: dict[str, tuple[int, int]]  # by metric, the best and worst place that those ties allow


def standings(evaluation: Evaluation, held_out: np.ndarray, documents: np.ndarray | None) -> list[Standing]:
    """Best first. Each metric's tests are corrected for the number of pairs of systems."""
    systems = {name: each for name, each in evaluation.systems.items() if each.statistics}
    found = {name: Standing(system=name, scores={}, ties={}, ranks={}) for name in systems if held_out.any()}
    pairs = list(combinations(found, 2))
    for metric in dict.fromkeys([evaluation.metric, "bleu", "chrf", "exact"]):
        values = {}
        for name in found:
            counts = systems[name].statistics[metric][held_out[systems[name].rows]]
            grouped = by_document(counts, None if documents is None else documents[held_out])
            values[name] = sentence_values(grouped, partial(score, metric))
            found[name].scores[metric] = float(score(metric, counts.sum(axis=0)))
        signs = {(a, b): difference(values[a], values[b], len(pairs)).sign for a, b in pairs}
        signs |= {(b, a): -sign for (a, b), sign in signs.items()}
        for name, standing in found.items():
            own = {other: sign for (one, other), sign in signs.items() if one == name}
            standing.ties[metric] = [other for other in found if own.get(other) == 0]
            best = 1 + list(own.values()).count(-1)
            standing.ranks[metric] = best, best + len(standing.ties[metric])
    return sorted(found.values(), key=lambda each: -each.scores[evaluation.metric])


def shared_splits(a: Atlas, b: Atlas) -> list[str]:
    """The held-out splits in which both have sentences in common, test first."""
    return [split for split in ("test", "dev") if len(_paired(a, b, split))]


class Comparison:
    """The intervals cover the choice of sentences, or of documents, and not the luck of training."""

    def __init__(self, a: Atlas, b: Atlas, split: str | None) -> None:
        """With no `split`, on all held-out sentences."""
        self.a, self.b, self.split, self.pairs = a, b, split or "held-out", _paired(a, b, split)
        if self.pairs.empty:
            raise InputError(
                f"{a.evaluation.name} and {b.evaluation.name} share no {self.split} sentences, so their "
                "scores cannot be compared. Train both on the same data, or with the same --dev and --test "
                "files."
            )

    @cached_property
    def scores(self) -> list[ScorePair]:
        """The metrics that both count in the same way, the main one first."""
        found, documents = [], documents_of(self.b)
        documents = None if documents is None else documents[self.pairs["row_b"]]
        for metric in sorted(METRIC_NAMES, key=lambda metric: metric != self.a.evaluation.metric):
            if (method := _method(self.a, metric)) is not None and method == _method(self.b, metric):
                counts = (
                    self.a.counts(metric, self.pairs["row_a"]),
                    self.b.counts(metric, self.pairs["row_b"]),
                )
                a, b = (
                    sentence_values(by_document(each, documents), partial(score, metric)) for each in counts
                )
                totals = [float(score(metric, each.sum(axis=0))) for each in counts]
                found.append(ScorePair(metric=metric, a=totals[0], b=totals[1], gain=difference(b, a)))
        return found

    @property
    def verdict(self) -> str:
        return " ".join(self.verdict_parts("A", "B")).strip()

    def verdict_parts(self, a: str, b: str) -> tuple[str, str]:
        """The outcome and its figures. The main metric decides, and each one that says otherwise is named."""
        if not self.scores:
            return "Neither can be called better: there is no score that both have.", ""
        main, *others = self.scores
        low, high = main.gain.interval
        outcome = {
            1: f"{b} scores higher than {a}",
            -1: f"{a} scores higher than {b}",
            0: "Neither is clearly better",
        }
        dissent = []
        for sign, favours in [(1, f"{b} ahead"), (-1, f"{a} ahead"), (0, "no clear difference")]:
            # A translation seldom has words in the reference's places, so a tie there says little.
            names = [
                f"{METRIC_NAMES[pair.metric]} ({pair.gain.value:+.1f})"
                for pair in others
                if pair.favours == sign != main.gain.sign
                and (sign or main.metric != "bleu" or pair.metric == "chrf")
            ]
            dissent += [f"{' and '.join(names)} show{'s' * (len(names) == 1)} {favours}"] * bool(names)
        name = METRIC_NAMES[main.metric]
        figures = (
            f"{name} is {main.a:.1f} for {a} and {main.b:.1f} for {b} on {len(self.pairs):,} {self.split} "
            f"sentences: {b} minus {a} is {main.gain.value:+.1f}, interval {low:+.1f} to {high:+.1f}."
        )
        but = f" by {name}, but {', and '.join(dissent)}" if dissent else ""
        return f"{outcome[main.gain.sign]}{but}.", figures

    @cached_property
    def differing(self) -> np.ndarray:
        """B's rows where the outputs differ."""
        return self.pairs["row_b"][self.pairs["output_a"] != self.pairs["output_b"]].to_numpy()

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """Where the outputs differ: first where only one is right, then by the gap in sentence score."""
        pairs = self.pairs[self.pairs["output_a"] != self.pairs["output_b"]]
        names = {(True, False): "A", (False, True): "B", (True, True): "both", (False, False): "neither"}
        right = (pairs[f"correct_{side}"].fillna(False) for side in "ab")
        table = pairs[["source", "reference", "output_a", "output_b"]].assign(
            right=[names[pair] for pair in zip(*right, strict=True)],
            gain=(pairs["score_b"] - pairs["score_a"]).fillna(0),
        )
        interest = table["right"].isin(["A", "B"]) * 1000 + table["gain"].abs()
        return table.loc[interest.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def _paired(a: Atlas, b: Atlas, split: str | None) -> pd.DataFrame:
    def held_out(atlas: Atlas) -> pd.DataFrame:
        rows = atlas.sentences[atlas.sentences["split"] == split if split else atlas.held_out]
        # A pair that occurs twice is matched with its own repeat, not with both.
        repeat = (
            rows.index if a.evaluation is b.evaluation else rows.groupby(["source", "reference"]).cumcount()
        )
        return rows[["source", "reference", "output", "correct", "score"]].assign(
            row=rows.index, repeat=repeat
        )

    if a.evaluation is b.evaluation:
        return held_out(a).merge(held_out(b).iloc[:, 2:], on="repeat", suffixes=("_a", "_b"))
    return held_out(a).merge(held_out(b), on=["source", "reference", "repeat"], suffixes=("_a", "_b"))


def _method(atlas: Atlas, metric: str) -> str | None:
    """A sacreBLEU signature without the library's version; None for a metric that was not counted."""
    signature = atlas.evaluation.signatures.get(metric, "")
    return signature.partition("|version")[0] if metric in atlas.outputs.statistics else None
