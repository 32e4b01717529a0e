"""The phrases that recur in some sentences, and those that would name a group of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import regex
from scipy.sparse import csr_array, hstack

from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.text import join_words

_RUN = rf"(?:(?!{UNSPACED_SCRIPT.pattern})[\w\u200c\u200d])+"
_TOKEN = regex.compile(rf"{UNSPACED_SCRIPT.pattern}\p{{M}}*|(?:\p{{L}}\.){{2,}}|{_RUN}(?:['’.-]{_RUN})*|\S")
_WORD = regex.compile(r"\p{L}")
_ASKING = frozenset(["how", "what", "which", "who", "where", "when", "why"])
_ENGLISH = _ASKING | frozenset(
    """a about after against all along also am an and another any are around as at be because been before
    behind being both but by can can't could did didn't do does doesn't don't down during each for from get
    had has have he her here him his i i'll i'm i've if in into is it it's its just let ll many may me more
    most much my near next no not now of off on one onto or other our out over re said says shall she should
    so some such than that that's the their them then there these they this those through to too under up us
    ve very was we were what's while will with would you you're your""".split()  # noqa: SIM905
)
_WORDS, _CHARACTERS = 4, 7  # the most in a phrase, where a script has spaces and where it has none
_STEM = 5  # letters, so that "rivers" adds nothing to "river"
_READ = 400  # characters of a sentence
_BOUND = 0.8  # a phrase that is this often part of one longer phrase is a fragment of it
_LEAST_EVIDENCE = 5.0  # nats
_WELL_COVERED = 0.3


@dataclass(frozen=True)
class Keyphrase:
    text: str
    stems: frozenset[str]  # the first letters of the words that carry meaning


class Phrases:
    """A phrase crosses no punctuation, and has no function word at its ends, unless it opens a question."""

    def __init__(self, sentences: Sequence[str]) -> None:
        tokens = [[*_TOKEN.findall(text[:_READ]), "."] for text in sentences]
        rows = np.repeat(np.arange(len(tokens)), list(map(len, tokens)))
        self._spellings = np.array([token for each in tokens for token in each], object)
        spelling, spellings = pd.factorize(self._spellings)
        word_of, words = pd.factorize(pd.Series([each.lower().replace("’", "'") for each in spellings]))
        self._ids, self._words = word_of[spelling], words.tolist()
        letters, unspaced = (
            np.array([bool(pattern.search(word)) for word in self._words])[self._ids]
            for pattern in (_WORD, UNSPACED_SCRIPT)
        )
        asking = words.isin(_ASKING)[self._ids]
        functional, doubtful = self._function_words(letters, unspaced, len(tokens))
        self._meaningful = letters & ~functional

        starts, keys, levels = np.flatnonzero(letters), self._ids[letters], []
        for length in range(1, _CHARACTERS + 1):
            keys = pd.factorize(keys)[0]
            counts = np.bincount(keys)[keys]
            starts, keys, counts = starts[counts > 1], keys[counts > 1], counts[counts > 1]
            whole = (self._meaningful | asking)[starts] & self._meaningful[starts + length - 1]
            levels.append((starts[whole], keys[whole], counts[whole]))
            goes_on = letters[starts + length] & (unspaced[starts] | (length < _WORDS))
            goes_on &= unspaced[starts + length] == unspaced[starts]
            starts = starts[goes_on]
            keys = keys[goes_on] * len(words) + self._ids[starts + length]

        parts, examples, lengths, unfinished = [], [], [], []
        for length, (starts, keys, counts) in enumerate(levels, 1):
            longer = np.zeros(len(rows))  # at each start, the count of the commonest phrase around this one
            for extra, (others, _, often) in enumerate(levels[length:], 1):
                for shift in range(extra + 1):
                    longer[others + shift] = np.maximum(longer[others + shift], often)
            # Sentences start with a capital, so a later occurrence shows the spelling better.
            order = np.argsort(rows[starts - 1] != rows[starts], kind="stable")
            _, first, codes = np.unique(keys[order], return_index=True, return_inverse=True)
            starts, counts = starts[order], counts[order]
            around = np.zeros(len(first))
            np.maximum.at(around, codes, longer[starts])
            kept = (around < _BOUND * counts[first]) & ((length > 1) | ~unspaced[starts[first]])
            presence = csr_array(
                (np.ones(len(codes), bool), (rows[starts], codes)), (len(tokens), len(first))
            )
            parts.append(presence[:, np.flatnonzero(kept)])
            examples.append(starts[first[kept]])
            lengths.append(np.full(kept.sum(), length))
            # Such as "capital of new", which nearly always runs on into another word.
            followed = np.bincount(codes, (self._meaningful & ~unspaced)[starts + length])
            unfinished.append((followed > 0.9 * counts[first])[kept])
        self._presence = hstack(parts, "csr")  # (sentences, phrases)
        self._starts, self._lengths = np.concatenate(examples), np.concatenate(lengths)
        self._totals = np.bincount(self._presence.indices, minlength=len(self._starts))
        carried = np.r_[0, np.cumsum(np.where(unspaced | doubtful, 0.5, 1) * self._meaningful)]
        meaning = carried[self._starts + self._lengths] - carried[self._starts]
        self._worth = np.interp(meaning, [0.5, 1, 2, 3], [0.3, 1, 2.2, 2.8]) * np.where(
            np.concatenate(unfinished), 0.2, 1
        )

    def naming(
        self, rows: np.ndarray, said: Collection[str] = (), taken: Collection[str] = ()
    ) -> list[Keyphrase]:
        """The phrase that most sets these sentences apart; and a second, if it is one word or uncommon.

        A phrase must add a stem to those already `said`, and not be one of the `taken`.
        """
        found, counts = np.unique(self._presence[rows].indices, return_counts=True)
        rest = (self._totals[found] - counts + 0.5) / (self._presence.shape[0] - len(rows) + 1)
        ratios = counts / max(len(rows), 1) / rest
        evidence = (counts - 1) * np.log(ratios)
        evidence = evidence - counts * (1 - 1 / ratios)  # as of a Poisson count
        fit = np.flatnonzero((ratios >= 2) & (evidence >= _LEAST_EVIDENCE))
        phrases: list[Keyphrase] = []
        for at in fit[np.argsort(-(evidence * self._worth[found])[fit], kind="stable")][:60]:
            phrase = self._phrase(found[at])
            repeats = any(phrase.stems & other.stems for other in phrases)
            if repeats or phrase.text.lower() in taken or all(stem in said for stem in phrase.stems):
                continue
            if phrases and len(phrases[0].text + phrase.text) > 30:
                break
            phrases.append(phrase)
            if len(phrases) == 2 or (len(phrase.stems) > 1 and counts[at] >= _WELL_COVERED * len(rows)):
                break
        return phrases

    def _phrase(self, number: int) -> Keyphrase:
        span = slice(self._starts[number], self._starts[number] + self._lengths[number])
        text = join_words(self._spellings[span])
        return Keyphrase(
            text, frozenset(self._words[word][:_STEM] for word in self._ids[span][self._meaningful[span]])
        )

    def _function_words(
        self, letters: np.ndarray, unspaced: np.ndarray, sentences: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The tokens that are, and those that may be. Outside English, they are the short and common ones."""
        english = np.array([word in _ENGLISH for word in self._words])[self._ids]
        sizes = np.array(list(map(len, self._words)))[self._ids]
        if english.sum() > 0.2 * letters.sum():
            return english | (sizes == 1) & ~unspaced, np.zeros(len(sizes), bool)
        shares = np.bincount(self._ids)[self._ids] / sentences
        common = (shares > 0.02) & ~unspaced
        return np.where(unspaced, shares > 0.25, (sizes == 1) | (sizes <= 3) & common), (sizes <= 5) & common
