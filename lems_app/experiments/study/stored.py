"""A finished study, which opens without its weights."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from bitext import Dataset, InputError
from bitext.splits import sample_rows
from lems_analysis.vectors import silhouette
from lems_app.experiments.results import Clustering, Spaces
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study import tables
from lems_app.experiments.study.report import Report
from lems_app.experiments.study.verdict import Verdict, verdict
from lems_app.store import Manifest, Store
from lems_core.config import MAX_FILTERS
from lems_core.partition import fit_partition
from lems_core.tuning.history import TuningHistory

if TYPE_CHECKING:
    import plotly.graph_objects as go

PREVIEW_SAMPLE = 2_000
WIDE_PREVIEW_SAMPLE = 800  # a mixture that sees every dimension is slower to fit
READ_BY_PAGE = ("data", "report", "vectors", "projection")


@dataclass(frozen=True, kw_only=True)
class Clusters:
    """The first seed's clusters at one count."""

    labels: np.ndarray  # of train, dev, then test
    silhouette: float | None


class Study:
    def __init__(self, store: Store, manifest: Manifest, by: str | None = None) -> None:
        self.store, self.manifest, self.by = store, manifest, by
        self.report = load_report(store.path(manifest.stages["report"]))
        self._recipe = Recipe.from_json(manifest.details["request"]["recipe"])
        self._clusters: dict[int, Clusters] = {}

    @property
    def verdict(self) -> Verdict:
        return verdict(self.report)

    def table(self, by: str | None = None, measure: str | None = None) -> pd.DataFrame:
        """Every figure of every model; or with `by`, its score by one metric on each value of that column."""
        if not (by := by or self.by):
            return pd.DataFrame(tables.full(self.report))
        breakdowns = self.report.rows[0].breakdowns
        if by not in breakdowns:
            raise InputError(
                f"The study has no scores by {by!r}. Choose from: {', '.join(breakdowns) or 'none'}."
            )
        if (measure := measure or self.report.metric) not in (known := breakdowns[by].macro):
            raise InputError(f"The study has no metric {measure!r}. Choose from: {', '.join(known)}.")
        return tables.by_column(self.report, by, measure)

    def plot(self) -> "go.Figure":
        """Score and silhouette at each filter count."""
        from lems_app.figures.study.counts import scores_figure

        variants = [*dict.fromkeys(row.variant for row in self.report.rows)]
        return scores_figure(self.report, variants, self.report.split, [self.report.metric])

    def __repr__(self) -> str:
        return f"{self.manifest.name}: {self.verdict}"

    def _repr_html_(self) -> str:
        from lems_app.figures.report import notebook_card

        lines = [str(self.verdict), tables.caption(self.report)]
        return notebook_card(self.manifest.name, tables.summary(self.report), lines=lines)

    @cached_property
    def dataset(self) -> Dataset:
        return self.store.dataset(self.manifest.stages["data"])

    @cached_property
    def sources(self) -> list[str]:
        """In the order of the vectors and the clusters' labels."""
        return [source for corpus in self.dataset.splits.values() for source in corpus.sources]

    @cached_property
    def most_filters(self) -> int:
        return min(MAX_FILTERS, len(set(self.dataset.train.sources)))

    @property
    def without_weights(self) -> Manifest:
        """A manifest of only what its page reads, for `Store.copy_from`."""
        stages = self.manifest.stages
        return replace(self.manifest, stages={role: stages[role] for role in READ_BY_PAGE if role in stages})

    def recipe(self, count: int) -> Recipe:
        """Of `lems` with the first seed."""
        return self._recipe.varied(variant="lems", filters=count)

    @cached_property
    def tuning_histories(self) -> dict[str, TuningHistory]:
        """The first seed's, for each row of `lems` that tunes T."""
        folder = self.store.path(self.manifest.stages["report"]) / "tuning"
        return {
            f"{row.variant}, k={row.filters}": history
            for index, row in enumerate(self.report.rows)
            if (history := TuningHistory.load(folder / str(index)))
        }

    def clusters(self, count: int) -> Clusters:
        """For a count that the study did not train, a preview: the same mixture, fitted to a sample."""
        if count not in self._clusters:
            self._clusters[count] = self._trained(count) or self._preview(count)
        return self._clusters[count]

    def _trained(self, count: int) -> Clusters | None:
        for row in self.report.rows_of("lems"):
            if row.filters == count:
                labels = load_file(self.store.path(self.manifest.stages["report"]) / "clusters.safetensors")
                return Clusters(labels=labels[str(count)], silhouette=row.by_seed["silhouette"][0])
        return None

    def _preview(self, count: int) -> Clusters:
        config = self.recipe(count).config
        limit = PREVIEW_SAMPLE if config.mixture_dimensions else WIDE_PREVIEW_SAMPLE
        rows = sample_rows(self.report.sentences["train"], limit)
        router = fit_partition(self._latent[rows], config).router
        labels = router.log_probabilities(self._latent, np.arange(len(self._latent))).argmax(axis=1)
        return Clusters(labels=labels, silhouette=silhouette(self._latent[rows], labels[rows]))

    @cached_property
    def _latent(self) -> np.ndarray:
        return Spaces(self.store.path(self.manifest.stages["vectors"]))["after"]


def save_findings(
    report: Report, clusterings: dict[int, Clustering], histories: dict[int, TuningHistory], folder: Path
) -> None:
    """`clusterings` are by count, and `histories` by the number of their row."""
    for index, history in histories.items():
        (subfolder := folder / "tuning" / str(index)).mkdir(parents=True)
        history.save(subfolder)
    (folder / "report.json").write_text(json.dumps(report.to_json(), allow_nan=False), encoding="utf-8")
    labels = {str(count): clustering.labels for count, clustering in clusterings.items()}
    (folder / "clusters.safetensors").write_bytes(save(labels))


def load_report(stage: Path) -> Report:
    return Report.from_json(json.loads((stage / "report.json").read_bytes()))
