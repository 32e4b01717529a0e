"""From SOURCE and the names of references, systems and columns to a test set with its outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bitext.downloads import Report, silent
from bitext.errors import InputError
from bitext.outputs.collector import Collector
from bitext.outputs.columns import UNUSED, Role
from bitext.outputs.files import PLAIN
from bitext.outputs.first_file import FirstFile
from bitext.outputs.forms import mqm
from bitext.outputs.forms.log import STOP_REASONS
from bitext.outputs.parts import Part
from bitext.outputs.roles import NONE, other_columns, source_column, text_roles, titles_with
from bitext.outputs.system_outputs import SystemOutputs
from bitext.readers import ReadOptions, limits
from bitext.readers.lists import joined
from bitext.readers.reading import DATA_SET
from bitext.readers.segments import REFERENCE, SOURCE, SYSTEM
from bitext.readers.table import Table
from bitext.readers.text import last_filled
from bitext.wording import counted, listed, places


def read_outputs(
    source: str | Path | Sequence[str | Path],
    *,
    references: Sequence[str] = (),
    systems: Mapping[str, str] = NONE,
    columns: Mapping[str, str] = NONE,
    options: ReadOptions = ReadOptions(),
    roles: Mapping[str, Role] | None = None,
    verbatim: bool = False,
    allow_shifted: bool = False,
    report: Report = silent,
) -> SystemOutputs:
    """`source` is a text file, a table, a tool's log or a data set's name. Several logs are several systems.

    Each reference, system and column is a column of `source`, or a file with an entry for each sentence.
    `roles` replaces what `find_roles` would take the columns of `source` for.
    `report` hears what was taken, and the result's notes.
    """
    path, *logs = [source] if isinstance(source, str | Path) else source
    references = [*map(str, [references] if isinstance(references, str | Path) else references)]
    limits.check_counts(len(systems) + len(logs), len(references))
    given = [*references, *map(str, [*systems.values(), *columns.values()])]
    options = replace(options, allow_shifted=allow_shifted or options.allow_shifted)
    first = FirstFile.of(path, given, not (systems or logs), options, report)
    table = first.table
    chosen, roles = roles, roles or text_roles(first, references, systems, given, bool(logs))
    first.source = source_column(first, roles)
    first.reference = next(iter(titles_with(roles, REFERENCE)), "")

    parts = Collector(first, verbatim)
    source_part = parts.text_part(first, first.source, joined(table, first.source))
    parts.add_references(first, titles_with(roles, REFERENCE))
    for name in references:
        parts.add_references(*parts.find(name, REFERENCE))
    parts.add_unnamed_systems(titles_with(roles, SYSTEM), [*map(Path, logs)])
    for system, name in systems.items():
        parts.add_systems(system, *parts.find(str(name), SYSTEM))
    if not parts.systems:
        _refuse_no_outputs(first, given)
    for title in other_columns(first, roles, given) if chosen is None else chosen:
        role = roles.get(title)
        if title in STOP_REASONS and len(titles_with(roles, SYSTEM)) == 1:
            parts.add_stop_reasons(next(iter(parts.systems)), table)
        elif not role or role.kind not in (SOURCE, REFERENCE, SYSTEM, UNUSED):
            parts.add_column(title, first, title, role)
    for title, name in columns.items():
        parts.add_named_column(title, str(name))

    _drop_blank_ends(source_part, [*parts.references, *parts.systems.values(), *parts.columns.values()])
    outputs = SystemOutputs.from_parts(
        first.path.name,
        source_part,
        parts.references,
        parts.systems,
        parts.columns_with_roles(bool(logs)),
        verbatim=verbatim,
        # People rated these outputs as they are, and nobody can mend a data set.
        allow_shifted=options.allow_shifted or table.form in (DATA_SET, mqm.FORM),
        notes=dict.fromkeys(first.notes),
    )
    for note in (*_what_was_read(outputs, table, source_part, parts), *table.remarks, *outputs.notes):
        report(note)
    return outputs


def _refuse_no_outputs(first: FirstFile, given: list[str]) -> None:
    for name in given:
        if not first.column(name):
            first.read_beside(Path(name))  # a mistyped name is the likelier cause
    titles = listed([*first.table.columns])
    what = "only sources" if first.table.form == PLAIN else f"no column that looks like outputs ({titles})"
    raise InputError(
        f"{first.path.name} has {what}. Give each system as --system NAME=FILE, and each reference as "
        "--ref FILE. In a table, a column's name or number stands for the file."
    )


def _drop_blank_ends(source: Part, others: list[Part]) -> None:
    """Blank lines after the last sentence shift nothing, so files need not agree on them."""
    parts = [source, *others]
    count = max(last_filled(part.cells) for part in parts)
    if count > len(source.cells):  # unequal all the same, and the message should count whole files
        return
    for part in parts:
        del part.cells[count:]
        part.spans[:] = [span for span in part.spans if span.row < count]


def direction_note(outputs: SystemOutputs) -> str:
    lower = [metric for metric, ratings in outputs.scores.items() if ratings.lower_is_better]
    return f"Lower is better for {', '.join(lower)}." if lower else "Higher scores are better."


def _what_was_read(outputs: SystemOutputs, table: Table, source: Part, parts: Collector) -> list[str]:
    labels = [*dict.fromkeys(part.label.removesuffix(f" in {outputs.name}") for part in parts.references)]
    lists = {
        "References": labels or ["none"],
        "Systems": [*outputs.systems],
        "Scores": [*outputs.scores],
        "Also kept": [*outputs.columns],
    }
    notes = [
        f"Read {counted(len(outputs), 'sentence')} from {source.label} ({table.form}).",
        " ".join(f"{title}: {', '.join(names)}." for title, names in lists.items() if names),
    ]
    if outputs.scores:
        notes.append(direction_note(outputs))
    if blank := [line for line, cell in zip(source.lines, source.cells, strict=False) if not cell]:
        notes.append(f"Kept {counted(len(blank), 'row')} with no source: {places(source.unit, blank)}.")
    return notes
