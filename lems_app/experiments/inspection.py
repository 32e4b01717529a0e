"""Systems' outputs on one test set, stored as a run of the kind `evaluation`, with their analysis."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from safetensors.numpy import save

from bitext import Corpus, Dataset, InputError
from bitext.corpus import FURTHER_REFERENCE
from bitext.outputs import SystemOutputs
from fitting import Monitor, Progress
from fitting.monitor import SILENT
from fitting.records import load_record, save_record
from lems_analysis.analysis import Analysis
from lems_analysis.evaluation import Outputs
from lems_analysis.executor import Executor
from lems_analysis.ngram_vectors import ngram_vectors
from lems_analysis.outputs import Scores, checked_vectors, scores_of, table_of
from lems_analysis.scores import corpus_scores
from lems_analysis.words import WordIndex
from lems_app.experiments.request import FlatRecord, default_name, name_for
from lems_app.experiments.results import Spaces, save_vectors
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store, stage_id
from lems_app.store.manifest import checked_name
from lems_core.geo import executor_for

if TYPE_CHECKING:
    from lems_core import LEMS

__all__ = ["Inspection", "inspect"]

KIND = "evaluation"
REVISION = 1  # raise it when the same outputs would get other scores, vectors or findings
_OF_RUN = "run "  # before the roles of the stages that a model brings
_DECODED_AT_ONCE = 500


def inspect(
    sources: Sequence[str] | SystemOutputs,
    systems: Mapping[str, Sequence[str]] | None = None,
    references: Sequence[Sequence[str]] = (),
    *,
    columns: Mapping[str, Sequence[object]] | None = None,
    vectors: np.ndarray | None = None,
    encoder: str | None = None,
    name: str | None = None,
    store: Store | None = None,
) -> "Inspection":
    """Scores, analyses and stores systems' outputs: lists, or what `bitext.outputs.read_outputs` gave."""
    if not isinstance(sources, SystemOutputs):
        sources = SystemOutputs(
            name=name or "outputs",
            sources=_listed(sources),
            references=[_listed(texts) for texts in references],
            systems={system: _listed(texts) for system, texts in (systems or {}).items()},
            columns={title: list(map(str, cells)) for title, cells in (columns or {}).items()},
        )
    store = store or Store()
    with store.in_use():
        request = InspectionRequest.of(store, sources, vectors=vectors, encoder=encoder, name=name)
        return Inspection(store, request.run(store, SILENT))


def open_evaluation(store: Store, manifest: Manifest) -> "Run | Inspection":
    if manifest.kind not in ("run", KIND):
        store.find(manifest.id, "run")  # says what it is instead
    return Inspection(store, manifest) if manifest.kind == KIND else Run(store, manifest)


def analysis_of(evaluation: "Run | Inspection") -> Analysis:
    return evaluation.analysis if isinstance(evaluation, Inspection) else Analysis(evaluation)


