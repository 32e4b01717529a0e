import numpy as np
import pytest
from scipy import stats

from benchmarks.false_wins import NOISES, rates
from lems_analysis.statistics import correlation, difference, sentence_values


def ratio(counts):
    return 100 * counts[..., 0] / counts[..., 1]


def test_the_values_of_an_accuracy_are_its_sentences_own_scores():
    right = np.random.default_rng(0).integers(2, size=(3, 40))
    counts = np.stack([right, np.ones_like(right)], axis=-1)
    assert sentence_values(counts, ratio) == pytest.approx(100 * right, abs=1e-9)


def test_a_ratio_of_sums_gets_the_interval_that_the_bootstrap_gives():
    rng = np.random.default_rng(1)
    lengths = rng.integers(2, 40, 400)
    first, second = (np.stack([rng.binomial(lengths, p), lengths], axis=-1) for p in (0.62, 0.6))
    found = difference(sentence_values(first, ratio), sentence_values(second, ratio))
    draws = rng.integers(400, size=(4000, 400))
    resampled = ratio(first[draws].sum(axis=1)) - ratio(second[draws].sum(axis=1))
    assert found.value == pytest.approx(ratio(first.sum(axis=0)) - ratio(second.sum(axis=0)))
    assert found.interval == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.1)


def test_one_seed_is_the_paired_t_test():
    first, second = np.random.default_rng(2).normal(50, 10, (2, 30))
    found, expected = difference(first, second), stats.ttest_rel(first, second)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_when_only_seeds_differ_it_is_the_t_test_over_seeds():
    gains = np.array([1.0, 2.5, 0.4, 1.8])
    found = difference(np.tile(gains[:, None], 50), np.zeros((4, 50)))
    assert found.p_value == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)


def test_seeds_that_each_gain_one_sentence_prove_nothing():
    found = difference(100 * np.eye(3, 120), np.zeros((3, 120)))
    assert found.sign == 0
    assert found.interval[0] < 0 < found.value


def test_identical_models_and_a_lone_sentence_are_no_win():
    same = np.random.default_rng(3).random((3, 20))
    assert (difference(same, same).value, difference(same, same).p_value) == (0, 1)
    assert difference(np.full((3, 1), 100.0), np.zeros((3, 1))).p_value == 1


@pytest.mark.parametrize("comparisons", [1, 5])
def test_the_interval_leaves_out_zero_exactly_when_p_is_small(comparisons):
    rng = np.random.default_rng(4)
    tables = [rng.normal(rng.normal(1, 0.5, (seeds, 1)), 5, (seeds, 60)) for seeds in (1, 2, 3, 5) * 50]
    found = [difference(table, 0 * table, comparisons) for table in tables]
    assert {estimate.sign for estimate in found} >= {0, 1}
    assert all(bool(e.sign) == (not e.interval[0] <= 0 <= e.interval[1]) for e in found)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("seeds", "counts"), [(3, 1), (3, 5), (5, 5)])
def test_false_wins_stay_under_five_percent(noise, seeds, counts):
    found = rates(NOISES[noise], seeds, counts, gain=0, trials=400)
    assert found["wins"] <= 5
    assert found["differences"] <= 7  # 5%, and the error of 400 trials


def test_one_seed_is_not_enough_when_seeds_matter():
    assert rates(NOISES["both"], 1, 5, gain=0, trials=200)["differences"] > 15


def test_a_true_gain_is_found_and_covered():
    found = rates(NOISES["sentences"], 5, 5, gain=7, trials=200)
    assert found["wins"] > 85
    assert found["coverage"] > 92


def scores_following(rng, silhouettes, slope):
    seeds, counts = silhouettes.shape
    return (
        slope * silhouettes[..., None]
        + rng.normal(0, 5, (seeds, 1, 1))
        + rng.normal(0, 1, (seeds, counts, 1))
        + rng.normal(0, 10, (counts, 100))
        + rng.normal(0, 10, (seeds, counts, 100))
    )


def test_correlation_is_pearsons_within_seeds():
    rng = np.random.default_rng(5)
    silhouettes = rng.random((5, 5))
    values = scores_following(rng, silhouettes, 20)
    centred = [(table - table.mean(axis=1, keepdims=True)).ravel() for table in (silhouettes, values.mean(2))]
    found = correlation(silhouettes, values)
    assert found.value == pytest.approx(stats.pearsonr(*centred).statistic)
    assert found.sign == 1


def test_a_false_correlation_is_rare_though_seeds_share_their_sentences():
    rng = np.random.default_rng(6)
    silhouettes = np.linspace(0.4, 0.1, 5) + rng.normal(0, 0.02, (5, 5))
    false = [correlation(silhouettes, scores_following(rng, silhouettes, 0)).sign != 0 for _ in range(500)]
    assert 0.02 < np.mean(false) < 0.075


def test_there_is_no_correlation_without_spread():
    values = np.random.default_rng(7).random((3, 2, 10))
    assert correlation(np.ones((3, 2)), values) is None
    assert correlation(np.array([[0.1, 0.2]]), values[:1]) is None
