"""Systems' outputs on one test set, stored as a run of the kind `evaluation`, with their analysis."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from safetensors.numpy import save

from bitext import InputError
from bitext.outputs import SystemOutputs, read_outputs
from fitting import Monitor, Progress
from fitting.monitor import SILENT
from lems_analysis.analysis import Analysis
from lems_analysis.evaluation import Evaluation
from lems_analysis.judge import METRIC, Endpoint
from lems_analysis.ngram_vectors import ngram_vectors
from lems_analysis.outputs import assemble, scorer_for, statistics_of
from lems_analysis.regressions import Verdict, verdicts
from lems_analysis.scores import Outputs, Scorer
from lems_analysis.task import Task
from lems_analysis.user_vectors import checked_vectors
from lems_analysis.view import prepare
from lems_app.experiments.annotations import (
    JUDGE,
    MEANING,
    ROLES,
    Annotations,
    Encoding,
    ask_judge,
    judge_stage,
    judging,
)
from lems_app.experiments.explorable import Explorable
from lems_app.experiments.request import FlatRecord, InProcess, Runner, default_name, name_for
from lems_app.experiments.results import Scored, Spaces
from lems_app.experiments.runs import SCORING_REVISION, Run
from lems_app.store import Manifest, Store, stage_id
from lems_app.store.manifest import checked_name
from lems_core.geo import executor_for
from lems_core.sentence_encoder import EncoderVersion

KIND = "evaluation"
OF_RUN = "run "  # before the roles of the stages that a model brings
REVISION = 2  # raise it when the same outputs would get other scores or findings
_VECTORS_REVISION = 1


def inspect(
    sources: Sequence[str] | str | Path | SystemOutputs,
    systems: Mapping[str, Any] | None = None,
    references: Sequence[Any] = (),
    *,
    columns: Mapping[str, Any] | None = None,
    verbatim: bool = False,
    allow_shifted: bool = False,
    store: Store | None = None,
    runner: Runner | None = None,
    **options: Any,
) -> "Inspection":
    """Scores, analyses and stores systems' outputs, as `lems inspect` does.

    `sources`, and each system, reference and column, are lists. Or they are files and their columns, as
    `bitext.outputs.read_outputs` takes them, or `sources` is what that gave.
    `options` are those of `InspectionRequest.planned`, such as `encoder`, `judge`, `judge_model` and `name`.
    """
    store, runner = store or Store(), runner or InProcess()
    systems, columns = _by_name(systems, "systems"), _by_name(columns, "columns")
    reading: dict[str, Any] = {"systems": systems, "references": references, "columns": columns}
    reading |= {"verbatim": verbatim, "allow_shifted": allow_shifted}
    if isinstance(sources, str | Path) or (isinstance(sources, list) and not systems and _are_files(sources)):
        sources = read_outputs(sources, report=runner.say, **reading)
    elif not isinstance(sources, SystemOutputs):
        sources = SystemOutputs.of(sources, name=options.get("name") or "outputs", **reading)
        for note in sources.notes:
            runner.say(note)
    with store.in_use():
        request = InspectionRequest.of(store, sources, **options)
        if announcement := request.announcement(store):
            runner.say(announcement)
        found = Inspection(store, runner.carry_out(store, request))
    for annotations in found.annotations:
        for note in annotations.notes:
            runner.say(note)
    return found


def _by_name(parts: Any, what: str) -> dict[str, Any]:
    if parts is not None and not isinstance(parts, Mapping | pd.DataFrame):
        raise InputError(f'Give the {what} by name, as {{"name": values}} or as a DataFrame.')
    return {} if parts is None else dict(parts.items())


def _are_files(names: list[Any]) -> bool:
    # Path.is_file would raise an error for a long sentence.
    return bool(names) and all(os.path.isfile(str(name)) for name in names)  # noqa: PTH113


def open_evaluation(store: Store, manifest: Manifest) -> Explorable:
    if manifest.kind not in ("run", KIND):
        store.find(manifest.id, "run")  # says what it is instead
    return Inspection(store, manifest) if manifest.kind == KIND else Run(store, manifest)


def with_corrected_scores(store: Store, manifest: Manifest) -> Manifest:
    """The manifest of an earlier version may hold scores that are now known to be wrong."""
    if manifest.kind not in ("run", KIND) or manifest.details.get("scoring_revision") == SCORING_REVISION:
        return manifest
    if manifest.kind == KIND:
        return replace(manifest, details=manifest.details | Inspection(store, manifest).details)
    run = Run(store, manifest)
    return replace(manifest, details=manifest.details | {"metric": run.metric, "metrics": run.scores})


class Inspection(Explorable):
    """Stored outputs. Scores and findings of an earlier version are worked out again, in memory."""

    @cached_property
    def run(self) -> Run | None:
        """The trained run that made the outputs, if one did. It lives on here after it is deleted."""
        if not (record := self.manifest.details.get("run")):
            return None
        roles = [role for role in self.manifest.stages if role.startswith(OF_RUN)]
        stages = {role.removeprefix(OF_RUN): self.manifest.stages[role] for role in roles}
        return Run(self.store, Manifest(**record, stages=stages))

    @cached_property
    def evaluation(self) -> Evaluation[Run]:
        stage, run = self._scores_stage, self.run
        scored = Scored.load(self.store.path(stage)) if self.store.has(stage) else self._scored(SILENT)
        return assemble(
            self._data,
            self._scorer,
            {system: outputs.statistics for system, outputs in scored.splits.items()},
            self._record["routing"],
            id=self.manifest.id,
            name=self.name,
            signatures=scored.signatures,
            encoder_kinds=[kind for annotations in self.annotations for kind in annotations.kinds],
            spaces=Spaces(lambda: self.store.path(self.vectors_stage)),
            filters=run.filters if run else 0,
            added_groups=run.recipe.added_groups if run else (),
            run=run,
            training_sources=run.dataset.train.sources if run else (),
        )

    @cached_property
    def analysis(self) -> Analysis:
        if "vectors" not in self.manifest.stages or not self.store.has(self._analysis_stage):
            return Analysis(self.evaluation)
        answers = self.store.path(self._analysis_stage) / "analysis.json"
        return Analysis.from_json(self.evaluation, answers.read_bytes())

    @property
    def vectors_stage(self) -> str:
        """A check against a baseline makes none, so it is made here, when a map or a region needs it."""
        if "vectors" not in self.manifest.stages:
            stage = _vectors_stage(self._data.sources, None)
            self.store.build(stage, lambda out, work: _save_vectors(ngram_vectors(self._data.sources), out))
            self.manifest = self.store.attach(self.manifest.id, "vectors", stage)
        return self.manifest.stages["vectors"]

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        """By system, then by metric."""
        return {system: self.evaluation.scores(system) for system in self.evaluation.systems}

    def table(self) -> pd.DataFrame:
        main, ranked = self.analysis.metric(), self.analysis.ranked()
        # With no references and no given scores, the main metric is the only one.
        scores = [{main.key: self.evaluation.score(name, main)} | self.scores[name] for name in ranked]
        return pd.DataFrame(scores, index=ranked)

    def verdicts(self, baseline: str, measure: str | None = None) -> dict[str, Verdict]:
        """Whether each other system is worse than `baseline`, overall or in a slice."""
        return verdicts(Analysis(self.evaluation, regions=False), baseline, measure)

    @property
    def details(self) -> dict[str, Any]:
        """What its manifest holds, so that a list of runs opens no stage."""
        evaluation, best = self.evaluation, None
        metric = next(iter(evaluation.metrics.values()), None)
        if metric and (
            scores := {name: each[metric.key] for name, each in self.scores.items() if metric.key in each}
        ):
            system = max(scores, key=lambda name: metric.direction * scores[name])
            best = f"{metric.name} {metric.format(scores[system])} for {system}"
        return {
            "sentences": len(evaluation),
            "metric": metric.key if metric else evaluation.scorer.main,
            "signatures": evaluation.signatures,
            "systems": self.scores,
            "best": best,
            "scoring_revision": SCORING_REVISION,
        }

    def complete(self, monitor: Monitor, analyse: bool = True) -> Manifest:
        """The last steps of a request: score and analyse the outputs, and store the manifest."""
        stages = {"scores": self._scores_stage}
        self.store.build(self._scores_stage, lambda out, work: self._scored(monitor).save(out))

        def save_answers(out: Path, work: Path) -> None:
            prepare(self.analysis, monitor)
            (out / "analysis.json").write_text(self.analysis.to_json(), "ascii")

        if analyse:
            self.store.build(self._analysis_stage, save_answers)
            stages["analysis"] = self._analysis_stage
        manifest = self.manifest
        return self.store.save(
            replace(manifest, stages=manifest.stages | stages, details=manifest.details | self.details)
        )

    def _scored(self, monitor: Monitor) -> Scored:
        """Without the texts, which are in the stage `outputs`."""
        data, rows = self._data, np.arange(len(self._data))
        statistics = statistics_of(data, self._scorer, monitor)
        systems = {
            name: Outputs(rows=rows, texts=[], statistics=counts) for name, counts in statistics.items()
        }
        return Scored.of(systems, self._scorer, data.references)

    @cached_property
    def _scorer(self) -> Scorer:
        return self.run.scorer if self.run else scorer_for(self._data, executor_for(self._record["facts"]))

    @property
    def _scores_stage(self) -> str:
        metrics = [metric.key for metric in self._scorer.metrics]
        return stage_id("scores", outputs=self.manifest.stages["outputs"], metrics=metrics, revision=REVISION)

    @property
    def _analysis_stage(self) -> str:
        stages = {"scores": self._scores_stage, "vectors": self.vectors_stage} | self._annotation_stages
        return stage_id("analysis", **stages, revision=REVISION)

    @cached_property
    def _data(self) -> SystemOutputs:
        data = SystemOutputs.from_json(self._record)
        for annotations in self.annotations:
            data = annotations.added_to(data)
        return data

    @cached_property
    def annotations(self) -> list[Annotations]:
        """What an encoder and a judge marked, where they were asked."""
        return [Annotations.load(self.store.path(stage)) for stage in self._annotation_stages.values()]

    @property
    def _annotation_stages(self) -> dict[str, str]:
        return {role: self.manifest.stages[role] for role in ROLES if role in self.manifest.stages}

    @cached_property
    def _record(self) -> dict[str, Any]:
        return _load_outputs(self.store.path(self.manifest.stages["outputs"]))


@dataclass(frozen=True, kw_only=True)
class InspectionRequest(FlatRecord):
    """Other systems' outputs, which `of` has stored."""

    kind: ClassVar[str] = KIND
    dataset: str
    outputs: str
    vectors: str
    encoder: str | None = None
    encoder_revision: str = ""
    judge: str = ""  # its address
    judge_model: str = ""
    name: str | None = None
    analyse: bool = True  # or else only score, and leave the rest until it is asked for

    @classmethod
    def planned(
        cls,
        data: SystemOutputs,
        *,
        vectors: np.ndarray | None = None,
        encoder: str | None = None,
        judge: str | None = None,
        judge_model: str | None = None,
        facts: str | None = None,
        name: str | None = None,
        analyse: bool = True,
    ) -> Self:
        """Checks the inputs, and writes nothing."""
        endpoint = None if judge is None and judge_model is None else Endpoint.checked(judge, judge_model)
        if endpoint and METRIC in data.scores:
            raise InputError(f"There already are scores called {METRIC}. Give their column another name.")
        version = EncoderVersion.find(encoder) if encoder else None
        if vectors is None:
            stage = _vectors_stage(data.sources, version)
        else:
            given = checked_vectors(vectors, len(data))
            stage = stage_id("vectors", shape=given.shape, given=hashlib.sha256(given.data).hexdigest())
        return cls(
            dataset=data.name,
            outputs=stage_id("outputs", text=outputs_text(data, facts)),
            vectors=stage,
            encoder=version.name if version else None,
            encoder_revision=version.revision if version else "",
            judge=endpoint.url if endpoint else "",
            judge_model=endpoint.model if endpoint else "",
            name=name and checked_name(name),
            analyse=analyse,
        )

    @classmethod
    def of(cls, store: Store, data: SystemOutputs, **options: Any) -> Self:
        """As `planned`, with the inputs stored."""
        request, vectors = cls.planned(data, **options), options.get("vectors")
        if vectors is not None:
            store.build(
                request.vectors, lambda out, work: _save_vectors(checked_vectors(vectors, len(data)), out)
            )
        store.build(
            request.outputs, lambda out, work: save_outputs(outputs_text(data, options.get("facts")), out)
        )
        return request

    @property
    def id(self) -> str:
        return stage_id(KIND, outputs=self.outputs, vectors=self.vectors, name=self.name, **self._annotators)

    def title(self, store: Store) -> str:
        return self.name or f"Outputs on {self.dataset}"

    @property
    def device(self) -> str:
        # Queues of their own, or seconds of work would wait for hours of it.
        return "cpu (judge)" if self.judge else "cpu (encoder)" if self.encoder else "cpu (analysis)"

    def finished(self, store: Store) -> bool:
        endpoint, manifest = self._endpoint, store.get(self.id)
        if endpoint and manifest and manifest.stages.get(JUDGE) != judge_stage(self.outputs, endpoint):
            return False  # some requests went unanswered
        return is_whole(store, self.id, "analysis" if self.analyse else "scores")

    def announcement(self, store: Store) -> str | None:
        """What `run` will send to a judge, and where."""
        if not self._endpoint or store.has(judge_stage(self.outputs, self._endpoint)):
            return None
        return judging(store, *self._data_and_task(store), self._endpoint).announcement

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        stages, encoding = {"outputs": self.outputs}, None
        if self._endpoint:  # first, since a wrong address should not show only after the encoder's minutes
            work = judging(store, *self._data_and_task(store), self._endpoint)
            stages[JUDGE] = ask_judge(store, self.outputs, work, monitor)
        if self._encoder:
            data, task = self._data_and_task(store)
            encoding = Encoding(self._encoder, data, monitor)
            stages[MEANING] = encoding.meaning_stage(store, self.outputs, task)

        def encode(out: Path, work: Path) -> None:
            monitor.report(Progress(task="Making sentence vectors", done=0, total=1))
            sources = _load_outputs(store.path(self.outputs))["sources"]
            _save_vectors(encoding.source_vectors() if encoding else ngram_vectors(sources), out)

        if self.analyse or self.encoder or store.has(self.vectors):
            store.build(self.vectors, encode)
            stages["vectors"] = self.vectors
        name = name_for(store, self.id, self.name, default_name(self.dataset))
        details = {"dataset": self.dataset, "encoder": self.encoder} | self._annotators
        manifest = Manifest(id=self.id, kind=KIND, name=name, stages=stages, details=details)
        return Inspection(store, manifest).complete(monitor, self.analyse)

    @property
    def _encoder(self) -> EncoderVersion | None:
        if self.encoder and not self.encoder_revision:  # in a job that format 2 left unfinished
            return EncoderVersion.find(self.encoder)
        return EncoderVersion(self.encoder, self.encoder_revision) if self.encoder else None

    @property
    def _endpoint(self) -> Endpoint | None:
        return Endpoint(self.judge, self.judge_model) if self.judge else None

    @property
    def _annotators(self) -> dict[str, str]:
        """Only those that were asked for, so that other requests keep their ids."""
        names = ("encoder_revision", "judge", "judge_model")
        return {name: value for name in names if (value := getattr(self, name))}

    def _data_and_task(self, store: Store) -> tuple[SystemOutputs, Task]:
        record = _load_outputs(store.path(self.outputs))
        data = SystemOutputs.from_json(record)
        return data, scorer_for(data, executor_for(record["facts"])).task


