"""An Evaluation of systems that are known only by their outputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bitext.outputs import SystemOutputs
from fitting import Monitor, Progress
from lems_analysis.evaluation import USER_COLUMN, Outputs
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.ngram_vectors import ngram_vectors
from lems_analysis.scores import Scorer


@dataclass(frozen=True, kw_only=True)
class OutputsEvaluation:
    name: str
    metric: str
    signatures: dict[str, str]
    table: pd.DataFrame
    systems: dict[str, Outputs]
    spaces: dict[str, np.ndarray]
    clusters: int = 0
    executor: Executor = NO_EXECUTOR


def evaluation_of(
    data: SystemOutputs,
    vectors: np.ndarray | None = None,
    executor: Executor = NO_EXECUTOR,
    monitor: Monitor | None = None,
) -> OutputsEvaluation:
    """Scored as sacreBLEU's own command would. Without `vectors`, they come from character n-grams."""
    written = [text for texts in data.references or data.systems.values() for text in texts if text]
    scorer, systems = Scorer.verbatim(written or data.sources, executor), {}
    for done, (name, texts) in enumerate(data.systems.items()):
        if monitor:
            monitor.report(Progress(task="Scoring", done=done, total=len(data.systems)))
        statistics = scorer.statistics(texts, data.references) if data.references else {}
        systems[name] = Outputs(rows=np.arange(len(data)), texts=texts, statistics=statistics)
    return OutputsEvaluation(
        name=data.name,
        metric=scorer.main,
        signatures=scorer.signatures(data.references) if data.references else {},
        table=table_of(data),
        systems=systems,
        spaces={"after": ngram_vectors(data.sources) if vectors is None else vectors},
        executor=executor,
    )


def table_of(data: SystemOutputs) -> pd.DataFrame:
    first, *further = data.references or [[""] * len(data)]
    columns = data.columns | {f"reference {number}": texts for number, texts in enumerate(further, start=2)}
    ours = {"split": "test", "source": data.sources, "reference": first}
    return pd.DataFrame(ours | {USER_COLUMN + name: cells for name, cells in columns.items()})
