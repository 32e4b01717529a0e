import numpy as np
import pandas as pd

from lems_analysis.words import WordIndex


def test_words_lose_their_case_and_punctuation_but_not_their_vowel_signs():
    index = WordIndex(pd.Series(["A dog, a DOG's bone!", "బల్ల పైన.", "我爱猫。", "?", "dogs"]))
    assert list(index.words) == ["a", "dog", "dog's", "bone", "బల్ల", "పైన", "我", "爱", "猫", "dogs"]
    assert index.lengths.tolist() == [5, 2, 3, 0, 1]
    assert index.presence.toarray()[:, 1].tolist() == [True, False, False, False, False]


def test_planted_words_set_their_sentences_apart():
    random = np.random.default_rng(0)
    chosen = np.arange(1_000) < 200
    probabilities = {
        "the": (0.9, 0.9),
        "of": (0.8, 0.45),
        "snow": (0.3, 0.01),
        "sand": (0.01, 0.4),
        "odd": (0.01, 0),
    }
    has = {word: random.random(1_000) < np.where(chosen, *pair) for word, pair in probabilities.items()}
    index = WordIndex(
        pd.Series([" ".join(w for w in has for _ in range(2) if has[w][row]) for row in range(1_000)])
    )
    first, second = index.distinctive(chosen, 2)
    assert (first.word, second.word) == ("snow", "of")
    assert (first.inside, first.outside) == (has["snow"][chosen].mean(), has["snow"][~chosen].mean())
    assert index.distinctive(chosen | True, 2) == index.distinctive(chosen & False, 2) == []


def test_sentences_without_a_word():
    index = WordIndex(pd.Series(["?", "..."]))
    assert index.distinctive(np.array([True, False]), 3) == []
