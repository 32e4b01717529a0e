"""What every page that explores is given: sentences, their vectors, and what systems made of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from lems_analysis.executor import Executor
from lems_analysis.scores import Statistics, score

if TYPE_CHECKING:
    import pandas as pd

USER_COLUMN = "column:"


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """One system's outputs for some sentences."""

    rows: np.ndarray
    texts: list[str]
    statistics: Statistics  # empty where there are no references


class Evaluation(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def metric(self) -> str:
        """The main one."""

    @property
    def signatures(self) -> dict[str, str]:
        """sacreBLEU's, for each of its metrics."""

    @property
    def table(self) -> "pd.DataFrame":
        """`split`, `source`, `reference` as it is scored, and the user's columns after USER_COLUMN.

        Where a model routed the sentences, it also has their `filter` and its `confidence`.
        """

    @property
    def systems(self) -> dict[str, Outputs]:
        """Each has an output for every row outside the split `train`."""

    @property
    def spaces(self) -> Mapping[str, np.ndarray]:
        """The sentences' vectors: `after` the transform T, and `before` it where there is one."""

    @property
    def clusters(self) -> int:
        """How many filters there are; 0 where nothing routed the sentences."""

    @property
    def executor(self) -> Executor: ...


def sentences_with_outputs(evaluation: Evaluation, system: str) -> "pd.DataFrame":
    """The table with `output`, `correct` and `score`, which are missing where nothing was decoded."""
    import pandas as pd

    outputs = evaluation.systems[system]
    counts, rows = outputs.statistics, outputs.rows[: len(outputs.rows) * bool(outputs.statistics)]
    metric = "chrf" if evaluation.metric == "bleu" else "token"
    right: np.ndarray | list[bool] = counts.get("denotation", counts["exact"])[:, 0] > 0 if counts else []
    return evaluation.table.assign(
        output=pd.Series(outputs.texts, outputs.rows, dtype="str"),
        correct=pd.Series(right, rows, dtype="boolean"),
        score=pd.Series(score(metric, counts[metric]) if counts else [], rows, dtype=float),
    )
