"""XLIFF 1.2 and 2.0: a row for each segment. With several languages, a column for each, as in TMX."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bitext.readers.markup import Element, check_count, elements, name_of, words_of
from bitext.readers.table import Table
from bitext.readers.tmx import LANGUAGE, language_code
from bitext.wording import counted, listed

# A target in one of these states is a copy of its source, a draft, or the translation of an earlier source.
_UNTRANSLATED = ("new", "needs-translation", "needs-l10n", "initial")


class _Segment(NamedTuple):
    line: int
    file: str
    languages: tuple[str, str]
    source: str
    target: str | None  # None where the file's target is not a translation yet


def read_xliff(text: str, path: Path) -> Table:
    check_count(text, path, "source")
    segments = list(_read_segments(text, path))
    directions = Counter(segment.languages for segment in segments if segment.target)
    if len(directions) > 1:
        [((source, target), _)] = directions.most_common(1)
        table = Table(form="XLIFF", source=source, references=[target]).fill(_by_language(segments), path)
        languages = listed(list(dict.fromkeys(language for pair in directions for language in pair)))
        table.remarks.append(
            f"It has several languages: {languages}. Choose others with --source and --target."
        )
    else:
        rows = ((s.line, {"source": s.source, "target": s.target or "", "file": s.file}) for s in segments)
        table = Table(form="XLIFF", source="source", references=["target"]).fill(rows, path)
    if untranslated := sum(segment.target is None for segment in segments):
        table.remarks.append(f"Left out {counted(untranslated, 'target')} marked as not translated.")
    if len(set(table.columns.get("file", ()))) == 1:
        del table.columns["file"]
    return table


def _by_language(segments: list[_Segment]) -> Iterator[tuple[int, dict[str, str]]]:
    """A source's translations into each language share its row."""
    rows: dict[tuple[str, str, int], tuple[int, dict[str, str]]] = {}
    seen: Counter[tuple[tuple[str, str], str]] = Counter()
    for line, file, languages, source, target in segments:
        seen[languages, source] += 1
        key = languages[0], source, seen[languages, source]
        _, cells = rows.setdefault(key, (line, {languages[0]: source, "file": file}))
        cells[languages[1]] = target or ""
    return iter(rows.values())


def _read_segments(text: str, path: Path) -> Iterator[_Segment]:
    for unit in elements(text, path, "trans-unit", "unit"):
        # The innermost element that has an attribute decides it.
        about = {name: value for node in [unit, *unit.iterancestors()][::-1] for name, value in node.items()}
        for source, target, state in _segments(unit):
            original, translation = (words_of(side) if side is not None else "" for side in (source, target))
            # In version 2, a segment with no state counts as initial, though few tools mean that.
            may_be_copied = about.get("translate") == "no" or (name_of(unit) == "unit" and not state)
            to_do = translation and (state in _UNTRANSLATED or (may_be_copied and translation == original))
            yield _Segment(
                line=(unit if source is None else source).sourceline,
                file=about.get("original", ""),
                languages=_languages(about, target),
                source=original,
                target=None if to_do else translation,
            )


def _languages(about: dict[str, str], target: Element) -> tuple[str, str]:
    """As the names of two columns."""
    own = None if target is None else target.get(LANGUAGE)
    first = language_code(about.get("source-language") or about.get("srcLang") or "source")
    second = language_code(about.get("target-language") or own or about.get("trgLang") or "target")
    return first, f"{second} target" if first == second else second


def _segments(unit: Element) -> Iterator[tuple[Element, Element, str]]:
    if name_of(unit) == "unit":
        for segment in unit.iterchildren("{*}segment"):
            yield segment.find("{*}source"), segment.find("{*}target"), segment.get("state", "")
        return
    target = unit.find("{*}target")
    state = "" if target is None else target.get("state", "")
    sources, targets = _marked(unit.find("{*}seg-source")), _marked(target)
    if sources and targets:
        yield from ((source, targets.get(mark), state) for mark, source in sources.items())
    else:
        yield unit.find("{*}source"), target, state


def _marked(side: Element) -> dict[str, Element]:
    """XLIFF 1.2 marks the sentences of a paragraph."""
    marks = () if side is None else side.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}
