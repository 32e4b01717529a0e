"""New pairs, with another name or a whole question where a name stood (after Jia and Liang, 2016)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bitext.terms import CLOSE, NEW_VARIABLE, OPEN, numbered_variables, relative_variables
from bitext.tokenisers import SPACE
from lems_core.recurrent.batches import TokenPair

Tokens = tuple[str, ...]
_COPIED_SHARE = 0.8  # a name's words are nearly always in the source when they are in the target
_DROP_FINAL_MARK = 0.2
_LONGEST_PHRASE = 9  # source tokens; a longer one makes a question that nobody would ask


class Name(NamedTuple):
    """How a source says it, and how a target does, with the target's tokens that show its kind around it."""

    source: Tokens
    target: Tokens

    @property
    def kind(self) -> tuple[str, str]:
        return self.target[0], self.target[-1]


class Nester:
    """From "rivers in texas" and "what is the largest state", makes "rivers in the largest state"."""

    def __init__(self, pairs: Sequence[TokenPair], kind_of_answer: Callable[[list[str]], str | None]) -> None:
        """`kind_of_answer` gives the functor, such as `_stateid`, that would name what a form finds."""
        [(article, _)] = Counter(
            token for source, _ in pairs for token in source if token[-1].isalpha()
        ).most_common(1)
        self.phrases: dict[str, list[TokenPair]] = defaultdict(list)
        for source, target in pairs:
            # What makes it a question is its first word, or all that comes before an early article.
            start = source.index(article) if article in source[:3] else 1
            phrase = [token for token in source[start:] if token.lstrip(SPACE) not in "?.!"]
            if (
                1 < len(phrase) <= _LONGEST_PHRASE
                and target[1:2] == [NEW_VARIABLE]
                and (kind := kind_of_answer(target))
            ):
                self.phrases[kind].append((phrase, target))

    def nest(self, pair: TokenPair, words: slice, term: slice, rng: np.random.Generator) -> TokenPair:
        """`pair` with a phrase for the name at `words`, if its `term` is in a goal like `const(B, term)`."""
        source, target = pair
        phrases = self.phrases.get(target[term.start].partition("/")[0])
        host, goal = numbered_variables(target), term.start - 2
        if not phrases or goal < 0 or not target[goal].endswith("/2") or not isinstance(host[goal + 1], int):
            return pair
        phrase, form = phrases[rng.integers(len(phrases))]
        # The phrase's answer variable becomes the name's, and its others are new.
        goals = [
            token if isinstance(token, str) else host[goal + 1] if token == 0 else len(host) + token
            for token in numbered_variables(form)[2:]
        ]
        if goals[0] == OPEN and target[:goal].count(OPEN) > target[:goal].count(CLOSE):
            goals = goals[1:-1]
        return (
            [*source[: words.start], *phrase, *source[words.stop :]],
            relative_variables([*host[:goal], *goals, *host[term.stop :]]),
        )


class Recombiner:
    def __init__(
        self,
        pairs: Sequence[TokenPair],
        listed: Sequence[TokenPair] = (),
        nester: Nester | None = None,
        nesting: float = 0.0,
    ) -> None:
        """Names are the `listed` ones or, without a list, whatever the targets copy from their sources."""
        names = [Name(tuple(source), tuple(target)) for source, target in listed] or _copied_names(pairs)
        self.pairs, self.nester, self.nesting = pairs, nester, nesting
        self.of_kind: dict[tuple[str, str], list[Name]] = defaultdict(list)
        by_first_word: dict[str, list[Name]] = defaultdict(list)
        for name in dict.fromkeys(names):
            self.of_kind[name.kind].append(name)
            by_first_word[name.source[0]].append(name)
        self.templates: list[tuple[TokenPair, list[Name]]] = []
        for source, target in pairs:
            present = [
                name
                for word in dict.fromkeys(source)
                for name in by_first_word.get(word, [])
                if len(self.of_kind[name.kind]) > 1
                and len(_starts(name.source, source)) == 1
                and _starts(name.target, target)
            ]
            self.templates.append(((source, target), present))
        # Pairs with a name of a large kind come up more often, so that every name gets seen.
        uses = Counter(name.kind for _, present in self.templates for name in present)
        need = {kind: max(1.0, len(self.of_kind[kind]) / count) ** 0.5 for kind, count in uses.items()}
        weights = np.array(
            [max((need[name.kind] for name in present), default=1.0) for _, present in self.templates]
        )
        self.probabilities = weights / weights.sum()

    def sample(self, count: int, rng: np.random.Generator) -> list[TokenPair]:
        drawn = [self.templates[row] for row in rng.choice(len(self.templates), count, p=self.probabilities)]
        return [self._rewrite(pair, present, rng) for pair, present in drawn]

    def _rewrite(self, pair: TokenPair, present: list[Name], rng: np.random.Generator) -> TokenPair:
        source, target = pair
        if self.nester and len(present) == 1 and rng.random() < self.nesting:
            [name] = present
            source, target = self.nester.nest(
                pair, _span(name.source, source), _span(name.target, target), rng
            )
        for old in present if source is pair[0] else []:
            choices = self.of_kind[old.kind]
            new = choices[rng.integers(len(choices))]
            if len(_starts(old.source, source)) == 1 and not _starts(new.source, source):
                source, target = (
                    _replace(source, old.source, new.source),
                    _replace(target, old.target, new.target),
                )
        # People often leave the final mark out.
        if len(source) > 1 and source[-1].lstrip(SPACE) in ("?", ".") and rng.random() < _DROP_FINAL_MARK:
            source = source[:-1]
        return source, target


def _copied_names(pairs: Sequence[TokenPair]) -> list[Name]:
    written = Counter(token for _, target in pairs for token in set(target))
    copied = Counter(token for source, target in pairs for token in set(target) & set(source))
    words = {
        token
        for token, count in copied.items()
        if count >= _COPIED_SHARE * written[token] and token[-1].isalnum()
    }
    return [name for pair in pairs for name in _names_in(pair, words)]


def _names_in(pair: TokenPair, words: set[str]) -> Iterator[Name]:
    source, target = pair
    start = None
    for position, token in enumerate(target):
        if token in words and token in source:
            start = position if start is None else start
            continue
        if start and _starts(phrase := tuple(target[start:position]), source):
            opener = start - 1
            while opener and not any(sign.isalnum() for sign in target[opener]):
                opener -= 1
            yield Name(phrase, tuple(target[opener : position + 1]))
        start = None


def _starts(part: Tokens, whole: list[str]) -> list[int]:
    return [
        at for at, token in enumerate(whole) if token == part[0] and tuple(whole[at : at + len(part)]) == part
    ]


def _span(part: Tokens, whole: list[str]) -> slice:
    start = _starts(part, whole)[0]
    return slice(start, start + len(part))


def _replace(whole: list[str], old: Tokens, new: Tokens) -> list[str]:
    for start in reversed(_starts(old, whole)):
        whole = [*whole[:start], *new, *whole[start + len(old) :]]
    return whole
