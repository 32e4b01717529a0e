"""False findings and planted slices, by simulation. benchmarks/weak_slices.py does more, on real systems."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from lems_analysis.candidates import Candidates
from lems_analysis.ngram_vectors import ngram_vectors
from lems_analysis.permutation import PermutationTest, normal_scores
from lems_analysis.query import matching
from lems_analysis.statistics import gap_between
from lems_analysis.weak_slices import find_slices
from tests.in_memory import evaluation_of

COUNT = 600
DOCUMENTS = np.arange(COUNT) // 10
TOPICS = DOCUMENTS % 4


@pytest.fixture(scope="module")
def sources():
    """Each topic has its own words, and each document favours one of the shared ones."""
    random = np.random.default_rng(0)
    shared, *topics = (
        ["".join(random.choice(list("abcdefghik"), 5)) for _ in range(n)] for n in [30, *[150] * 4]
    )
    return [
        " ".join([*random.choice(shared + topics[topic], random.integers(3, 20)), shared[document % 30]])
        + " don't" * (random.random() < 0.06)
        + f" {random.integers(99)}" * (random.random() < 0.2)
        + random.choice(list("...?"))
        for document, topic in zip(DOCUMENTS, TOPICS, strict=True)
    ]


def candidates_of(sources, **columns):
    return Candidates(
        evaluation_of(sources, None, {"copy": sources}, columns=columns, vectors=ngram_vectors(sources))
    )


@pytest.fixture(scope="module")
def plain(sources):
    return candidates_of(sources, genre=np.arange(COUNT) % 3, comet=np.arange(COUNT) / COUNT)


@pytest.fixture(scope="module")
def grouped(sources):
    return candidates_of(sources, document=DOCUMENTS)


def noise(seed):
    return np.random.default_rng(seed).normal(size=COUNT)


def with_documents(seed):
    return noise(seed) + noise(seed + 1_000)[DOCUMENTS]


def test_every_query_finds_its_slice_and_no_score_makes_one(plain):
    named = [at for at, each in enumerate(plain.each) if each.query]
    assert {each.kind for each in plain.each} >= {
        "column",
        "length",
        "trait",
        "mark",
        "word",
        "pair",
        "region",
    }
    for at in [*named[:30], *named[30::7]]:
        assert np.array_equal(matching(plain.each[at].query, plain.evaluation), plain.mask(at)), plain.each[
            at
        ]
    assert not any("comet" in each.label for each in plain.each)


def test_chance_is_seldom_reported(plain, grouped):
    lengths = plain.evaluation.lengths
    nulls = [
        lambda seed: find_slices(plain, noise(seed)),
        lambda seed: find_slices(plain, 100.0 * (noise(seed) > -1.3)),
        lambda seed: find_slices(grouped, with_documents(seed)),
        lambda seed: find_slices(plain, noise(seed) / lengths, paired=True),
    ]
    shown = [sum(bool(null(seed).slices) for seed in range(30)) for null in nulls]
    assert max(shown) <= 4 and sum(shown) <= 8
    # The same scores mislead when the documents are not known.
    assert sum(bool(find_slices(plain, with_documents(seed)).slices) for seed in range(20)) >= 6


@pytest.mark.parametrize(
    "query", ["has:digit", '"?"', '"don\'t"', "length>17", "genre=1", "genre=2 has:digit"]
)
def test_a_planted_slice_is_found_alone_and_named(plain, query):
    planted = matching(query, plain.evaluation)
    [found] = find_slices(plain, noise(7) - 2 * planted).slices
    assert (found.query, found.rows) == (query, np.flatnonzero(planted).tolist())
    assert found.delta.interval[0] < -2 < found.delta.interval[1]
    assert find_slices(plain, 2 * planted - noise(7), lower_is_better=True).slices[0].rows == found.rows


def test_two_faults_that_overlap_are_two_slices(plain):
    digit, question = matching("has:digit", plain.evaluation), matching('"?"', plain.evaluation)
    found = find_slices(plain, noise(2) - 2 * digit - 1.2 * question).slices
    assert [each.query for each in found] == ["has:digit", '"?"']


def test_a_topic_that_no_column_names_is_found_as_a_region(grouped):
    found = find_slices(grouped, noise(3) - 1.5 * (TOPICS == 2)).slices[0]
    assert found.query is None and "region" in found.label
    assert 2 * (TOPICS[found.rows] == 2).sum() / (len(found.rows) + COUNT / 4) > 0.9


@pytest.mark.parametrize("sign", [1, -1])
def test_two_systems_that_differ_only_in_a_slice(plain, sign):
    planted = matching('"?"', plain.evaluation)
    [found] = find_slices(plain, sign * planted * (3 + noise(4)), paired=True).slices
    assert (found.query, np.sign(found.delta.value), found.outside) == ('"?"', sign, 0)


def test_the_gap_that_is_called_visible_is_mostly_seen(plain):
    size, gap = find_slices(plain, noise(0)).minimum_detectable_effect
    words = [at for at, each in enumerate(plain.each) if each.kind == "word"]
    planted = plain.mask(min(words, key=lambda at: abs(plain.mask(at).sum() - size)))
    seen = [
        sum(bool(find_slices(plain, noise(seed) - share * gap * planted).slices) for seed in range(20))
        for share in (1, 0.5)
    ]
    assert seen[0] >= 12 and seen[1] <= 6


def test_missing_scores_few_sentences_and_repeats(plain, sources):
    planted = matching("has:digit", plain.evaluation)
    values = np.where(np.arange(COUNT) % 2, noise(5) - 2 * planted, np.nan)
    assert find_slices(plain, values).slices[0].rows == np.flatnonzero(planted & np.isfinite(values)).tolist()
    assert find_slices(plain, np.zeros(COUNT)).slices == []
    assert find_slices(candidates_of(sources[:12]), noise(0)[:12]).minimum_detectable_effect is None
    assert find_slices(candidates_of(sources[:100] * 6), np.tile(noise(0)[:100], 6)).slices == []


def test_the_statistic_is_generalised_least_squares():
    scores, members = normal_scores(with_documents(0)), np.random.default_rng(0).random((5, COUNT)) < 0.2
    means = scores.reshape(-1, 10).mean(axis=1)
    scores += (normal_scores(means) * means.std() - means)[DOCUMENTS]
    members[0] = TOPICS == 0
    test = PermutationTest(csr_array(members.astype(np.float32)), scores, DOCUMENTS)
    inverse = np.linalg.inv(test._within * np.eye(COUNT) + test._between * (DOCUMENTS[:, None] == DOCUMENTS))
    for inside, z in zip(members, test.z(), strict=True):
        design = np.column_stack([np.ones(COUNT), inside])
        covariance = np.linalg.inv(design.T @ inverse @ design)
        assert z == pytest.approx(
            (covariance @ design.T @ inverse @ scores)[1] / covariance[1, 1] ** 0.5, abs=1e-3
        )


def test_intervals_cover_when_a_slice_is_whole_documents():
    def covered(documents):
        gaps = [gap_between(with_documents(seed), DOCUMENTS < 12, documents) for seed in range(200)]
        return np.mean([gap.interval[0] < 0 < gap.interval[1] for gap in gaps])

    assert covered(None) < 0.8 < 0.92 < covered(DOCUMENTS) < 1


def test_vectors_keep_the_similarities_of_scikit_learns_tf_idf(sources):
    texts = sources[:40]
    ours = ngram_vectors(texts)
    theirs = TfidfVectorizer(analyzer="char", ngram_range=(3, 5), sublinear_tf=True).fit_transform(
        [f" {text} " for text in texts]
    )
    assert ours @ ours.T == pytest.approx((theirs @ theirs.T).toarray(), abs=0.02)
    assert np.isfinite(ngram_vectors(["", "a"])).all() and np.isfinite(ngram_vectors([""])).all()
