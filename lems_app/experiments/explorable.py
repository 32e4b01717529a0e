"""What a trained run and an inspection of outputs both offer: an analysis, tables, a map and a report."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bitext import InputError
from bitext.files import replacing
from lems_analysis.analysis import Analysis
from lems_analysis.evaluation import INPUT_ROW, Evaluation
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import Finding
from lems_app.experiments.summaries import group_verdict
from lems_app.store import Manifest, Store

if TYPE_CHECKING:
    import plotly.graph_objects as go


class Explorable(ABC):
    """Each part is read when it is first asked for. `system` is the best one, unless it is named."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store, self.manifest, self.name = store, manifest, manifest.name

    @cached_property
    @abstractmethod
    def evaluation(self) -> Evaluation: ...

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """Its scores."""

    @property
    def vectors_stage(self) -> str:
        return self.manifest.stages["vectors"]

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.evaluation)

    def view(
        self,
        system: str | None = None,
        against: "str | Explorable | None" = None,
        measure: str | None = None,
        split: str | None = None,
    ) -> SystemView:
        """`against` is another of its systems, or another run."""
        analysis = self.analysis.on(split)
        if not analysis.evaluation.tested.any():
            raise InputError(
                f"{self.name} has no dev or test split. Try it on one: lems evaluate RUN FILE --keep NAME."
            )
        if isinstance(against, Explorable):
            name = against.name if against.name not in analysis.evaluation.systems else against.manifest.id
            analysis, against = analysis.with_run(against.evaluation, name), name
        return SystemView.of(analysis, system, against, measure)

    def slices(self, system: str | None = None, **choices: Any) -> pd.DataFrame:
        """The weak slices. It takes the arguments of `view`."""
        view = self.view(system, **choices)
        columns = ["label", "query", "rows", "delta", "interval", "p_value", "inside", "outside", "reason"]
        return pd.DataFrame([*map(self.slice_record, view.findings.slices)], columns=columns)

    def errors(self, system: str | None = None, **choices: Any) -> pd.DataFrame:
        """Each error that was flagged or marked, with its sentence."""
        view = self.view(system, **choices)
        spans = [vars(span) for span in view.analysis.spans(view.system) if view.evaluation.tested[span.row]]
        frame = pd.DataFrame(spans, columns=["row", "category", "severity", "origin", "note"])
        frame = frame.join(view.sentences[["source", "reference", "output"]], on="row")
        return frame.assign(row=self.input_rows(frame["row"].tolist()))

    def plot(self, system: str | None = None, colour: str | None = None) -> "go.Figure":
        """The latent map: UMAP if the app has made it, and otherwise PCA. `colour` may be a column's name."""
        from lems_app.experiments.maps import best_projection
        from lems_app.figures.maps.latent_map import notebook_map

        view = SystemView.of(self.analysis, system)
        return notebook_map(view, best_projection(self.store, self.vectors_stage), colour)

    def report(self, file: str | Path, system: str | None = None, **choices: Any) -> None:
        """Write the Errors page as one HTML file. It takes the arguments of `view`."""
        from lems_app.figures.report import report

        file = Path(file)
        if file.suffix.lower() not in (".html", ".htm") and file.is_file():
            raise InputError(f"{file} exists, and is not a web page. Give a name that ends in .html.")
        page = report(self.view(system, **choices).against_best, group_verdict(self.manifest))
        with replacing(file) as draft:
            draft.write_text(page, "utf-8")

    def slice_record(self, found: Finding) -> dict[str, Any]:
        return {
            "label": found.label,
            "query": found.query,
            "rows": self.input_rows(found.rows),
            "delta": found.delta.value,
            "interval": found.delta.interval,
            "p_value": found.p_value,
            "inside": found.inside.value,
            "outside": found.outside,
            "reason": found.reason,
        }

    def input_rows(self, rows: list[int]) -> list[int]:
        """As lines of what was read, some of which may have been skipped."""
        lines = self.evaluation.table.get(INPUT_ROW)
        return rows if lines is None else [*map(int, lines.iloc[rows])]

    def __repr__(self) -> str:
        return f"{self.name}\n{self.table().round(2).to_string()}"

    def _repr_html_(self) -> str:
        from lems_app.figures.report import notebook_card

        view = self.view().against_best if self.evaluation.tested.any() else None
        return notebook_card(self.name, self.table(), view)
