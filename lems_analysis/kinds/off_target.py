"""Outputs in the wrong language."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from string import ascii_letters

from bitext.splits import evenly
from lems_analysis.kinds.example import Example, Fault
from lems_analysis.kinds.placeholders import without_placeholders
from lems_analysis.languages import language_of, name_of, script_of, usual_language
from lems_analysis.text import TOKEN, tokens

_SAMPLE, _PREFIX = 500, 1_000  # texts, and characters of each
_FEWEST_WORDS = 3  # in lower case. Fewer may be names, unless they are in another script
_SHARED, _UNKNOWN = 0.75, 0.4  # of an output's words: those in a reference, and those in no target
_HANDLE = re.compile(r"[#@]\w+", re.ASCII)


class WrongLanguage:
    """`targets` show the usual language: the references, or the system's outputs where there are none."""

    def __init__(self, targets: Sequence[str], same_as_source: bool) -> None:
        self._targets, self._same_as_source = targets, same_as_source
        self._known: dict[str | None, tuple[set[str], set[str]]] = {}

    def __call__(self, example: Example) -> Iterator[Fault]:
        if example.share_in_a_reference >= _SHARED or language_of(example.output) in (None, self._usual):
            return
        output = _without_names(example.output, example)
        models = example.references or ([example.source] if self._same_as_source else [])
        # With no usual language, the targets may be in one that the identifier lacks and only guesses at.
        language, *languages = (
            language_of(_without_names(text, example), guess=bool(self._usual))
            for text in (example.output, *models)
        )
        expected = self._usual or next(filter(None, languages), None)
        if not language or language in (expected, *languages) or not (expected or models):
            return
        script = script_of(models[0] if models else " ".join(self._sample[:20]))
        if script not in ("", script_of(output)) or (
            expected and self._is_foreign(output, expected, example)
        ):
            yield Fault(f"{name_of(language)}, not {name_of(expected)}" if expected else name_of(language))

    def _is_foreign(self, output: str, expected: str, example: Example) -> bool:
        """The identifier errs on short texts, so the targets' own words and letters must bear it out."""
        if sum(word[0].isalpha() and not word[0].isupper() for word in TOKEN.findall(output)) < _FEWEST_WORDS:
            return False
        words = [word for word in tokens(output) if not word.isdigit()]
        vocabulary, alphabet = self._known_outside(language_of(example.output))
        in_references = {word for each in example.reference_words for word in each}
        unknown = [word for word in words if word not in vocabulary and word not in in_references]
        new_letters = set("".join(unknown)).difference(alphabet, example.source.lower(), ascii_letters)
        if any(map(str.islower, new_letters)):  # what tells close languages apart
            return len(unknown) >= _UNKNOWN / 2 * len(words)
        return len(unknown) >= _UNKNOWN * len(words) and language_of(output, expected) != expected

    def _known_outside(self, language: str | None) -> tuple[set[str], set[str]]:
        """The words and letters of the targets that the identifier takes for any other language."""
        if language not in self._known:
            others = (words for code, words in self._words_by_language.items() if code != language)
            vocabulary = {word for words in others for word in words}
            self._known[language] = vocabulary, set("".join(vocabulary))
        return self._known[language]

    @cached_property
    def _usual(self) -> str | None:
        return usual_language(self._targets)

    @cached_property
    def _sample(self) -> list[str]:
        return [text[:_PREFIX] for text in evenly(list(self._targets), _SAMPLE)]

    @cached_property
    def _words_by_language(self) -> dict[str | None, set[str]]:
        words = defaultdict(set)
        for text in self._sample:
            words[language_of(text)].update(tokens(text))
        return words


def _without_names(text: str, example: Example) -> str:
    """Those that it takes from the source."""
    known = set(example.source_words)
    return TOKEN.sub(
        lambda word: "" if word[0][0].isupper() and word[0].lower() in known else word[0],
        _HANDLE.sub("", without_placeholders(text[:_PREFIX])),
    )
