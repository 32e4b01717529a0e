"""WMT's XML, in use since 2021: each document holds its source, its references and the systems' outputs."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bitext.readers.markup import Element, elements, name_of, unwrapped
from bitext.readers.segments import REFERENCE, SOURCE, SYSTEM, TEST_SUITE, Segment, gather
from bitext.readers.table import Table
from bitext.wording import listed

_ROLES = {"src": (SOURCE, ""), "ref": (REFERENCE, "translator"), "hyp": (SYSTEM, "system")}


def read_wmt(text: str, path: Path) -> Table:
    table = Table(form="WMT XML")
    return gather(_segments(text, path, table.remarks), table, path)


def _segments(text: str, path: Path, remarks: list[str]) -> Iterator[Segment]:
    seen: Counter[str] = Counter()
    languages: list[str] = []
    for number, document in enumerate(elements(text, path, "doc"), start=1):
        name = document.get("id") or str(number)
        seen[name] += 1
        collection: Element = next(document.iterancestors("{*}collection"), {})
        about = {
            "document": name if seen[name] == 1 else f"{name} ({seen[name]})",
            "domain": document.get("domain", ""),
            "original language": document.get("origlang", ""),
            "collection": collection.get("id", ""),
            TEST_SUITE: document.get("testsuite", ""),
        }
        for version in document.iterchildren("{*}src", "{*}ref", "{*}hyp"):
            if name_of(version) == "ref":
                language = version.get("lang", "").lower().partition("-")[0]
                if language and language not in languages:
                    languages.append(language)
                if language in languages[1:]:
                    continue
            yield from _version(version, about)
    if languages[1:]:
        remarks.append(f"Read the references in {languages[0]}, and not those in {listed(languages[1:])}.")


def _version(version: Element, about: dict[str, str]) -> Iterator[Segment]:
    role, attribute = _ROLES[name_of(version)]
    name = version.get(attribute, "") if attribute else ""
    seen: Counter[str] = Counter()
    for segment in version.iter("{*}seg"):
        number = segment.get("id", "").strip()
        text = unwrapped("".join(segment.itertext()))
        yield Segment(role, name, (about["document"], number, seen[number]), text, segment.sourceline, about)
        seen[number] += 1
