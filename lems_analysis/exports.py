"""A system's sentences as tables for other programs. Texts are spelt as the corpus spells them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.view import SystemView

_FIRST = ["split", "source", "reference", "output", "correct", "score", "filter", "confidence"]
_PART = 20_000  # rows written at once, so that a large run is not held twice


def sentence_table(view: SystemView, rows: np.ndarray) -> pd.DataFrame:
    table = view.analysis.table(view.system).iloc[rows]
    columns = dict.fromkeys([*(name for name in _FIRST if name in table), *table])
    return table[[*columns]].round({"score": 2}).rename_axis("row").reset_index()


def disagreements(view: SystemView) -> pd.DataFrame:
    """Where A, `against`, and B differ: first where only one is right, then by the gap in sentence score."""
    a, b = (view.analysis.sentences(str(name)).iloc[view.differing] for name in (view.against, view.system))
    names = {(True, False): "A", (False, True): "B", (True, True): "both", (False, False): "neither"}
    table = b[["source", "reference"]].assign(
        output_a=a["output"],
        output_b=b["output"],
        right=[
            names[pair] for pair in zip(a["correct"].fillna(False), b["correct"].fillna(False), strict=True)
        ],
        gain=(b["score"] - a["score"]).fillna(0),
    )
    interest = table["right"].isin(["A", "B"]) * 1000 + table["gain"].abs()
    return table.loc[interest.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def vectors_parquet(view: SystemView, maps: Mapping[str, np.ndarray]) -> bytes:
    """Every sentence with its vectors, before and after T, and its place on each of `maps`."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    def lists(matrix: np.ndarray) -> pa.Array:
        return pa.FixedSizeListArray.from_arrays(matrix.astype(np.float32).ravel(), matrix.shape[1])

    names, count = {"before": "vector_before_t", "after": "vector"}, len(view.evaluation)
    matrices = {names[space]: vectors for space, vectors in view.evaluation.spaces.items()} | dict(maps)
    table = sentence_table(view, np.arange(count)).rename(
        columns={name: USER_COLUMN + name for name in matrices}
    )
    texts = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()

    def part(start: int, rows: int) -> pa.Table:
        piece = texts.slice(start, rows)
        for name, matrix in matrices.items():
            piece = piece.append_column(name, lists(matrix[start : start + rows]))
        return piece

    file = pa.BufferOutputStream()
    with ParquetWriter(file, part(0, 0).schema, compression="zstd") as writer:
        for start in range(0, count, _PART):
            writer.write_table(part(start, _PART))
    return file.getvalue().to_pybytes()
