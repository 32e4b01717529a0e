"""Kinds of error as masks over a table of sentences."""

import numpy as np
import pandas as pd

from bitext.corpus import FURTHER_REFERENCE
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.kinds import flag_errors, kinds_for
from lems_analysis.task import task_of


def references_in(sentences: pd.DataFrame) -> list[pd.Series]:
    """Each column of references that holds any."""
    further = [name for name in sentences if FURTHER_REFERENCE.fullmatch(name.removeprefix(USER_COLUMN))]
    columns = [sentences[name].fillna("") for name in ["reference", *further]]
    return [column for column in columns if (column != "").any()]


def kinds_of_error(sentences: pd.DataFrame, executor: Executor = NO_EXECUTOR) -> dict[str, np.ndarray]:
    """A mask for each kind, over a table with `source`, `reference` and `output`."""
    decoded = np.flatnonzero(sentences["output"].notna())
    frame = sentences.iloc[decoded]
    sources, outputs = frame["source"].tolist(), frame["output"].tolist()
    references = [column.tolist() for column in references_in(frame)]
    task = task_of(sources, references[0] if references else outputs, executor)
    masks = {kind: np.zeros(len(sentences), bool) for kind in kinds_for(task, executor)}
    for span in flag_errors(sources, outputs, references, task, executor):
        masks[span.category][decoded[span.row]] = True
    return masks
