"""From every trained model's counts and clusters to a study's report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np

from lems_analysis.breakdown import Breakdown, breakdown_columns
from lems_analysis.metrics import METRICS
from lems_analysis.scores import Statistics, corpus_scores
from lems_analysis.statistics import Estimate, by_unit, correlation, difference, sentence_values
from lems_app.experiments.study.design import Arm, Cell
from lems_app.experiments.study.filter_matrix import FilterMatrix
from lems_app.experiments.study.report import Report, Row


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What a study needs of one trained model."""

    statistics: dict[str, Statistics]  # for dev and test
    labels: np.ndarray  # of the training sentences
    silhouette: float | None
    effective_rank: float
    bic: float | None
    matrix: FilterMatrix | None


def analyse(
    outcomes: dict[Cell, list[Outcome]],
    *,
    dataset: str,
    metric: str,
    sentences: dict[str, int],
    seeds: list[int],
    units: Mapping[str, np.ndarray | None] | None = None,
    columns: Mapping[str, Sequence[str]] | None = None,
) -> Report:
    """`outcomes` holds each cell's models in the order of `seeds`.

    `units` are each split's, and `columns` the last split's.
    """
    study = _Analysis(outcomes, metric, "test" if "test" in sentences else "dev", units or {}, columns or {})
    return Report(
        dataset=dataset,
        metric=metric,
        sentences=sentences,
        seeds=seeds,
        rows=[study.row(cell) for cell in outcomes],
        averages={str(arm): study.average(arm) for arm in study.arms if study.counts},
        correlations=study.correlations(),
    )


