"""The slices where a system is weak, or where two systems' gap is unlike the rest's, and never chance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import scipy
from scipy.sparse import csr_array

from lems_analysis.candidates import LEAST, REGION, SAME, Candidate, Candidates
from lems_analysis.permutation import PERMUTATIONS, PermutationTest, normal_scores
from lems_analysis.query import listing
from lems_analysis.statistics import POWER, Mean, gap_between, mean_of
from lems_analysis.vectors import directions

# The chance of a false finding among the planned slices, and in the search. Their sum leaves room under 5%
# for the documents' permutations, which are not exact.
LEVELS = np.array([0.015, 0.02])
_MOST = 8
_FEWEST = 200  # permutations, which place the smallest visible gap well enough
_LARGEST = 0.7  # a slice's share of the sentences. Where two systems are compared, half.
_CONTAINED = 0.8
_FOLDS = 10
_RIDGE = 4.0  # times the features' mean variance
LEAST_P = 0.005  # the permutations cannot tell surer slices apart


@dataclass(frozen=True, kw_only=True)
class Finding:
    label: str
    query: str | None  # a region has none
    rows: list[int]
    inside: Mean
    outside: float
    delta: Mean  # inside - outside
    p_value: float  # corrected for every slice that was searched, and never under LEAST_P
    reason: str = ""  # why it is put down to the system, or to the test set

    @property
    def search(self) -> str:
        """A query that finds it, even if it is a region."""
        return self.query or listing(self.rows)

    @property
    def is_of_long_sentences(self) -> bool:
        return bool(re.fullmatch(r"length>\d+", self.search))

    def __neg__(self) -> "Finding":
        return replace(self, inside=-self.inside, outside=-self.outside, delta=-self.delta)


@dataclass(frozen=True, kw_only=True)
class Findings:
    slices: list[Finding]  # surest first
    test_set: list[Finding] = field(default_factory=list)  # gaps that are no fault of the system
    sentences: int
    documents: int | None
    searched: int
    # The gap that a slice of so many sentences needs to be found with the chance POWER. None if too few.
    minimum_detectable_effect: tuple[int, float] | None

    def __neg__(self) -> "Findings":
        """Of two systems, with their places changed."""
        return replace(self, slices=[-each for each in self.slices])


def find_slices(
    candidates: Candidates,
    values: np.ndarray,
    *,
    paired: bool = False,
    lower_is_better: bool = False,
    without: str | None = None,
) -> Findings:
    """`values` has one for each row, or NaN. If `paired`, they are differences, and both directions count.

    The surest slice is taken, and the next must hold when sentences are ranked only against those on the same
    side of it. So slices that overlap come out as one. `without` is a column that makes no slices.
    """
    values, documents = values[candidates.rows], candidates.documents
    known = np.isfinite(values)
    used = known & ~candidates.repeats()
    sizes, largest = candidates.members @ used, used.sum() * (0.5 if paired else _LARGEST)
    allowed = np.array([without is None or without not in each.columns for each in candidates.each], bool)
    tested = np.flatnonzero(allowed & (sizes >= LEAST) & (sizes <= min(largest, used.sum() - LEAST)))
    found: list[tuple[Finding, np.ndarray]] = []
    visible = None
    if len(tested):
        search = _Search(candidates, -values if lower_is_better else values, used, tested, paired)
        visible = _minimum_detectable_effect(
            values[used], float(np.quantile(search.extremes[1], 1 - LEVELS[1]))
        )
        for candidate, mask, sign, p_value in search.steps():
            finding = _finding(candidates, candidate, values, mask & known, p_value)
            # The test is of ranks. The gap that is shown must say the same.
            if all(end * sign * (-1 if lower_is_better else 1) > 0 for end in finding.delta.interval):
                found = _merged(found, finding, mask)
    slices = sorted((each for each, _ in found), key=lambda each: (each.p_value, -_weight(each)))
    # That long sentences have more errors needs saying only once.
    long = [each for each in slices if each.is_of_long_sentences]
    slices = [each for each in slices if each not in long[1:]]
    return Findings(
        slices=slices,
        sentences=int(known.sum()),
        documents=None if documents is None else len(np.unique(documents[known])),
        searched=len(tested),
        minimum_detectable_effect=visible,
    )


def _weight(finding: Finding) -> float:
    """Equally sure slices go by the least gap that their interval allows, and a little by their size."""
    return max(finding.delta.interval[0], -finding.delta.interval[1]) * len(finding.rows) ** 0.25


def _merged(
    found: list[tuple[Finding, np.ndarray]], finding: Finding, mask: np.ndarray
) -> list[tuple[Finding, np.ndarray]]:
    """A slice takes the place of earlier ones that it holds, if it lags nearly as far."""
    kept = [
        (earlier, rows)
        for earlier, rows in found
        if mask[rows].mean() < _CONTAINED or finding.delta.value / earlier.delta.value <= 0.7
    ]
    return [*kept, (finding, mask)]


class _Search:
    """The stepwise test of the `tested` candidates on the `used` sentences."""

    def __init__(
        self, candidates: Candidates, values: np.ndarray, used: np.ndarray, tested: np.ndarray, paired: bool
    ) -> None:
        self.candidates, self.used, self.tested, self.paired = candidates, used, tested, paired
        self.values, self.each = values[used], [candidates.each[at] for at in tested]
        self.units = None if candidates.units is None else candidates.units[used]
        self.members = candidates.members[tested][:, np.flatnonzero(used)]
        self.sizes, self.costs = np.diff(self.members.indptr), candidates.costs()[tested]
        self.planned = np.array([each.planned for each in self.each])
        self.test = PermutationTest(self.members, normal_scores(self.values), self.units)
        self.extremes = self._permuted(self._strength(self.test))
        self._first = self.test, self.extremes  # before any slice is taken

    def _strength(self, test: PermutationTest, members: csr_array | None = None) -> np.ndarray:
        if not self.paired:
            return -test.z(members)
        return np.abs(test.z(members)) / self._excess_spread(
            test.scores, self.members if members is None else members
        )

    def _own_p_value(self, candidate: Candidate, mask: np.ndarray) -> float:
        """Of just these sentences against all the others, as the gap that is shown beside it is."""
        test, extremes = self._first
        strength = self._strength(test, csr_array(mask[None, self.used].astype(np.float32)))
        return float(_p_values(strength, np.array([candidate.planned]), extremes)[0])

    def _permuted(self, strength: np.ndarray) -> np.ndarray:
        """The permutations stop early once so many are as extreme that no slice could hold."""
        families, extremes = [self.planned, ~self.planned], np.zeros((2, 0))
        tops = np.array([[strength[family].max(initial=0)] for family in families])
        for batch in self.test.extremes(families, self.paired):
            extremes = np.hstack([extremes, batch])
            if (
                extremes.shape[1] >= _FEWEST
                and ((extremes >= tops).sum(axis=1) > LEVELS * PERMUTATIONS).all()
            ):
                break
        return extremes

    def steps(self) -> Iterator[tuple[Candidate, np.ndarray, float, float]]:
        """Each slice that holds, with its mask, its sign and its p-value."""
        strata = np.zeros(len(self.values), int)  # 0 outside every slice so far
        for step in range(1, _MOST + 1):
            z, strength = self.test.z(), self._strength(self.test)
            if step > 1:  # what a slice adds must lag too
                beyond = self.members @ (strata == 0)
                added = np.sign(z) * (self.members @ (self.test.scores * (strata == 0)))
                strength[(beyond < (1 - _CONTAINED) * self.sizes) | (added < 2 * np.sqrt(beyond))] = 0
                # Far from the threshold, new permutations would change nothing.
                if np.quantile(self.extremes[0], 0.9) < strength.max() < 1.15 * self.extremes.max():
                    self.extremes = self._permuted(strength)
            holding = np.flatnonzero(_p_values(strength, self.planned, self.extremes) <= LEVELS.sum())
            if not len(holding):
                return
            # The one that explains most for the length of its name.
            at = holding[(z**2 / 2 - self.costs)[holding].argmax()]
            unfitted = self.each[at], self.candidates.mask(self.tested[at])
            for candidate, mask in (self._named(*self._fitted(at, z[at])), unfitted):
                if (p_value := self._own_p_value(candidate, mask)) <= LEVELS.sum():
                    yield candidate, mask, np.sign(z[at]), max(p_value, LEAST_P)
                    break
            strata[mask[self.used] & (strata == 0)] = step
            scores = np.zeros(len(strata))
            for stratum in np.unique(strata):
                scores[strata == stratum] = normal_scores(self.values[strata == stratum])
            self.test = PermutationTest(self.members, scores / max(scores.std(), 1e-12), self.units)

    def _excess_spread(self, scores: np.ndarray, members: csr_array) -> np.ndarray:
        """Two equal systems differ more widely on some sentences, such as short ones. That is no finding."""
        sizes = np.diff(members.indptr)
        own = (members @ scores**2 - (members @ scores) ** 2 / sizes) / (sizes - 1)
        lengths = self.candidates.evaluation.lengths[self.candidates.rows][self.used]
        bins = np.searchsorted(np.quantile(lengths, [0.05, 0.15, 0.3, 0.5, 0.75]), lengths)
        usual = pd.Series(scores).groupby(bins).transform("var").fillna(1).to_numpy()
        return np.sqrt(np.maximum(own, members @ usual / sizes).clip(min=1))

    def _fitted(self, at: int, z: float) -> tuple[Candidate, np.ndarray]:
        """A slice that holds may be a rough view of a narrower pair, or of a wider region."""
        candidate, mask, sign = self.each[at], self.candidates.mask(self.tested[at]), np.sign(z)
        merit = z**2 / 2 - self.costs[at]
        plain = np.flatnonzero([each.kind not in ("region", "pair") for each in self.each])
        for base in [one for one in plain if one == at or self.each[one] in candidate.parts]:
            both = self.members[plain]
            both.data *= self.members[[base]].toarray()[0][both.indices]
            both.eliminate_zeros()
            strengths = (sign * self.test.z(both)).clip(min=0) * (np.diff(both.indptr) >= LEAST)
            merits = 0.95 * strengths**2 / 2 - self.costs[base] - self.costs[plain] - 3
            if merits.max() > merit:
                other, merit, z = plain[merits.argmax()], merits.max(), strengths[merits.argmax()]
                first, second = sorted([base, other])
                candidate = self.each[first] & self.each[second]
                mask = self.candidates.mask(self.tested[base]) & self.candidates.mask(self.tested[other])
        if candidate.kind == "column" or self.candidates.vectors is None:
            return candidate, mask
        region, strength = self._grown(mask, sign)
        if candidate.kind == "region":
            return (candidate, region if strength > abs(z) else mask)
        # A word stands for its region only if it is no weaker than the rest of the region.
        within = region[self.used] & ~mask[self.used]
        lags = [
            sign * self.test.scores[rows].sum() / max(rows.sum(), 1) for rows in (within, mask[self.used])
        ]
        return (REGION, region) if strength > 1.1 * abs(z) and lags[0] > 0.5 * lags[1] else (candidate, mask)

    def _named(self, candidate: Candidate, mask: np.ndarray) -> tuple[Candidate, np.ndarray]:
        """A value of a column, if the slice is nearly the same as one."""
        inside = mask[self.used]
        likeness = 2 * (self.members @ inside) / (self.sizes + inside.sum())
        likeness[[each.kind != "column" for each in self.each]] = 0
        if candidate.kind == "column" or likeness.max() < SAME:
            return candidate, mask
        return self.each[likeness.argmax()], self.candidates.mask(self.tested[likeness.argmax()])

    def _grown(self, seed: np.ndarray, sign: float) -> tuple[np.ndarray, float]:
        """The region that a slice is part of, and its |z|. A topic is spread over many branches of a tree.

        It is the side of a plane through the vectors where a ridge regression predicts low scores. A
        sentence's side comes from a fit without its document, so that its own output has no say in it.
        """
        used, features, groups = self.used, self.candidates.vectors, self.candidates.documents
        assert features is not None
        if groups is None or groups.max() < 2 * _FOLDS:
            groups = pd.factorize(self.candidates.frame["source"])[0]
        else:
            within = csr_array((np.ones(len(used), np.float32), (groups, np.arange(len(used)))))
            features = directions(within @ features)[groups]
        target = np.zeros(len(used), np.float32)
        target[used] = sign * self.test.scores
        folds = [np.flatnonzero(groups % _FOLDS == fold) for fold in range(_FOLDS)]
        fitted = [rows[used[rows]] for rows in folds]
        grams = np.array([features[rows].T @ features[rows] for rows in fitted], float)
        moments = np.array([target[rows] @ features[rows] for rows in fitted], float)
        ridge = (_RIDGE * np.trace(grams.sum(axis=0)) / features.shape[1] + 1e-9) * np.eye(features.shape[1])
        predicted = np.zeros(len(used))
        for rows, gram, moment in zip(folds, grams, moments, strict=True):
            plane = np.linalg.solve(grams.sum(axis=0) - gram + ridge, moments.sum(axis=0) - moment)
            predicted[rows] = features[rows] @ plane
        masks = predicted > np.quantile(predicted[used], np.linspace(0.5, 0.98, 25))[:, None]
        z = sign * self.test.z(csr_array(masks[:, used].astype(np.float32)))
        z[(masks[:, seed].mean(axis=1) < 0.6) | (masks[:, used].sum(axis=1) < LEAST)] = 0
        return masks[z.argmax()], float(z.max())


def _p_values(strength: np.ndarray, planned: np.ndarray, extremes: np.ndarray) -> np.ndarray:
    """Each against the extremes of its family, and scaled by that family's share of the level."""
    counts = [len(each) - np.searchsorted(np.sort(each), strength - 1e-4) for each in extremes]
    return np.where(planned, *np.add(counts, 1) / (extremes.shape[1] + 1) * (LEVELS.sum() / LEVELS)[:, None])


