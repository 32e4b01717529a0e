"""The second stage: clusters of the training sentences in the latent space, and a router to them."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from threadpoolctl import threadpool_limits

from bitext import Corpus, InputError
from bitext.splits import sample_rows
from bitext.wording import counted
from fitting.records import load_record, save_record
from lems_analysis.rules import UNKNOWN, YES, Columns, Rule
from lems_core.config import MAX_FILTERS, LEMSConfig
from lems_core.mixtures.base import Mixture, log_likelihood
from lems_core.mixtures.choice import STORED_KINDS, Choice, fit_mixture

MIXTURE_SAMPLE = 10_000
_ROUTING_BATCH = 50_000
_LEAST_IN_A_GROUP = 5


def normalised(log_weights: np.ndarray) -> np.ndarray:
    return log_weights - np.logaddexp.reduce(log_weights, axis=1, keepdims=True)


class Router(Protocol):
    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        """(sentences, filters), from each sentence's T(h) and a hash of its tokens."""
        ...


@dataclass(frozen=True, kw_only=True)
class MixtureRouter:
    centre: np.ndarray  # (hidden,)
    axes: np.ndarray  # (hidden, dimensions); the principal components that the mixture sees
    mixture: Mixture

    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        return normalised(self.mixture.log_joint((latent - self.centre) @ self.axes))


@dataclass(frozen=True, kw_only=True)
class RandomRouter:
    """Gives a sentence the probabilities of an unrelated one: as sure as a mixture, but blind."""

    pool: np.ndarray  # (sentences, filters)

    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        return self.pool[fingerprints % len(self.pool)]


@dataclass(frozen=True, kw_only=True)
class LinearRouter:
    weight: np.ndarray  # (hidden, filters)
    bias: np.ndarray  # (filters,)

    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        return normalised(latent @ self.weight + self.bias)


@dataclass(frozen=True, kw_only=True)
class Groups:
    """Clusters that the user chose: the values of a column."""

    column: str
    values: list[str]
    accuracy: float  # of the router alone, on training sentences that it was not fitted to


@dataclass(frozen=True, kw_only=True)
class AddedGroup:
    """Sentences that got a filter after the model was trained. It takes them from the filters before it."""

    rule: dict[str, Any] | None  # as JSON
    classifier: LinearRouter | None  # of the rest and the group, for sentences that no rule decides

    def log_shares(
        self,
        latent: np.ndarray,
        sources: Sequence[str],
        columns: Columns,
        filters: np.ndarray,
        confidence: np.ndarray,
    ) -> np.ndarray:
        """(sentences, 2): log probabilities of the rest and the group, given the routing so far."""
        truth = np.full(len(sources), UNKNOWN)
        if self.rule:
            truth = Rule.from_json(self.rule).decide(sources, columns, filters, confidence)
        shares = np.where((truth == YES)[:, None], [-np.inf, 0.0], [0.0, -np.inf])
        if self.classifier:
            guesses = self.classifier.log_probabilities(latent, truth)
            # A sentence that is left out keeps its routing whole, so that its filter cannot change.
            taken = (truth == UNKNOWN) & (guesses[:, 1] > guesses[:, 0])
            shares[taken] = guesses[taken]
        return shares


