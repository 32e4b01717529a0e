"""The Evaluation of systems that are known only by their outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bitext import Corpus, InputError
from bitext.outputs import SystemOutputs
from bitext.outputs.system_outputs import missing_reference_notes
from fitting import Monitor, Progress
from fitting.monitor import SILENT
from lems_analysis.evaluation import Evaluation, table_of
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.metrics import References, Texts
from lems_analysis.ngram_vectors import ngram_vectors
from lems_analysis.scores import Outputs, Scorer, Statistics
from lems_analysis.user_vectors import checked_vectors


def evaluation_of(data: SystemOutputs, vectors: np.ndarray | None = None) -> Evaluation:
    """In memory. Without `vectors`, they come from character n-grams."""
    scorer = scorer_for(data)
    vectors = ngram_vectors(data.sources) if vectors is None else checked_vectors(vectors, len(data))
    signatures = scorer.signatures(data.references)
    return assemble(
        data,
        scorer,
        statistics_of(data, scorer),
        name=data.name,
        signatures=signatures,
        spaces={"after": vectors},
    )


def scorer_for(data: SystemOutputs, executor: Executor = NO_EXECUTOR) -> Scorer:
    """The references tell how targets are written. Without any, the outputs of a usual length do."""
    # By length, so that neither the order of the systems nor one that is cut short decides.
    outputs = sorted(data.systems.values(), key=lambda texts: sum(map(len, texts)))
    sides: References = [*data.references, *outputs[len(outputs) // 2 :], data.sources]
    for side in sides:
        if pairs := [(source, text) for source, text in zip(data.sources, side, strict=True) if text]:
            return Scorer.for_files(Corpus.of(pairs), executor)
    raise InputError(f"{data.name} holds no text. Give sources, and the outputs of a system.")


def statistics_of(data: SystemOutputs, scorer: Scorer, monitor: Monitor = SILENT) -> dict[str, Statistics]:
    """By system."""
    statistics = {}
    for done, (system, outputs) in enumerate(data.systems.items()):
        monitor.report(Progress(task="Scoring", done=done, total=len(data.systems)))
        statistics[system] = scorer.statistics(Texts(data.sources, outputs, data.references))
    return statistics


def assemble(
    data: SystemOutputs,
    scorer: Scorer,
    statistics: Mapping[str, Statistics],
    routing: Mapping[str, list] | None = None,
    **fields: Any,
) -> Evaluation:
    """`routing` has each sentence's `filter` and `confidence`. `fields` are the rest of the Evaluation's."""
    # Outputs that were read from files have this note already. A run's, and format 2's, do not.
    notes = [*dict.fromkeys([*data.notes, *missing_reference_notes(data.references)])]
    return Evaluation(
        table=table_of(data.sources, data.references, data.columns).assign(**routing or {}),
        systems={
            system: Outputs(rows=np.arange(len(data)), texts=texts, statistics=statistics[system])
            for system, texts in data.systems.items()
        },
        scorer=scorer,
        ratings=data.scores,
        spans=data.spans,
        raw=data.raw,
        notes=notes,
        **fields,
    )