def is_whole(store: Store, run_id: str, last: str) -> bool:
    """Whether an evaluation's stages are all there, up to the role `last`."""
    stages = manifest.stages if (manifest := store.get(run_id)) else {}
    return last in stages and all(store.has(stage) for role, stage in stages.items() if role != "projection")


def outputs_text(data: SystemOutputs, facts: str | None, routing: Mapping[str, list] | None = None) -> str:
    """Empty parts are left out, so that plain outputs keep the id that format 2 gave them."""
    optional = ["spans", "raw", "notes"]
    if all(isinstance(cells[0], str) for cells in data.columns.values()):
        optional.append("scores")
    record = {key: part for key, part in data.to_json().items() if part or key not in optional}
    return json.dumps(record | {"facts": facts, "routing": routing or {}})


def save_outputs(text: str, folder: Path) -> None:
    (folder / "outputs.json").write_text(text, "ascii")


def _load_outputs(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "outputs.json").read_bytes())


def _vectors_stage(sources: list[str], encoder: EncoderVersion | None) -> str:
    return stage_id(
        "vectors", sources=sources, encoder=encoder and asdict(encoder), revision=_VECTORS_REVISION
    )


def _save_vectors(vectors: np.ndarray, folder: Path) -> None:
    """Scaled to suit half precision."""
    scaled = vectors / max(float(np.abs(vectors).max()), 1e-30)
    (folder / "vectors.safetensors").write_bytes(save({"after": np.ascontiguousarray(scaled, np.float16)}))
