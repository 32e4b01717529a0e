"""A trained run on a new test set, kept as an inspection of its outputs."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from bitext import Corpus, Dataset
from bitext.outputs import SystemOutputs, typed_columns
from bitext.readers import Reading
from fitting import Monitor, Progress
from lems_analysis.evaluation import INPUT_ROW
from lems_analysis.words import WordIndex
from lems_app.experiments.inspection import KIND, OF_RUN, Inspection, is_whole, outputs_text, save_outputs
from lems_app.experiments.request import FlatRecord
from lems_app.experiments.results import save_vectors
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store, dataset_stage, stage_id
from lems_app.store.manifest import checked_name

REVISION = 1  # raise it when the same run would get other outputs or vectors
_DECODED_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest(FlatRecord):
    """A trained run on the test split of a stored data set."""

    kind: ClassVar[str] = KIND
    trained: str  # the run's id
    data: str
    name: str
    device: str

    @classmethod
    def planned(cls, run: Manifest, pairs: Corpus, dataset: str, name: str, device: str) -> Self:
        """Writes nothing."""
        from fitting.devices import pick_device

        data = dataset_stage(Dataset(name=dataset, train=Corpus(), test=pairs))
        return cls(trained=run.id, data=data, name=checked_name(name), device=str(pick_device(device)))

    @classmethod
    def of(cls, store: Store, run: Manifest, pairs: Corpus, dataset: str, name: str, device: str) -> Self:
        """As `planned`, with the pairs stored."""
        request = cls.planned(run, pairs, dataset, name, device)
        store.put_dataset(Dataset(name=dataset, train=Corpus(), test=pairs))
        return request

    @property
    def id(self) -> str:
        return stage_id(KIND, run=self.trained, data=self.data, name=self.name)

    def title(self, store: Store) -> str:
        return self.name

    def finished(self, store: Store) -> bool:
        return is_whole(store, self.id, "analysis")

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        run, dataset = Run(store, store.find(self.trained, "run"), self.device), store.dataset(self.data)
        outputs = stage_id("outputs", run=self.trained, system=run.name, data=self.data, revision=REVISION)
        stages = {"outputs": outputs, "vectors": stage_id("vectors", of=outputs)}

        def encode(out: Path, work: Path) -> None:
            backbone = run.model.fitted.backbone
            save_vectors([backbone.encode([*map(backbone.respell, dataset.test.sources)])[:2]], out)

        store.build(outputs, lambda out, work: _decode(run, dataset, out, monitor))
        store.build(stages["vectors"], encode)
        stages |= {
            OF_RUN + role: stage for role, stage in run.manifest.stages.items() if role != "projection"
        }
        behind = {key: value for key, value in asdict(run.manifest).items() if key != "stages"}
        details = {"dataset": dataset.name, "run": behind}
        manifest = Manifest(id=self.id, kind=KIND, name=self.name, stages=stages, details=details)
        return Inspection(store, manifest).complete(monitor)


def numbered_pairs(reading: Reading) -> Corpus:
    """Where lines were skipped, a column has each pair's row in what was read."""
    pairs = reading.corpus
    if reading.rows == [*range(len(pairs))]:
        return pairs
    return replace(pairs, columns=pairs.columns | {INPUT_ROW: [*map(str, reading.rows)]})


def _decode(run: Run, dataset: Dataset, out: Path, monitor: Monitor) -> None:
    fitted, pairs, found = run.model.fitted, dataset.test, []
    fitted.require_lengths(pairs)
    for start in range(0, len(pairs), _DECODED_AT_ONCE):
        monitor.report(Progress(task="Decoding", done=start, total=len(pairs)))
        some = pairs.take(range(len(pairs))[start : start + _DECODED_AT_ONCE])
        found += fitted.predictions(some.sources, columns=some.columns)
    # The training sentences are not in the table, so what is new to the model has to be a column.
    known = WordIndex(pd.Series(run.dataset.train.sources, dtype="str")).words
    words = WordIndex(pd.Series([*map(fitted.backbone.respell, pairs.sources)], dtype="str"))
    unseen = np.where(words.presence @ ~words.words.isin(known), "yes", "no").tolist()
    own = pairs.user_columns
    own.setdefault("unseen_word", unseen)
    columns, scores = typed_columns(own, [run.name])
    data = SystemOutputs(
        name=dataset.name,
        sources=pairs.sources,
        references=fitted.scorer.references(pairs),
        systems={run.name: fitted.backbone.as_scored([each.output for each in found], fitted.scorer)},
        columns=columns,
        scores=scores,
    )
    routing: dict[str, list[Any]] = {
        "filter": [each.filter for each in found],
        "confidence": [each.probabilities[each.filter] for each in found],
    }
    save_outputs(outputs_text(data, run.dataset.facts, routing), out)