def _finding(
    candidates: Candidates, candidate: Candidate, values: np.ndarray, mask: np.ndarray, p_value: float
) -> Finding:
    known, rows = np.isfinite(values), candidates.rows[mask]
    documents = candidates.units
    label = candidate.label
    if candidate.kind == "region":
        chosen = np.zeros(len(candidates.evaluation), bool)
        chosen[rows] = True
        words = [f"“{each.word}”" for each in candidates.evaluation.words.distinctive(chosen, 4)]
        example = candidates.frame["source"][mask].iloc[0][:60]
        label = f"source is in the region of {', '.join(words)}" if words else f"source is like “{example}”"
    return Finding(
        label=label,
        query=candidate.query,
        rows=rows.tolist(),
        inside=mean_of(values[mask], None if documents is None else documents[mask]),
        outside=float(values[known & ~mask].mean()),
        delta=gap_between(values[known], mask[known], None if documents is None else documents[known]),
        p_value=p_value,
    )


def _minimum_detectable_effect(values: np.ndarray, threshold: float) -> tuple[int, float]:
    size = max(LEAST, int(float(f"{len(values) / 20:.1g}")))
    return size, float(
        (threshold + scipy.special.ndtri(POWER)) * values.std() * np.sqrt(1 / size + 1 / (len(values) - size))
    )
