"""Outputs in the wrong language."""

import re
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

    def __call__(self, example: Example) -> Iterator[Fault]:
        if example.share_in_a_reference >= _SHARED or language_of(example.output) in (None, self._usual):
            return
        output = _without_names(example.output, example)
        language = language_of(output)
        models = example.references or ([example.source] if self._same_as_source else [])
        languages = [language_of(_without_names(text, example)) for text in models]
        expected = self._usual or next(filter(None, languages), None)
        if not expected or not language or language in (expected, *languages):
            return
        usual_text = models[0] if models else " ".join(self._sample[:20])
        if script_of(output) != script_of(usual_text) or self._is_foreign(output, expected, example):
            yield Fault(f"{name_of(language)}, not {name_of(expected)}")

    def _is_foreign(self, output: str, expected: str, example: Example) -> bool:
        """The identifier errs on short texts, so the targets' own words and letters must bear it out."""
        if sum(word[0].isalpha() and not word[0].isupper() for word in TOKEN.findall(output)) < _FEWEST_WORDS:
            return False
        words = [word for word in tokens(output) if not word.isdigit()]
        in_references = {word for each in example.reference_words for word in each}
        unknown = [word for word in words if word not in self._vocabulary and word not in in_references]
        new_letters = (
            set("".join(unknown)) - self._alphabet - set(example.source.lower()) - set(ascii_letters)
        )
        if any(map(str.islower, new_letters)):  # what tells close languages apart
            return len(unknown) >= _UNKNOWN / 2 * len(words)
        return len(unknown) >= _UNKNOWN * len(words) and language_of(output, expected) != expected

    @cached_property
    def _usual(self) -> str | None:
        return usual_language(self._targets)

    @cached_property
    def _sample(self) -> list[str]:
        return [text[:_PREFIX] for text in evenly(list(self._targets), _SAMPLE)]

    @cached_property
    def _vocabulary(self) -> set[str]:
        usual = (text for text in self._sample if self._usual and language_of(text) == self._usual)
        return {word for text in usual for word in tokens(text)}

    @cached_property
    def _alphabet(self) -> set[str]:
        return set("".join(self._vocabulary))


def _without_names(text: str, example: Example) -> str:
    """Those that it takes from the source."""
    known = set(example.source_words)
    return TOKEN.sub(
        lambda word: "" if word[0][0].isupper() and word[0].lower() in known else word[0],
        _HANDLE.sub("", without_placeholders(text[:_PREFIX])),
    )
