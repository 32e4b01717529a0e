"""What each of a model's clusters is like: its name, its score, and its typical sentences."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bitext.splits import sample_rows
from lems_analysis.candidates import SAME
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.phrases import Phrases
from lems_analysis.selections import Contrast, contrast
from lems_analysis.vectors import effective_rank, silhouette
from lems_analysis.view import SystemView

_LABEL_SAMPLE, _SILHOUETTE_SAMPLE = 5_000, 3_000
_SHOWN = 3
_LONGEST_LABEL = 40


@dataclass(frozen=True, kw_only=True)
class Cluster:
    number: int
    size: int
    tested: Contrast | None
    silhouettes: np.ndarray  # of a sample of its sentences, highest first; empty where undefined
    typical: list[int]  # rows nearest its mean
    borderline: list[int]  # rows routed with the least confidence


def cluster_labels(view: SystemView) -> list[str]:
    """The group or the column's value that each cluster stands for, or else the phrases that set it apart."""
    labels = view.analysis.keep(partial(_labels, view.evaluation), "cluster labels")
    added = [label[:_LONGEST_LABEL] for label in view.evaluation.added_groups]
    return [*labels[: len(labels) - len(added)], *added]


def describe_clusters(view: SystemView) -> list[Cluster]:
    return view.analysis.keep(partial(_clusters, view), "clusters", view.system, view.metric)


def effect_of_transform(view: SystemView) -> list[tuple[float | None, float]]:
    """The clusters' silhouette and the effective rank, before T and after it."""
    evaluation = view.evaluation
    count = int(evaluation.trained.sum()) or len(evaluation)

    def work() -> list[tuple[float | None, float]]:
        filters = evaluation.table["filter"].to_numpy()[:count]
        return [
            (silhouette(of[:count], filters), effective_rank(of[:count])) for of in evaluation.spaces.values()
        ]

    return view.analysis.keep(work, "effect of transform")


def short_examples(evaluation: Evaluation, count: int) -> list[str]:
    """Short sentences from each cluster in turn, tested ones if there are any."""
    frame = evaluation.sentences[evaluation.tested] if evaluation.tested.any() else evaluation.sentences
    frame = frame.iloc[sample_rows(len(frame), 400)].drop_duplicates("source")
    lengths = frame["source"].str.len()
    short = frame[lengths <= lengths.groupby(frame["filter"]).transform("quantile", 0.25)]
    turn = short.groupby("filter").cumcount().to_numpy()
    return short["source"].iloc[np.argsort(turn, kind="stable")[:count]].tolist()


def _labels(evaluation: Evaluation) -> list[str]:
    if not evaluation.filters:
        return []
    read = evaluation.sentences.iloc[sample_rows(len(evaluation), _LABEL_SAMPLE)]
    phrases = Phrases(read["source"].tolist())

    def label(members: pd.Series) -> str:
        for column in evaluation.describing_columns if members.any() and not members.all() else []:
            cells = read[column].astype("string").fillna("")
            value = cells[members].mode().iloc[0]
            if value and 2 * (members & (cells == value)).sum() >= SAME * (
                members.sum() + (cells == value).sum()
            ):
                return f"{column.removeprefix(USER_COLUMN)}: {value}"
        return ", ".join(phrase.text for phrase in phrases.naming(np.flatnonzero(members)))

    return [label(read["filter"] == cluster) for cluster in range(evaluation.filters)]


def _clusters(view: SystemView) -> list[Cluster]:
    from sklearn.metrics import silhouette_samples

    evaluation = view.evaluation
    frame, vectors = evaluation.sentences, evaluation.vectors
    filters, confidence = frame["filter"].to_numpy(), frame["confidence"].to_numpy()
    sample = sample_rows(len(frame), _SILHOUETTE_SAMPLE)
    defined = 1 < len(np.unique(filters[sample])) < len(sample)
    silhouettes = silhouette_samples(vectors[sample].astype(np.float32), filters[sample]) if defined else None

    def first_different(rows: np.ndarray) -> list[int]:
        return frame["source"].iloc[rows[:200]].drop_duplicates().index[:_SHOWN].tolist()

    clusters = []
    for number in range(evaluation.filters):
        rows = np.flatnonzero(filters == number)
        some = rows[sample_rows(len(rows), 20_000)]
        members = vectors[some].astype(np.float32)
        spread = np.linalg.norm(members - members.sum(axis=0) / max(len(some), 1), axis=1)
        own = np.zeros(0) if silhouettes is None else silhouettes[filters[sample] == number]
        clusters.append(
            Cluster(
                number=number,
                size=len(rows),
                tested=contrast(view, filters == number, evaluation.tested),
                silhouettes=np.sort(own)[::-1],
                typical=first_different(some[np.argsort(spread)]),
                borderline=first_different(rows[np.argsort(confidence[rows])]) if defined else [],
            )
        )
    return clusters
