"""An Evaluation of systems that are known only by their outputs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.outputs import SystemOutputs
from bitext.wording import listed, places
from fitting import Monitor, Progress
from fitting.monitor import SILENT
from lems_analysis.evaluation import USER_COLUMN, Outputs
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.ngram_vectors import ngram_vectors
from lems_analysis.scores import Scorer, Statistics

_WIDEST = 8_192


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


@dataclass(frozen=True)
class Scores:
    metric: str  # the main one
    signatures: dict[str, str]
    statistics: dict[str, Statistics]  # by system; empty without references


def evaluation_of(data: SystemOutputs, vectors: np.ndarray | None = None) -> OutputsEvaluation:
    """In memory. Without `vectors`, they come from character n-grams."""
    scores, rows = scores_of(data), np.arange(len(data))
    return OutputsEvaluation(
        name=data.name,
        metric=scores.metric,
        signatures=scores.signatures,
        table=table_of(data.sources, data.references, data.columns),
        systems={
            name: Outputs(rows=rows, texts=texts, statistics=scores.statistics[name])
            for name, texts in data.systems.items()
        },
        spaces={
            "after": ngram_vectors(data.sources) if vectors is None else checked_vectors(vectors, len(data))
        },
    )


def scores_of(data: SystemOutputs, executor: Executor = NO_EXECUTOR, monitor: Monitor = SILENT) -> Scores:
    """As sacreBLEU's own command would score the files."""
    written = [text for texts in data.references or data.systems.values() for text in texts if text]
    scorer, statistics = Scorer.verbatim(written or data.sources, executor), {}
    for done, (name, texts) in enumerate(data.systems.items()):
        monitor.report(Progress(task="Scoring", done=done, total=len(data.systems)))
        statistics[name] = scorer.statistics(texts, data.references) if data.references else {}
    return Scores(scorer.main, scorer.signatures(data.references) if data.references else {}, statistics)


def table_of(sources: list[str], references: list[list[str]], columns: dict[str, list[str]]) -> pd.DataFrame:
    first, *further = references or [[""] * len(sources)]
    columns = columns | {f"reference {number}": texts for number, texts in enumerate(further, start=2)}
    ours = {"split": "test", "source": sources, "reference": first}
    return pd.DataFrame(ours | {USER_COLUMN + name: cells for name, cells in columns.items()})


def read_vectors(path: Path) -> np.ndarray:
    """A .npy array; or Parquet with a column of lists (`vector`, if several) or one for each dimension."""
    with path.open("rb") as file:
        magic = file.read(6)
    try:
        if magic == b"\x93NUMPY":
            return np.load(path, mmap_mode="r", allow_pickle=False)
        if magic.startswith(b"PAR1"):
            frame = pd.read_parquet(path)
            lists = [name for name in frame if len(frame) and isinstance(frame[name].iloc[0], np.ndarray)]
            if len(lists) > 1 and "vector" not in lists:
                raise ValueError(f"{listed(lists)} all hold lists. Call the one to use `vector`")
            if lists:
                return np.stack(frame["vector" if "vector" in lists else lists[0]].tolist())
            return frame.select_dtypes("floating").to_numpy()
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"The vectors in {path} cannot be read: {error}.") from None
    raise InputError(f"{path} is neither .npy nor Parquet. Write the vectors with numpy.save.")


def checked_vectors(vectors: np.ndarray, sentences: int) -> np.ndarray:
    vectors = np.asarray(vectors)
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or not 2 <= vectors.shape[1] <= _WIDEST:
        raise InputError(
            f"The vectors must be numbers, as (sentences, 2 to {_WIDEST:,} dimensions). "
            f"These are {vectors.dtype} in the shape {vectors.shape}."
        )
    if len(vectors) != sentences:
        raise InputError(
            f"There are {len(vectors):,} vectors for {sentences:,} sentences. Give one for each."
        )
    vectors = np.ascontiguousarray(vectors, np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"The vectors hold NaN or infinity in {places('row', bad.tolist())}.")
    # A map may have three axes.
    return np.pad(vectors, [(0, 0), (0, 1)]) if vectors.shape[1] == 2 else vectors
