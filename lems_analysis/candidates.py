"""Every slice that is searched. Sources and columns alone define them, so one set serves all systems."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from bitext.outputs import DOCUMENT
from bitext.splits import sample_rows
from bitext.wording import counted
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.query import (
    ENDINGS,
    LETTER,
    TRAITS,
    UNSPACED,
    comparing,
    containing,
    having,
    numbers_in,
    quoted,
)
from lems_analysis.text import join_words
from lems_analysis.vectors import directions

LEAST = 10  # sentences in a slice
SAME = 0.9  # two sets of sentences with this F1 go by one name
_PLANNED_VALUES = 30  # a column with more is searched like words
_MOST_PHRASES = 10_000  # of each length
_LEAVES = 2_500  # sentences that a tree is grown on; each other one joins its nearest
_PAIRED, _BROAD = 32, 0.04  # how many slices are paired, and their least share of the sentences


@dataclass(frozen=True)
class Candidate:
    kind: str  # column, length, trait, mark, word, phrase, pair or region
    label: str
    query: str | None
    planned: bool = False  # one of the few that anyone would look at, which are corrected as their own family
    columns: tuple[str, ...] = ()
    parts: tuple["Candidate", ...] = ()

    def __and__(self, other: "Candidate") -> "Candidate":
        rest = other.label if self.kind == "column" else other.label.removeprefix("source has ")
        query, columns = f"{self.query} {other.query}", self.columns + other.columns
        return Candidate("pair", f"{self.label} and {rest}", query, False, columns, (self, other))


REGION = Candidate("region", "", None)


class Candidates:
    """`members` is (candidates, sentences), over the tested `rows`. Only `regions` need the vectors."""

    def __init__(self, evaluation: Evaluation, regions: bool = True) -> None:
        self.evaluation, self.rows = evaluation, np.flatnonzero(evaluation.tested)
        self.frame = evaluation.sentences.iloc[self.rows]
        self.units = None if evaluation.units is None else evaluation.units[self.rows]
        self.documents = self.units if DOCUMENT in self.frame else None
        self.vectors: np.ndarray | None = None
        if regions:
            vectors = evaluation.vectors[self.rows].astype(np.float32)
            self.vectors = directions(vectors - vectors.sum(axis=0) / max(len(self.rows), 1))
        self.each: list[Candidate] = []
        self.members = csr_array((0, len(self.rows)), dtype=bool)
        if len(self.rows) < 2 * LEAST:
            return
        for candidates, members in self._columns():
            self._add(candidates, members)
        # Where “?” only ever ends a source, the mark is the plainer name, so endings come last.
        traits = self._traits([trait for trait in TRAITS if trait not in ENDINGS])
        for candidates, members in [self._lengths(), traits, *self._phrases(), self._traits(ENDINGS)]:
            self._add(candidates, members)
        self._add(*self._pairs())
        for members in self._regions():
            self._add([REGION] * members.shape[0], members)
        # Of slices with the same sentences, the first is the plainest.
        sums = self.members @ np.random.default_rng(0).integers(1 << 40, size=len(self.rows))
        order = np.argsort([not each.planned for each in self.each], kind="stable")
        first = np.sort(order[np.unique(sums[order], return_index=True)[1]])
        self.each, self.members = [self.each[at] for at in first], self.members[first].astype(np.float32)

    def mask(self, at: int) -> np.ndarray:
        return self.members[[at]].toarray()[0] > 0

    def costs(self) -> np.ndarray:
        """In nats, how much it takes to name each: the more there are of a kind, the less one explains."""
        counts = Counter((each.kind, each.planned) for each in self.each)
        return np.log([counts[each.kind, each.planned] for each in self.each])

    def repeats(self) -> np.ndarray:
        """Sentences that an earlier one repeats, with its reference and groups. They are no new evidence."""
        columns = {column for each in self.each if each.planned for column in each.columns}
        return self.frame.duplicated(["source", "reference", *columns]).to_numpy()

    def _add(self, candidates: list[Candidate], members: csr_array | list[np.ndarray]) -> None:
        if candidates:
            members = members if isinstance(members, csr_array) else csr_array(np.array(members))
            sizes = np.diff(members.indptr)
            kept = np.flatnonzero((sizes >= LEAST) & (sizes <= len(self.rows) - LEAST))
            self.each += [candidates[at] for at in kept]
            self.members = vstack([self.members, members[kept]], "csr")

    def _is_listed(self, mask: np.ndarray) -> bool:
        """Whether nearly the same sentences are a candidate already, under a name that says more."""
        return bool(
            (
                2 * (self.members @ mask.astype(int)) >= SAME * (np.diff(self.members.indptr) + mask.sum())
            ).any()
        )

    def _columns(self) -> Iterator[tuple[list[Candidate], csr_array | list[np.ndarray]]]:
        for column in filter(
            self.frame.__contains__, [*self.evaluation.describing_columns, "split", "filter"]
        ):
            name, cells = column.removeprefix(USER_COLUMN), self.frame[column]
            codes, values = pd.factorize(cells.astype("string").fillna(""))
            few = len(values) <= _PLANNED_VALUES
            common = np.flatnonzero(np.bincount(codes) >= LEAST)
            if column == "filter":
                common = common[[not self._is_listed(codes == code) for code in common]]
            yield (
                [
                    Candidate(
                        "column",
                        f"{name} is {value or 'empty'}",
                        comparing(column, "=", value),
                        few,
                        (column,),
                    )
                    for value in values[common]
                ],
                _presence(codes, np.arange(len(codes)), len(values), len(codes))[common],
            )
            numbers = numbers_in(cells)
            if column != "filter" and len(values) > 3 and np.isfinite(numbers).mean() > 0.5:
                cuts = np.unique(
                    np.quantile(numbers[np.isfinite(numbers)], np.arange(1, 10) / 10, method="lower")
                )
                bounds = [(sign, float(f"{cut:.6g}")) for cut in cuts for sign in ("<=", ">")]
                words = {"<=": "at most", ">": "over"}
                yield (
                    [
                        Candidate(
                            "column",
                            f"{name} is {words[sign]} {cut:.12g}",
                            comparing(column, sign, f"{cut:.12g}"),
                            columns=(column,),
                        )
                        for sign, cut in bounds
                    ],
                    [numbers <= cut if sign == "<=" else numbers > cut for sign, cut in bounds],
                )

    def _lengths(self) -> tuple[list[Candidate], list[np.ndarray]]:
        lengths = self.evaluation.lengths[self.rows]
        short, long = (np.quantile(lengths, shares, method="lower") for shares in ([0.1, 0.25], [0.75, 0.9]))
        candidates, members = [], []
        for cut in np.unique(np.quantile(lengths, np.arange(1, 100) / 100, method="lower")):
            words = counted(cut, self.evaluation.length_unit)
            if cut <= np.quantile(lengths, 0.6):
                candidates.append(
                    Candidate("length", f"source has at most {words}", f"length<={cut}", cut in short)
                )
                members.append(lengths <= cut)
            if cut >= np.quantile(lengths, 0.3):
                candidates.append(
                    Candidate("length", f"source has over {words}", f"length>{cut}", cut in long)
                )
                members.append(lengths > cut)
        return candidates, members

    def _traits(self, traits: Collection[str]) -> tuple[list[Candidate], list[np.ndarray]]:
        candidates = [
            Candidate("trait", f"source has {TRAITS[trait][0]}", f"has:{trait}") for trait in traits
        ]
        return candidates, [
            containing(self.frame["source"], pattern)
            if (pattern := TRAITS[trait][1])
            else having(trait, self.evaluation)[self.rows]
            for trait in traits
        ]

    def _phrases(self) -> Iterator[tuple[list[Candidate], csr_array]]:
        """Words with an apostrophe, marks, other words, and phrases of two or three words."""
        text = pc.utf8_lower(
            pa.chunked_array([pa.array(self.frame["source"], pa.large_string())]).combine_chunks()
        )
        for alike, plain in [("[’‘ʼ]", "'"), ("[“”„]", '"')]:
            text = pc.replace_substring_regex(text, alike, plain)
        chunks = pc.utf8_split_whitespace(
            pc.replace_substring_regex(text, rf"([{UNSPACED}]|[^{LETTER}\s])", r" \1 ")
        )
        flat = pc.list_flatten(chunks)
        filled = np.array(pc.not_equal(flat, ""))
        coded = pc.dictionary_encode(flat.filter(filled))
        words, ids = coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)
        rows = pc.list_parent_indices(chunks).to_numpy()[filled]
        is_word = np.array(pc.match_substring_regex(coded.dictionary, f"[{LETTER}]"))[ids]
        apostrophe = ids == (words.index("'") if "'" in words else -1)

        def found(kind: str, starts: np.ndarray, length: int) -> tuple[list[Candidate], csr_array]:
            keys = ids[starts]
            for step in range(1, length):
                keys = pd.factorize(keys)[0] * len(words) + ids[starts + step]
            codes, distinct = pd.factorize(keys)
            members = _presence(codes, rows[starts], len(distinct), len(self.rows))
            sizes, example = np.diff(members.indptr), np.empty(len(distinct), int)
            example[codes] = starts
            common = np.argsort(-sizes, kind="stable")[: min(_MOST_PHRASES, (sizes >= LEAST).sum())]
            spelt = [_joined([words[word] for word in ids[at : at + length]]) for at in example[common]]
            return [Candidate(kind, f"source has “{each}”", quoted(each)) for each in spelt], members[common]

        two = rows[1:] == rows[:-1]
        three = two[1:] & two[:-1] & is_word[:-2] & is_word[2:]
        yield found("word", np.flatnonzero(three & apostrophe[1:-1]), 3)
        yield found("mark", np.flatnonzero(~is_word), 1)
        yield found("word", np.flatnonzero(is_word), 1)
        whole = is_word & ~np.roll(apostrophe, 1) & ~np.roll(apostrophe, -1)
        yield found("phrase", np.flatnonzero(two & whole[1:] & whole[:-1]), 2)
        yield found("phrase", np.flatnonzero(three & whole[:-2] & whole[1:-1] & whole[2:]), 3)

    def _pairs(self) -> tuple[list[Candidate], list[np.ndarray] | csr_array]:
        shares = np.diff(self.members.indptr) / len(self.rows)
        plain = [at for at, each in enumerate(self.each) if each.planned or each.kind in ("trait", "mark")]
        words = [at for at, each in enumerate(self.each) if each.kind == "word"]
        broad = [
            [at for at in group if _BROAD <= shares[at] <= 0.6][:most]
            for group, most in [(plain, _PAIRED), (words, _PAIRED // 2)]
        ]
        pairs = [*combinations(broad[0], 2), *((one, word) for one in broad[0] for word in broad[1])]
        if not pairs:
            return [], []
        first, second = np.transpose(pairs)
        parts = [slice(at, at + 50) for at in range(0, len(pairs), 50)]
        both = vstack([self.members[first[part]] * self.members[second[part]] for part in parts], "csr")
        narrower = np.diff(both.indptr) / len(self.rows) < 0.8 * np.minimum(shares[first], shares[second])
        kept = np.flatnonzero(narrower)
        return [self.each[first[at]] & self.each[second[at]] for at in kept], both[kept]

    def _regions(self) -> Iterator[csr_array]:
        """The branches of a Ward tree over the sentences, and of one over the documents."""
        if self.vectors is None:
            return
        yield _branches(self.vectors, LEAST * min(1, _LEAVES / len(self.rows)))
        if self.documents is not None and 3 < (count := self.documents.max() + 1) < len(self.rows) / 2:
            within = _presence(self.documents, np.arange(len(self.rows)), count, len(self.rows))
            yield _branches(directions(within @ self.vectors), 2) @ within


def _presence(codes: np.ndarray, rows: np.ndarray, kinds: int, sentences: int) -> csr_array:
    places = codes.astype(np.int32), rows.astype(np.int32)
    return csr_array((np.ones(len(rows), bool), places), (kinds, sentences))


def _joined(words: list[str]) -> str:
    return "".join(words) if "'" in words else join_words(words)


def _branches(vectors: np.ndarray, least: float) -> csr_array:
    """(branches, vectors), for those with from `least` leaves to half. The vectors have unit length."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    leaves = vectors[sample_rows(len(vectors), _LEAVES)]
    tree = linkage(np.sqrt(squareform(2 - 2 * leaves @ leaves.T, checks=False).clip(min=0)), "ward")
    place = np.argsort(leaves_list(tree))  # a branch's leaves lie together in this order
    starts = place.tolist()
    for left, right in tree[:, :2].astype(int).tolist():
        starts.append(min(starts[left], starts[right]))
    if len(leaves) < len(vectors):
        blocks = np.array_split(vectors, -(-len(vectors) // 2_000))
        place = place[np.concatenate([(block @ leaves.T).argmax(axis=1) for block in blocks])]
    order = np.argsort(place, kind="stable")
    edges = np.searchsorted(place[order], np.arange(len(leaves) + 1))
    members = [
        order[edges[start] : edges[start + size]]
        for start, size in zip(starts[len(leaves) :], tree[:, 3].astype(int), strict=True)
        if max(least, 2) <= size <= len(leaves) / 2
    ]
    codes = np.repeat(np.arange(len(members)), list(map(len, members)))
    return _presence(codes, np.concatenate([order[:0], *members]), len(members), len(vectors))
