"""New training pairs made by putting a whole question where a name stood (after Jia and Liang, 2016).

"rivers in texas" and "what is the largest state" give "rivers in the largest state".
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from bitext.terms import CLOSE, NEW_VARIABLE, OPEN, numbered_variables, relative_variables
from bitext.tokenisers import SPACE
from lems_core.recurrent.batches import TokenPair

_LONGEST_PHRASE = 9  # source tokens; a longer one makes a question that nobody would ask


class Nester:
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