class _Analysis:
    def __init__(
        self,
        outcomes: dict[Cell, list[Outcome]],
        metric: str,
        split: str,
        units: Mapping[str, np.ndarray | None],
        columns: Mapping[str, Sequence[str]],
    ) -> None:
        self.columns = {name: columns[name] for name in breakdown_columns(columns)}
        self.outcomes, self.metric, self.split, self.units = outcomes, metric, split, units
        self.arms = list(dict.fromkeys(cell.arm for cell in outcomes))
        self.counts = sorted({cell.filters for cell in outcomes} - {1})
        self.values = cache(self._values)

    def row(self, cell: Cell) -> Row:
        models = self.outcomes[cell]
        scores = {
            split: [corpus_scores(m.statistics[split]) for m in models] for split in models[0].statistics
        }
        metrics = {
            split: {metric: float(np.mean([seed[metric] for seed in found])) for metric in found[0]}
            for split, found in scores.items()
        }
        by_seed: dict[str, list[float | None]] = {
            f"{split} {metric}": [seed[metric] for seed in found]
            for split, found in scores.items()
            for metric in found[0]
        }
        by_seed |= {
            name: [getattr(m, name) for m in models] for name in ("silhouette", "effective_rank", "bic")
        }
        tried = (1 if cell.arm.groups else max(len(self.counts), 1)) * self._arms_tried(cell.arm)
        matrices = [model.matrix for model in models if model.matrix]
        single = Cell("single", 1, cell.arm)
        return Row(
            variant=cell.label,
            filters=cell.filters,
            base=cell.variant,
            arm=str(cell.arm),
            metrics=metrics,
            mean=metrics[self.split][self.metric],
            against={
                name: self._gain([cell], [other], self.split, tried)
                for name, other in self._controls(cell).items()
            },
            dev_gain=self._gain([cell], [single], "dev", 1) if "dev" in scores else None,
            clusters=float(np.mean([len(np.unique(model.labels)) for model in models])),
            silhouette=_mean(by_seed["silhouette"]),
            effective_rank=float(np.mean([model.effective_rank for model in models])),
            bic=_mean(by_seed["bic"]),
            stability=_stability(models) if cell.filters > 1 and cell.variant != "wide" else None,
            disagreement=_mean([100 * matrix.differs.mean() for matrix in matrices]) or 0.0,
            specialisation=self._specialisation(matrices, tried),
            by_seed=by_seed,
            cluster_sizes=np.bincount(models[0].labels).tolist(),
            matrix=self._matrix(matrices[0]) if matrices else [],
            matrix_sizes=_sizes(matrices[0]) if matrices else [],
            breakdowns={column: self._breakdown(models, column) for column in self.columns},
        )

    def average(self, arm: Arm) -> dict[str, Estimate]:
        """All counts together make one comparison, which is the more powerful for needing no choice."""
        several = [Cell("lems", count, arm) for count in ([arm.groups] if arm.groups else self.counts)]
        controls = [self._controls(cell) for cell in several]
        return {
            name: self._gain(several, [each[name] for each in controls], self.split, self._arms_tried(arm))
            for name in controls[0]
        }

    def correlations(self) -> dict[str, Estimate]:
        several = [Cell("lems", count) for count in self.counts]
        usable = [cell for cell in several if all(m.silhouette is not None for m in self.outcomes[cell])]
        if not usable:
            return {}
        silhouettes = np.array([[model.silhouette for model in self.outcomes[cell]] for cell in usable]).T
        found = {
            metric: correlation(
                silhouettes, np.stack([self.values(c, self.split, metric) for c in usable], 1)
            )
            for metric in self.outcomes[usable[0]][0].statistics[self.split]
        }
        return {metric: estimate for metric, estimate in found.items() if estimate}

    def _breakdown(self, models: list[Outcome], column: str) -> Breakdown:
        scores = (partial(corpus_scores, model.statistics[self.split]) for model in models)
        return Breakdown.mean([Breakdown.of(column, self.columns[column], score) for score in scores])

    def _values(self, cell: Cell, split: str, metric: str) -> np.ndarray:
        counts = np.stack(
            [by_unit(model.statistics[split][metric], self.units.get(split)) for model in self.outcomes[cell]]
        )
        return sentence_values(counts, METRICS[metric].score)  # (seeds, sentences)

    def _arms_tried(self, arm: Arm) -> int:
        """The main arm was not picked from among several, so adding arms leaves its intervals alone."""
        return len(self.arms) - 1 if arm.settings else 1

    def _controls(self, cell: Cell) -> dict[str, Cell]:
        controls = {"single": Cell("single", 1, cell.arm)}
        if cell.variant == "lems":
            baselines = {
                "mgmae": Cell("mgmae", cell.filters),
                "enc-dec": Cell("enc-dec", 1),
                "wide": Cell("wide", cell.filters),
            }
            controls["random"] = Cell("random", cell.filters, cell.arm)
            controls |= {"lems": Cell("lems", cell.filters)} if cell.arm.settings else baselines
        return {name: control for name, control in controls.items() if control in self.outcomes}

    def _gain(self, first: list[Cell], second: list[Cell], split: str, comparisons: int) -> Estimate:
        ours, theirs = (
            np.mean([self.values(c, split, self.metric) for c in side], 0) for side in (first, second)
        )
        return difference(ours, theirs, comparisons)

    def _specialisation(self, matrices: list[FilterMatrix], comparisons: int) -> Estimate | None:
        if not matrices or min(len(matrix.counts) for matrix in matrices) < 2:
            return None
        own, others = [], []
        for matrix in matrices:
            filters, sentences, _ = matrix.counts.shape
            # Turn 0 gives each sentence to its own filter, and each later turn passes it on to the next.
            turns = (matrix.routed + np.arange(filters)[:, None]) % filters
            values = sentence_values(matrix.counts[turns, np.arange(sentences)], METRICS[self.metric].score)
            own.append(values[0])
            others.append(values[1:].mean(axis=0))
        return difference(np.array(own), np.array(others), comparisons)

    def _matrix(self, matrix: FilterMatrix) -> list[list[float | None]]:
        clusters = [matrix.routed == cluster for cluster in range(len(matrix.counts))]
        return [
            [
                float(METRICS[self.metric].score(counts[rows].sum(axis=0))) if rows.any() else None
                for rows in clusters
            ]
            for counts in matrix.counts
        ]


def _sizes(matrix: FilterMatrix) -> list[int]:
    return np.bincount(matrix.routed, minlength=len(matrix.counts)).tolist()


def _stability(models: list[Outcome]) -> float | None:
    from sklearn.metrics import adjusted_rand_score

    return _mean([100 * adjusted_rand_score(a.labels, b.labels) for a, b in combinations(models, 2)])


def _mean(figures: Sequence[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return float(np.mean(known)) if known else None
