"""Placeholders, tags and addresses that an output loses."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

from lems_analysis.kinds.example import MOST_FAULTS, Example, Fault
from lems_analysis.languages import language_of

# These must suit RE2 too, which queries use. No part can be tried twice over one long stretch of text.
_TAG = r"</?[A-Za-z][\w:-]*(?:\s+[\w:-]+=[^<>]*|\s*/?)>|</?\d/?>"
_TEMPLATE = r"\{\{-? ?[\w.$]+ ?(?:\|[^{}]*)?\}\}|\{%[^{}]*%\}"  # {{ name|filter }} and {% tag %}
_FIELD = r"[$%]?\{[\w.\[\]]*(?:[!:][^{}\s]*|, ?(?:number|date|time)[^{}]*)?\}"  # {0}, {x:.2f}, {day, date}
_CHOICE = r"\{ ?\w+ ?, ?(?:plural|selectordinal|select) ?,"  # how one opens, in an ICU message
_ARGUMENT = r"%(?:\d+\$|\(\w+\))?[-+#]?(?:\*|\d{0,3})"
_CONVERSION = r"(?:\.\d+)?(?:hh?|ll?|z)?[sdifuxXegcpr]"
_PRINTF = rf"{_ARGUMENT}(?:{_CONVERSION}\b|\.\d+[feg]|@)"
_NAME = r"%\d\b|#[A-Z][A-Z_]+#|\$[A-Z][A-Z_]+\$|\B\$[a-z_]\w\w+|\b__[A-Za-z0-9_]+__\b"
_ADDRESS = r"https?://[!#-&*-;=?-Z_a-z~]*[\w/]|\b\w[\w.+-]{0,63}@[\w-]{1,63}\.[\w.-]{0,100}\w"
PLACEHOLDER = "|".join([_TAG, _CHOICE, _TEMPLATE, _FIELD, _PRINTF, _NAME, _ADDRESS])

_SIGN = re.compile(r"[<{%#$@]|__|://")  # most texts have none, and are passed over quickly
_PLACEHOLDER = re.compile(f"%%|{PLACEHOLDER}", re.ASCII)
# In an output, an ending may be joined to a conversion.
_IN_OUTPUT = re.compile(f"{_PLACEHOLDER.pattern}|{_ARGUMENT}{_CONVERSION}", re.ASCII)
_POSITIONAL = re.compile(r"%(?:(\d+)\$)?([^(%{]*\D)")
_BRACE = re.compile(rf"{_CHOICE}|[{{}}#]", re.ASCII)
_OTHER_BRANCH = re.compile(r"other ?\{")
_TEXT_ATTRIBUTE = re.compile(r"""\b(alt|title|placeholder|aria-label)=(?:"[^"]*"|'[^']*')""")
_PERCENT_SIGN_FIRST = ("tr", "az")


def without_placeholders(text: str) -> str:
    """With spaces in their place, so that the rest stays where it was. `%5` stays: it may be a percentage."""
    if not _SIGN.search(text):
        return text
    return _PLACEHOLDER.sub(lambda found: found[0] if found[0][1:].isdigit() else " " * len(found[0]), text)


def lost_placeholders(example: Example) -> Iterator[Fault]:
    source = example.source
    places = list(_placeholders(source, _PLACEHOLDER))
    if not places:
        return
    wanted = _counts(places)
    for reference in example.references:
        wanted &= _counts(list(_placeholders(reference, _IN_OUTPUT)))
    lost = wanted - _counts(list(_placeholders(example.output, _IN_OUTPUT)))
    first_places = {key: (start, end) for key, start, end in reversed(places)}
    for key in islice(lost, MOST_FAULTS):
        start, end = first_places[key]
        text = source[start:end]
        # An address may have an ending joined to it, and then reads as another.
        if re.fullmatch(f"{_ADDRESS}|{_NAME}", text, re.ASCII) and example.output.count(text) >= wanted[key]:
            continue
        if text[1:].isdigit() and language_of(source) in _PERCENT_SIGN_FIRST:
            continue
        yield Fault(f"{text} is lost or changed", start, end, "source")


def _counts(places: list[tuple[str, int, int]]) -> Counter[str]:
    """A name may rightly be used less often, as in a language with one plural form. A tag may not."""
    counts = Counter(key for key, _, _ in places)
    return Counter({key: 1 if key[0] in "{%#" and key != "{}" else times for key, times in counts.items()})


def _placeholders(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, int, int]]:
    """Each with its place, and in a spelling that is the same however it is rightly written."""
    if not _SIGN.search(text):
        return
    text, choices = _choices(text)
    yield from choices
    positions = count(1)
    for found in pattern.finditer(text):
        key = found[0]
        if key == "%%":
            continue
        if printf := _POSITIONAL.fullmatch(key):
            key = f"%{printf[1] or next(positions)}${printf[2]}"
        elif key.startswith("<"):
            key = _TEXT_ATTRIBUTE.sub(r"\1", key).replace("'", '"').replace("/>", ">")
        yield "".join(key.split()), *found.span()


def _choices(text: str) -> tuple[str, list[tuple[str, int, int]]]:
    """The text with the frame of each ICU choice blanked, and the choices that are whole, with their `#`."""
    if not re.search(_CHOICE, text):
        return text, []
    letters, choices = list(text), []
    opened: list[tuple[str, re.Match[str]]] = []  # each is a choice, a branch of one, or a field
    others = {found.end() for found in _OTHER_BRANCH.finditer(text)}
    with_other = set()
    for found in _BRACE.finditer(text):
        role, opening = opened[-1] if opened else ("", found)
        if found[0] == "#":
            if role == "branch":
                choices.append(("#", *found.span()))
            continue
        if found[0] != "}":
            if role == "choice" and found.end() in others:
                with_other.add(opening)
            role = "branch" if role == "choice" else "field" if found[0] == "{" else "choice"
            opened.append((role, found))
        elif opened:
            opened.pop()
            if opening in with_other:  # every choice needs that branch
                choices.append(("".join(opening[0].split()), *opening.span()))
        if role != "field":
            letters[found.start() : found.end()] = " " * len(found[0])
    return "".join(letters), choices
