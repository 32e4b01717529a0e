"""An evaluation's sentences with one system's outputs, ready to be searched, drawn and exported."""

from collections.abc import Mapping
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from bitext.spelling import Spelling
from bitext.splits import evenly, sample_rows
from lems_analysis.evaluation import USER_COLUMN, Evaluation, sentences_with_outputs
from lems_analysis.old_kinds import kinds_of_error
from lems_analysis.phrases import Phrases
from lems_analysis.query import matching
from lems_analysis.scores import score
from lems_analysis.vectors import Neighbourhood
from lems_analysis.words import WordIndex

E = TypeVar("E", bound=Evaluation, covariant=True)
_TEXTS = ["source", "reference", "output"]
_LABEL_SAMPLE = 5_000


class Atlas(Generic[E]):
    """Rows are those of the evaluation's table, and a choice of sentences is a mask over them."""

    def __init__(self, evaluation: E, system: str | None = None) -> None:
        self.evaluation, self.system = evaluation, system or next(iter(evaluation.systems))
        self.outputs, self.vectors = evaluation.systems[self.system], evaluation.spaces["after"]
        self.as_spelt = sentences_with_outputs(evaluation, self.system)
        self.held_out = (self.as_spelt["split"] != "train").to_numpy()
        self.scored = self.as_spelt["score"].notna().to_numpy()

    def __len__(self) -> int:
        return len(self.held_out)

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """`as_spelt` without escapes such as `&apos;`."""
        frame = self.as_spelt.copy(deep=False)
        for side, columns in [("source", ["source"]), ("reference", ["reference", "output"])]:
            spelling = Spelling.learn(evenly(frame[side].iloc[:20_000].tolist(), 2_000))
            if spelling.moses_escapes or spelling.treebank_escapes:
                for column in columns:
                    frame[column] = frame[column].map(spelling.readable, na_action="ignore")
        return frame

    def counts(self, metric: str, rows: np.ndarray) -> np.ndarray:
        """A metric's counts for these scored rows, given as numbers or as a mask."""
        return self.outputs.statistics[metric][np.searchsorted(self.outputs.rows, np.arange(len(self))[rows])]

    @cached_property
    def split_scores(self) -> dict[str, float]:
        """The main metric on each held-out split; empty without references."""
        metric, splits = self.evaluation.metric, self.as_spelt["split"]
        return {
            split: float(score(metric, self.counts(metric, (splits == split).to_numpy()).sum(axis=0)))
            for split in splits[self.held_out & self.scored].unique()
        }

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.sentences["source"])

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.vectors)

    @cached_property
    def labels(self) -> list[str]:
        """The phrases that set each cluster apart."""
        if not self.evaluation.clusters:
            return []
        read = self.sentences[["source", "filter"]].iloc[sample_rows(len(self), _LABEL_SAMPLE)]
        phrases = Phrases(read["source"].tolist())
        return [
            ", ".join(phrase.text for phrase in phrases.naming(np.flatnonzero(read["filter"] == cluster)))
            for cluster in range(self.evaluation.clusters)
        ]

    @property
    def user_columns(self) -> list[str]:
        return [name for name in self.as_spelt if name.startswith(USER_COLUMN)]

    @cached_property
    def kinds(self) -> dict[str, np.ndarray]:
        """A mask for each kind of error."""
        return kinds_of_error(self.sentences, self.evaluation.executor)

    def matching(self, query: str) -> np.ndarray:
        """The sentences that fit a query, as `query.HELP` describes. A bad query is an InputError."""
        return matching(query, self)

    def neighbours(self, row: int, count: int) -> list[tuple[int, float]]:
        nearest = self.neighbourhood.nearest(self.vectors[row], count + 1)
        return [found for found in nearest if found[0] != row][:count]

    def examples(self, count: int) -> list[str]:
        """Short sentences from each cluster in turn, held out if any are."""
        frame = self.sentences[self.held_out] if self.held_out.any() else self.sentences
        frame = frame.iloc[sample_rows(len(frame), 400)].drop_duplicates("source")
        lengths = frame["source"].str.len()
        short = frame[lengths <= lengths.groupby(frame["filter"]).transform("quantile", 0.25)]
        turn = short.groupby("filter").cumcount().to_numpy()
        return short["source"].iloc[np.argsort(turn, kind="stable")[:count]].tolist()

    def export(self, rows: np.ndarray) -> pd.DataFrame:
        """Rows as the corpus spells them. A user's column keeps its name, unless one of ours has it."""
        ours = ["split", *_TEXTS, "correct", "score", *["filter", "confidence"] * ("filter" in self.as_spelt)]
        table = self.as_spelt.iloc[rows][ours + self.user_columns].rename_axis("row").reset_index()
        table = table.round({"score": 2})
        bare = {name: name.removeprefix(USER_COLUMN) for name in self.user_columns}
        return table.rename(columns={name: short for name, short in bare.items() if short not in table})

    def parquet(self, maps: Mapping[str, np.ndarray]) -> bytes:
        """Every sentence with its vectors, before and after T, and its place on each of `maps`."""
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        def lists(matrix: np.ndarray) -> pa.Array:
            return pa.FixedSizeListArray.from_arrays(matrix.astype(np.float32).ravel(), matrix.shape[1])

        names = {"before": "vector_before_t", "after": "vector"}
        matrices = {names[space]: vectors for space, vectors in self.evaluation.spaces.items()} | dict(maps)
        table = self.export(np.arange(len(self)))
        table = table.rename(columns={name: USER_COLUMN + name for name in matrices})
        texts = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()

        def part(start: int, rows: int = 20_000) -> pa.Table:
            piece = texts.slice(start, rows)
            for name, matrix in matrices.items():
                piece = piece.append_column(name, lists(matrix[start : start + rows]))
            return piece

        # In parts, so that a large run is not held twice.
        file = pa.BufferOutputStream()
        with ParquetWriter(file, part(0, 0).schema, compression="zstd") as writer:
            for start in range(0, len(self), 20_000):
                writer.write_table(part(start))
        return file.getvalue().to_pybytes()