class Inspection:
    """A stored evaluation. Each part is read when it is first asked for."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store, self.manifest, self.name = store, manifest, manifest.name
        self.metric: str = manifest.details["metric"]
        self.signatures: dict[str, str] = manifest.details["signatures"]
        self.scores: dict[str, dict[str, float]] = manifest.details["systems"]  # by system, then by metric
        self.clusters = self.run.clusters if self.run else 0

    @cached_property
    def run(self) -> Run | None:
        """The trained run that made the outputs, if one did. It lives on here after it is deleted."""
        if not (record := self.manifest.details.get("run")):
            return None
        roles = [role for role in self.manifest.stages if role.startswith(_OF_RUN)]
        stages = {role.removeprefix(_OF_RUN): self.manifest.stages[role] for role in roles}
        return Run(self.store, Manifest(**record, stages=stages))

    @property
    def model(self) -> "LEMS | None":
        return self.run.model if self.run else None

    @cached_property
    def analysis(self) -> Analysis:
        if "analysis" not in self.manifest.stages:
            return Analysis(self)
        return Analysis.from_json(self, (self._folder("analysis") / "analysis.json").read_bytes())

    @cached_property
    def executor(self) -> Executor:
        return executor_for(self._record["facts"])

    @cached_property
    def table(self) -> pd.DataFrame:
        parts = (self._record[part] for part in ("sources", "references", "columns"))
        return table_of(*parts).assign(**self._record["routing"])

    @cached_property
    def systems(self) -> dict[str, Outputs]:
        statistics, rows = _load_scores(self._folder("scores")).statistics, np.arange(len(self.table))
        return {
            name: Outputs(rows=rows, texts=texts, statistics=statistics[name])
            for name, texts in self._record["systems"].items()
        }

    @property
    def spaces(self) -> Spaces:
        return Spaces(self._folder("vectors"))

    @cached_property
    def _record(self) -> dict[str, Any]:
        return _load_outputs(self._folder("outputs"))

    def _folder(self, role: str) -> Path:
        return self.store.path(self.manifest.stages[role])


@dataclass(frozen=True, kw_only=True)
class InspectionRequest(FlatRecord):
    """Other systems' outputs, which `of` has stored."""

    kind: ClassVar[str] = KIND
    dataset: str
    outputs: str
    vectors: str
    encoder: str | None = None
    name: str | None = None

    @classmethod
    def planned(
        cls,
        data: SystemOutputs,
        *,
        vectors: np.ndarray | None = None,
        encoder: str | None = None,
        facts: str | None = None,
        name: str | None = None,
    ) -> Self:
        """Checks the inputs, and writes nothing."""
        if vectors is None:
            stage = stage_id(
                "vectors", sources=data.sources, encoder=encoder and _version(encoder), revision=REVISION
            )
        elif encoder:
            raise InputError("Give your own vectors or an encoder, not both.")
        else:
            given = checked_vectors(vectors, len(data))
            stage = stage_id("vectors", shape=given.shape, given=hashlib.sha256(given.data).hexdigest())
        outputs = stage_id("outputs", text=_outputs_text(data, facts))
        return cls(
            dataset=data.name,
            outputs=outputs,
            vectors=stage,
            encoder=encoder,
            name=name and checked_name(name),
        )

    @classmethod
    def of(cls, store: Store, data: SystemOutputs, **options: Any) -> Self:
        """As `planned`, with the inputs stored."""
        request, vectors = cls.planned(data, **options), options.get("vectors")
        if vectors is not None:
            store.build(
                request.vectors, lambda out, work: _save_vectors(checked_vectors(vectors, len(data)), out)
            )
        text = _outputs_text(data, options.get("facts"))
        store.build(request.outputs, lambda out, work: (out / "outputs.json").write_text(text, "ascii"))
        return request

    @property
    def id(self) -> str:
        return stage_id(KIND, outputs=self.outputs, vectors=self.vectors, name=self.name)

    def title(self, store: Store) -> str:
        return self.name or f"Outputs on {self.dataset}"

    @property
    def device(self) -> str:
        return "cpu (analysis)"  # a queue of its own, or seconds of work would wait for a training

    def finished(self, store: Store) -> bool:
        return _is_whole(store, self.id)

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        record = _load_outputs(store.path(self.outputs))
        data = SystemOutputs(**{part: record[part] for part in SystemOutputs.__dataclass_fields__})

        def encode(out: Path, work: Path) -> None:
            monitor.report(Progress(task="Making sentence vectors", done=0, total=1))
            if self.encoder:
                from lems_core.sentence_encoder import sentence_vectors

                _save_vectors(sentence_vectors(self.encoder, data.sources, monitor), out)
            else:
                _save_vectors(ngram_vectors(data.sources), out)

        def score(out: Path, work: Path) -> None:
            _save_scores(scores_of(data, executor_for(record["facts"]), monitor), out)

        scores = stage_id("scores", outputs=self.outputs, revision=REVISION)
        store.build(self.vectors, encode)
        store.build(scores, score)
        stages = {"outputs": self.outputs, "vectors": self.vectors, "scores": scores}
        details = {"dataset": self.dataset, "sentences": len(data), "encoder": self.encoder}
        name = name_for(store, self.id, self.name, default_name(self.dataset))
        return _analysed(store, self.id, name, stages, details, monitor)


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest(FlatRecord):
    """A trained run on the test split of a stored data set."""

    kind: ClassVar[str] = KIND
    trained: str  # the run's id
    data: str
    name: str
    device: str

    @classmethod
    def of(cls, store: Store, run: Manifest, pairs: Corpus, dataset: str, name: str, device: str) -> Self:
        from fitting.devices import pick_device

        name, data = checked_name(name), store.put_dataset(Dataset(name=dataset, train=Corpus(), test=pairs))
        return cls(trained=run.id, data=data, name=name, device=str(pick_device(device)))

    @property
    def id(self) -> str:
        return stage_id(KIND, run=self.trained, data=self.data, name=self.name)

    def title(self, store: Store) -> str:
        return self.name

    def finished(self, store: Store) -> bool:
        return _is_whole(store, self.id)

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        run, dataset = Run(store, store.find(self.trained, "run"), self.device), store.dataset(self.data)
        pairs = dataset.test
        outputs = stage_id("outputs", run=self.trained, system=run.name, data=self.data, revision=REVISION)
        stages = {"outputs": outputs} | {role: stage_id(role, of=outputs) for role in ("vectors", "scores")}

        def encode(out: Path, work: Path) -> None:
            backbone = run.model.fitted.backbone
            before, after, _ = backbone.encode([*map(backbone.respell, pairs.sources)])
            save_vectors([(before.astype(np.float16), after.astype(np.float16))], out)

        def score(out: Path, work: Path) -> None:
            scorer, [texts] = run.model.fitted.scorer, _load_outputs(store.path(outputs))["systems"].values()
            references = scorer.references(pairs)
            statistics = {run.name: scorer.statistics(texts, references)}
            _save_scores(Scores(scorer.main, scorer.signatures(references), statistics), out)

        store.build(outputs, lambda out, work: _decode(run, dataset, out, monitor))
        store.build(stages["vectors"], encode)
        store.build(stages["scores"], score)
        stages |= {
            _OF_RUN + role: stage for role, stage in run.manifest.stages.items() if role != "projection"
        }
        behind = {key: value for key, value in asdict(run.manifest).items() if key != "stages"}
        details = {"dataset": dataset.name, "sentences": len(pairs), "run": behind}
        return _analysed(store, self.id, self.name, stages, details, monitor)