@dataclass(frozen=True, kw_only=True)
class Partition:
    router: Router
    responsibilities: np.ndarray  # (training sentences, clusters)
    bic: float | None  # of the mixture, on the sentences that it was fitted to
    choice: Choice | None = None  # which mixture it is
    groups: Groups | None = None
    added: list[AddedGroup] = field(default_factory=list)  # whose filters are the last ones

    @property
    def labels(self) -> np.ndarray:
        return self.responsibilities.argmax(axis=1)

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self.labels, minlength=self.responsibilities.shape[1]).tolist()

    def route(
        self, latent: np.ndarray, fingerprints: np.ndarray, columns: Columns, sources: Sequence[str] = ()
    ) -> np.ndarray:
        return np.exp(self.log_route(latent, fingerprints, columns, sources))

    def log_route(
        self, latent: np.ndarray, fingerprints: np.ndarray, columns: Columns, sources: Sequence[str]
    ) -> np.ndarray:
        """(sentences, filters). A sentence's own cell overrules the router, and an added group both.

        Added groups need the sources, as they were typed.
        """
        routing = self.router.log_probabilities(latent, fingerprints)
        if self.groups and self.groups.column in columns:
            labels = _labels(columns[self.groups.column], self.groups.values)[:, None]
            routing = np.where(labels < 0, routing, np.where(labels == range(routing.shape[1]), 0.0, -np.inf))
        for group in self.added:
            confidence = np.exp(routing.max(axis=1)).astype(np.float32)
            shares = group.log_shares(latent, sources, columns, routing.argmax(axis=1), confidence)
            routing = np.column_stack([routing + shares[:, :1], shares[:, 1]])
        return routing

    def with_group(self, group: AddedGroup, members: np.ndarray) -> Self:
        """`members` marks its training sentences."""
        rest = np.where(members[:, None], 0, self.responsibilities)
        responsibilities = np.column_stack([rest, members]).astype(np.float32)
        return replace(self, responsibilities=responsibilities, added=[*self.added, group])

    def save(self, folder: Path) -> None:
        save_record(self, folder / "partition.safetensors", _KINDS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return load_record(folder / "partition.safetensors", _KINDS)


_KINDS = STORED_KINDS | {
    "Partition": Partition,
    "MixtureRouter": MixtureRouter,
    "RandomRouter": RandomRouter,
    "LinearRouter": LinearRouter,
    "Choice": Choice,
    "Groups": Groups,
    "AddedGroup": AddedGroup,
}


def require_enough_sentences(config: LEMSConfig, train: Corpus) -> None:
    if not len(train):
        raise InputError("There are no pairs to train on.")
    distinct = len(set(train.sources))
    if min(config.clusters, config.filters) > distinct:
        raise InputError(
            f"{config.filters} filters need at least as many different training sentences, "
            f"and there are {distinct}. Ask for {distinct} or fewer."
        )


def fit_partition(latent: np.ndarray, config: LEMSConfig) -> Partition:
    """Cluster the training sentences' T(h), which is (sentences, hidden)."""
    # One thread makes the result the same however many cores are free.
    with threadpool_limits(1):
        partition = _clustered(latent, config)
    return shuffled(partition, config.seed) if config.variant == "random" else partition


def _clustered(latent: np.ndarray, config: LEMSConfig) -> Partition:
    sample = latent[sample_rows(len(latent), MIXTURE_SAMPLE)].astype(np.float64)
    if len(sample) < 2:
        only = LinearRouter(weight=np.zeros((latent.shape[1], 1)), bias=np.zeros(1))
        return Partition(router=only, responsibilities=np.ones((1, 1), np.float32), bic=None)
    centre = sample.mean(axis=0)
    axes = np.eye(len(centre))
    if config.mixture_dimensions:
        # A Gaussian needs several sentences for each dimension, or it only fits those that it has seen.
        dimensions = min(config.mixture_dimensions, max(1, len(sample) // (5 * config.clusters)))
        # A copy, as it is once loaded: a reversed view is multiplied in another order, and rounds otherwise.
        axes = np.linalg.eigh(np.cov(sample.T))[1][:, ::-1][:, :dimensions].copy()
    points = (sample - centre) @ axes
    mixture, choice = fit_mixture(points, config)
    router = MixtureRouter(centre=centre, axes=axes, mixture=mixture)
    parts = np.array_split(latent, -(-len(latent) // _ROUTING_BATCH))
    routed = [np.exp(normalised(mixture.log_joint((part - centre) @ axes))) for part in parts]
    bic = mixture.free_parameters * np.log(len(points)) - 2 * log_likelihood(mixture, points)
    responsibilities = np.vstack(routed, dtype=np.float32)
    return Partition(router=router, responsibilities=responsibilities, bic=float(bic), choice=choice)


def group_values(train: Corpus, column: str) -> list[str]:
    """The values that get a filter, in the filters' order. An empty cell is no value."""
    if column not in train.columns:
        known = (
            f"Choose from: {', '.join(train.columns)}." if train.columns else "They have no other columns."
        )
        raise InputError(f"The training pairs have no column {column!r} to route by. {known}")
    counts = Counter(filter(None, map(str.strip, train.columns[column])))
    if not 2 <= len(counts) <= MAX_FILTERS:
        raise InputError(
            f"Routing needs a column with 2 to {MAX_FILTERS} values, and {column!r} has {len(counts):,}."
        )
    value, count = counts.most_common()[-1]
    if count < _LEAST_IN_A_GROUP:
        raise InputError(
            f"{value!r} in the column {column!r} has {counted(count, 'training pair')}, and a filter needs "
            f"{_LEAST_IN_A_GROUP} or more. Give those pairs another value, or leave their cells empty."
        )
    return sorted(counts)


def grouped_partition(latent: np.ndarray, train: Corpus, config: LEMSConfig) -> Partition:
    """A cluster for each value of the column, and logistic regression for sentences that lack it."""
    values = group_values(train, config.route_by)
    labels = _labels(train.columns[config.route_by], values)
    router, confusion = fit_classifier(latent, labels, len(values))
    accuracy = 100 * float(confusion.trace() / confusion.sum())
    groups = Groups(column=config.route_by, values=values, accuracy=accuracy)
    partition = Partition(router=router, responsibilities=np.zeros(0), bic=None, groups=groups)
    routed = partition.route(latent, labels, train.columns).astype(np.float32)
    partition = replace(partition, responsibilities=routed)
    return shuffled(partition, config.seed) if config.variant == "random" else partition


def fit_classifier(latent: np.ndarray, labels: np.ndarray, classes: int) -> tuple[LinearRouter, np.ndarray]:
    """Logistic regression, and its confusion matrix (label, guess) on sentences that it was not fitted to."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import confusion_matrix

    # A sample that keeps every group. Each fifth sentence of a group tests the classifier.
    step = -(-len(labels) // (2 * MIXTURE_SAMPLE))
    members = [np.flatnonzero(labels == label) for label in range(classes)]
    members = [rows[:: min(step, len(rows) // _LEAST_IN_A_GROUP)] for rows in members]
    rows, tested = np.concatenate(members), np.concatenate([rows[4::5] for rows in members])
    spread = float(latent[rows].std(axis=0).mean()) + 1e-12

    def fit(rows: np.ndarray) -> LinearRouter:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            found = LogisticRegression().fit(latent[rows].astype(np.float64) / spread, labels[rows])
        missing = classes - len(found.intercept_)  # of two classes, only the second has weights
        weight = np.pad(found.coef_ / spread, [(missing, 0), (0, 0)]).T.copy()
        return LinearRouter(weight=weight, bias=np.pad(found.intercept_, (missing, 0)))

    guessed = fit(np.setdiff1d(rows, tested)).log_probabilities(latent[tested], tested).argmax(axis=1)
    return fit(rows), confusion_matrix(labels[tested], guessed, labels=range(classes))


def _labels(cells: Sequence[str], values: list[str]) -> np.ndarray:
    """-1 for a cell with none of the values."""
    numbers = {value: number for number, value in enumerate(values)}
    return np.array([numbers.get(cell.strip(), -1) for cell in cells], int)


def shuffled(partition: Partition, seed: int) -> Partition:
    """The control: clusters of the same sizes that mean nothing."""
    responsibilities = np.random.default_rng(seed).permutation(partition.responsibilities)
    pool = np.log(responsibilities[:MIXTURE_SAMPLE].astype(np.float64).clip(min=1e-30))
    return replace(
        partition, router=RandomRouter(pool=pool), responsibilities=responsibilities, bic=None, groups=None
    )
