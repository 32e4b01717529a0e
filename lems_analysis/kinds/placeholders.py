"""Placeholders, tags and addresses that an output loses."""

import re
from collections import Counter
from collections.abc import Iterator

from lems_analysis.kinds.example import Example, Fault

PLACEHOLDER = (
    r"</?[A-Za-z][\w:-]*(?:\s+[\w:-]+=[^<>]*)?\s*/?>|\{\{?[\w.:]*\}\}?|%(?:\d+\$|\(\w+\))?[sd]\b|%\d\b"
    r"|#[A-Z][A-Z_]+#|\$\{\w+\}|\b__[A-Za-z0-9_]+__\b|https?://[!#-&*-;=?-Z_a-z~]*[\w/]|\b[\w.]+@\w+\.[\w.]*\w"
)
_PLACEHOLDER = re.compile(PLACEHOLDER, re.ASCII)


def without_placeholders(text: str) -> str:
    return _PLACEHOLDER.sub("", text)


def lost_placeholders(example: Example) -> Iterator[Fault]:
    for text, count in Counter(_PLACEHOLDER.findall(example.source)).items():
        if example.output.count(text) < min([count, *(each.count(text) for each in example.references)]):
            start = example.source.find(text)
            yield Fault(f"{text} is lost", start, start + len(text), "source")