def _version(encoder: str) -> str:
    from lems_core.sentence_encoder import encoder_version

    return encoder_version(encoder)


def _decode(run: Run, dataset: Dataset, out: Path, monitor: Monitor) -> None:
    fitted, pairs, found = run.model.fitted, dataset.test, []
    for start in range(0, len(pairs), _DECODED_AT_ONCE):
        monitor.report(Progress(task="Decoding", done=start, total=len(pairs)))
        some = pairs.take(range(len(pairs))[start : start + _DECODED_AT_ONCE])
        found += fitted.predictions(some.sources, columns=some.columns)
    # The training sentences are not in the table, so what is new to the model has to be a column.
    known = WordIndex(pd.Series(run.dataset.train.sources, dtype="str")).words
    words = WordIndex(pd.Series([*map(fitted.backbone.respell, pairs.sources)], dtype="str"))
    unseen = np.where(words.presence @ ~words.words.isin(known), "yes", "no").tolist()
    columns = {name: cells for name, cells in pairs.columns.items() if not FURTHER_REFERENCE.fullmatch(name)}
    data = SystemOutputs(
        name=dataset.name,
        sources=pairs.sources,
        references=[[text or "" for text in texts] for texts in fitted.scorer.references(pairs)],
        systems={run.name: fitted.backbone.as_scored([each.output for each in found], fitted.scorer)},
        columns=columns if "unseen_word" in columns else columns | {"unseen_word": unseen},
    )
    routing: dict[str, list[Any]] = {
        "filter": [each.filter for each in found],
        "confidence": [each.probabilities[each.filter] for each in found],
    }
    (out / "outputs.json").write_text(_outputs_text(data, run.dataset.facts, routing), "ascii")


def _analysed(
    store: Store, run_id: str, name: str, stages: dict[str, str], details: dict[str, Any], monitor: Monitor
) -> Manifest:
    """The last steps of both requests."""
    scores = _load_scores(store.path(stages["scores"]))
    systems = {system: corpus_scores(counts) for system, counts in scores.statistics.items()}
    details = details | {"metric": scores.metric, "signatures": scores.signatures, "systems": systems}

    def manifest(stages: dict[str, str]) -> Manifest:
        return Manifest(id=run_id, kind=KIND, name=name, stages=stages, details=details)

    def analyse(out: Path, work: Path) -> None:
        analysis = Inspection(store, manifest(stages)).analysis
        analysis.prepare(monitor)
        (out / "analysis.json").write_text(analysis.to_json(), "ascii")

    stage = stage_id("analysis", scores=stages["scores"], vectors=stages["vectors"], revision=REVISION)
    store.build(stage, analyse)
    return store.save(manifest(stages | {"analysis": stage}))


def _is_whole(store: Store, run_id: str) -> bool:
    manifest = store.get(run_id)
    return bool(
        manifest and all(store.has(stage) for role, stage in manifest.stages.items() if role != "projection")
    )


def _listed(texts: Sequence[str]) -> Any:
    """One string stays as it is, for SystemOutputs to refuse."""
    return texts if isinstance(texts, str) else list(texts)


def _outputs_text(data: SystemOutputs, facts: str | None, routing: Mapping[str, list] | None = None) -> str:
    return json.dumps(vars(data) | {"facts": facts, "routing": routing or {}})


def _load_outputs(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "outputs.json").read_bytes())


def _save_vectors(vectors: np.ndarray, folder: Path) -> None:
    """Scaled to suit half precision."""
    scaled = vectors / max(float(np.abs(vectors).max()), 1e-30)
    (folder / "vectors.safetensors").write_bytes(save({"after": np.ascontiguousarray(scaled, np.float16)}))


def _save_scores(scores: Scores, folder: Path) -> None:
    save_record(scores, folder / "scores.safetensors", {"Scores": Scores})


def _load_scores(folder: Path) -> Scores:
    return load_record(folder / "scores.safetensors", {"Scores": Scores})
