"""Maps of the latent space. PCA is quick enough for a page; UMAP is not."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from bitext.splits import sample_rows
from fitting import Monitor, Progress
from lems_analysis.vectors import directions

SPACES = ("before", "after")  # T
FITTED = 20_000  # sentences that a map is fitted on; the rest are placed on it
LEAST_FOR_UMAP = 30
TRUST_SAMPLE = 1_500
_GRAPH_NEIGHBOURS = 15
_PLACING_NEIGHBOURS = 8
_TRUST_NEIGHBOURS = 10
_BATCH = 8_192
_WIDEST_GAP = 1.2  # of empty map along an axis; a little over what `_among` takes for one island


@dataclass(frozen=True, kw_only=True)
class Trust:
    """How well a map keeps each of a sample's `neighbours` nearest, by the centred cosine."""

    trustworthiness: float  # Venna and Kaski's: 1 is faultless, and about 0.5 is chance
    kept: float  # the share of those neighbours that are as near on the map
    neighbours: int
    sentences: int


@dataclass(frozen=True, kw_only=True)
class Projection:
    method: str  # "umap" or "pca"
    points: np.ndarray  # (sentences, 2 or 3)
    vectors: np.ndarray
    components: np.ndarray | None = None  # PCA's, as (hidden, 2 or 3)
    variance: float | None = None  # the share that they keep

    @cached_property
    def trust(self) -> Trust | None:
        """None when there are too few sentences to tell."""
        from sklearn.manifold import trustworthiness

        rows = sample_rows(len(self.points), TRUST_SAMPLE)
        count = min(_TRUST_NEIGHBOURS, (len(rows) - 1) // 3)
        if count < 1:
            return None
        space, points = directions(self.vectors[rows] - self._centre), self.points[rows]
        true, shown = (_index(of, count).kneighbors(return_distance=False) for of in (space, points))
        return Trust(
            trustworthiness=float(trustworthiness(space, points, n_neighbors=count)),
            kept=float((true[:, :, None] == shown[:, None, :]).any(axis=2).mean()),
            neighbours=count,
            sentences=len(rows),
        )

    @cached_property
    def bounds(self) -> list[list[float]]:
        """The ends of each axis, with a little room."""
        ends = [(float(values.min()), float(values.max())) for values in self.points.T]
        return [[low - (room := max(0.05 * (high - low), 1e-3)), high + room] for low, high in ends]

    def place(self, vector: np.ndarray, neighbours: list[tuple[int, float]]) -> np.ndarray:
        """Where a new sentence goes, given its nearest rows and their similarities."""
        if self.components is not None:
            return (vector - self._centre) @ self.components
        rows, similarities = zip(*neighbours, strict=True)
        return _among(self.points[None, list(rows)], 1 - np.array([similarities]))[0]

    @cached_property
    def _centre(self) -> np.ndarray:
        return _fitted_part(self.vectors).mean(axis=0)


def pca(vectors: np.ndarray, dimensions: int = 2) -> Projection:
    sample = _fitted_part(vectors)
    centre = sample.mean(axis=0)
    sample -= centre
    variances, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    axes = axes[:, ::-1][:, :dimensions].astype(np.float32)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(dimensions)])  # the same way up on any machine
    batches = np.array_split(vectors, -(-len(vectors) // _BATCH))
    return Projection(
        method="pca",
        points=np.concatenate([(batch - centre) @ axes for batch in batches]),
        vectors=vectors,
        components=axes,
        variance=float(variances[-dimensions:].sum() / variances.sum()) if variances.any() else 1.0,
    )


def umap_points(before: np.ndarray, after: np.ndarray, monitor: Monitor) -> dict[str, np.ndarray]:
    """Each map, under a name such as "after 2"."""
    monitor.report(Progress(task="Loading UMAP, which compiles on its first use", done=0, total=1))
    from umap import UMAP

    spaces = dict(zip(SPACES, (before, after), strict=True))
    if np.array_equal(before, after):  # a model without T
        del spaces["before"]
    maps: dict[str, np.ndarray] = {}
    for space, vectors in spaces.items():
        rows, centre = sample_rows(len(vectors), FITTED), _fitted_part(vectors).mean(axis=0)
        sample = directions(vectors[rows] - centre)
        # Exact neighbours are quick at this size, and one search serves both maps and the placing.
        index = _index(sample, min(_GRAPH_NEIGHBOURS, len(rows) - 1))
        distances, nearest = index.kneighbors(sample)
        fitted: dict[int, np.ndarray] = {}
        for dimensions in (2, 3):
            monitor.report(Progress(task="Laying out", done=len(maps) + len(fitted), total=2 * len(spaces)))
            reducer = UMAP(
                n_components=dimensions,
                n_neighbors=nearest.shape[1],
                min_dist=0.25,
                precomputed_knn=(nearest.astype(np.int32), distances.astype(np.float32)),
                random_state=0,
            )
            with warnings.catch_warnings(action="ignore"):  # of `transform` and threads, neither used here
                fitted[dimensions] = closed_up(reducer.fit_transform(sample))
        for dimensions, points in fitted.items():
            maps[f"{space} {dimensions}"] = np.empty((len(vectors), dimensions), np.float32)
            maps[f"{space} {dimensions}"][rows] = points
        rest = np.setdiff1d(np.arange(len(vectors)), rows)
        for start in range(0, len(rest), _BATCH):
            monitor.report(Progress(task=f"Placing the rest {space} T", done=start, total=len(rest)))
            batch = rest[start : start + _BATCH]
            distances, nearest = index.kneighbors(directions(vectors[batch] - centre), _PLACING_NEIGHBOURS)
            for dimensions, points in fitted.items():
                maps[f"{space} {dimensions}"][batch] = _among(points[nearest], distances**2 / 2)
    return {
        f"{space} {n}": maps.get(f"{space} {n}", maps[f"after {n}"]) for space, n in product(SPACES, (2, 3))
    }


def closed_up(points: np.ndarray) -> np.ndarray:
    """UMAP flings a few near copies of a sentence so far out that they would leave the rest no room."""
    points = points.copy()
    for values in points.T:
        order = np.argsort(values)
        values[order[1:]] -= np.cumsum((np.diff(values[order]) - _WIDEST_GAP).clip(min=0))
    return points


def _among(places: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """A point among neighbours' places (points, neighbours, axes), given 1 - cosine to each.

    Neighbours may lie on several islands, and their mean in the sea, so only the likeliest island counts.
    """
    weights = 1 / (gaps.clip(min=0) + 1e-4) ** 2
    apart = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1)
    medoid = np.einsum("pab,pb->pa", apart, weights).argmin(axis=1)
    weights = weights * (apart[np.arange(len(places)), medoid] <= 1.0)  # UMAP's own unit of nearness
    return np.einsum("pa,pax->px", weights, places) / weights.sum(axis=1, keepdims=True)


def _fitted_part(vectors: np.ndarray) -> np.ndarray:
    return vectors[sample_rows(len(vectors), FITTED)].astype(np.float32, copy=False)


def _index(points: np.ndarray, neighbours: int) -> Any:
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=neighbours).fit(points)
