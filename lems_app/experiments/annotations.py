"""The stages in which an encoder or a judge marks errors in stored outputs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bitext.outputs import Ratings, Span, SystemOutputs
from fitting import Monitor
from lems_analysis.judge import METRIC, Endpoint, Judging
from lems_analysis.meaning import Encoded, find_meaning_errors, meaning_kinds
from lems_analysis.task import Task
from lems_app.store import Store, stage_id
from lems_core.sentence_encoder import EncoderVersion, SentenceEncoder

ROLES = MEANING, JUDGE = "meaning", "judge"
# Raise one when the same outputs would be marked otherwise.
_MEANING_REVISION, _JUDGE_REVISION = 1, 1


@dataclass(frozen=True, kw_only=True)
class Annotations:
    spans: dict[str, list[Span]]  # by system
    scores: dict[str, Ratings] = field(default_factory=dict)  # by metric
    kinds: list[str] = field(default_factory=list)  # of error that were looked for
    notes: list[str]

    def save(self, folder: Path) -> None:
        (folder / "annotations.json").write_text(json.dumps(asdict(self)), "ascii")

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = json.loads((folder / "annotations.json").read_bytes())
        spans = {system: [Span(**span) for span in found] for system, found in record["spans"].items()}
        scores = {metric: Ratings(**ratings) for metric, ratings in record["scores"].items()}
        return cls(spans=spans, scores=scores, kinds=record["kinds"], notes=record["notes"])

    def added_to(self, data: SystemOutputs) -> SystemOutputs:
        spans = {name: data.spans.get(name, []) + self.spans.get(name, []) for name in data.systems}
        return replace(data, spans=spans, scores=data.scores | self.scores, notes=data.notes + self.notes)


class Encoding:
    """The work of an encoder on one test set. It is opened only if a stage is missing."""

    def __init__(self, version: EncoderVersion, data: SystemOutputs, monitor: Monitor) -> None:
        self._version, self._data, self._monitor = version, data, monitor
        self._sources, self._source_vectors = set(data.sources), dict[str, np.ndarray]()

    def meaning_stage(self, store: Store, outputs: str, task: Task) -> str:
        def mark(out: Path, work: Path) -> None:
            found = find_meaning_errors(self._data, task, self._encode, self._monitor)
            kinds = [] if found.note else meaning_kinds(task)
            note = found.note or f"Errors of meaning were flagged by the encoder {self._version.title}."
            Annotations(spans=found.spans, kinds=kinds, notes=[note]).save(out)

        stage = stage_id(MEANING, outputs=outputs, encoder=asdict(self._version), revision=_MEANING_REVISION)
        store.build(stage, mark)
        return stage

    def source_vectors(self) -> np.ndarray:
        """Those that the search for errors has worked out are not worked out again."""
        known = self._source_vectors
        if missing := sorted(self._sources - known.keys()):
            known.update(zip(missing, self._encoder.vectors(missing, self._monitor), strict=True))
        return np.stack([known[text] for text in self._data.sources])

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        found = self._encoder.encode(texts)
        for text, encoded in zip(texts, found, strict=True):
            if text in self._sources:
                self._source_vectors.setdefault(text, encoded.vector)
        return found

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self._version, self._monitor)


def judging(store: Store, data: SystemOutputs, task: Task, endpoint: Endpoint) -> Judging:
    """Its answers lie beside unfinished stages, so they serve later runs until `lems runs clean`."""
    return Judging(data, task, endpoint, store.root / "work" / "judge-answers")


def judge_stage(outputs: str, endpoint: Endpoint) -> str:
    """Its id once every request has been answered."""
    return stage_id(JUDGE, outputs=outputs, endpoint=asdict(endpoint), revision=_JUDGE_REVISION)


def ask_judge(store: Store, outputs: str, judging: Judging, monitor: Monitor) -> str:
    """The stage. One with unanswered requests gets another id, so that asking again fills its gaps."""
    stage = judge_stage(outputs, judging.endpoint)
    with store.lock(f"asking-{stage}"):  # or two runs of the same outputs would both pay
        if not store.has(stage):
            found = judging.run(monitor)
            about = (
                f"The metric {METRIC} is the MQM score of the errors that {judging.endpoint.model} marked. "
                "How well that model agrees with people has not been measured."
            )
            notes = [about, found.gaps_note] if found.gaps_note else [about]
            scores = {METRIC: found.ratings} if found.ratings.values else {}
            annotations = Annotations(spans=found.spans, scores=scores, notes=notes)
            if found.unanswered:
                stage = stage_id(JUDGE, part_of=stage, scores=found.ratings.values)
            store.build(stage, lambda out, work: annotations.save(out))
    return stage
