"""From SOURCE and the names of references, systems and columns to a test set with its outputs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from bitext.downloads import Report, silent
from bitext.errors import InputError
from bitext.outputs.columns import SCORE, UNUSED, Role, column_roles
from bitext.outputs.files import PLAIN
from bitext.outputs.forms import Log, mqm
from bitext.outputs.further import STOP_REASONS, Collector, columns_for
from bitext.outputs.naming import system_names
from bitext.outputs.opening import DATA_SET, OpenSet
from bitext.outputs.parts import Part
from bitext.outputs.roles import Guesser
from bitext.outputs.system_outputs import SystemOutputs
from bitext.readers import ReadOptions, limits
from bitext.readers.columns import named_column
from bitext.readers.lists import joined
from bitext.readers.segments import REFERENCE, SOURCE, SYSTEM
from bitext.readers.table import Table
from bitext.readers.text import last_filled
from bitext.wording import counted, listed, places

_NONE: Mapping[str, str] = MappingProxyType({})


def read_outputs(
    source: str | Path | Sequence[str | Path],
    *,
    references: Sequence[str] = (),
    systems: Mapping[str, str] = _NONE,
    columns: Mapping[str, str] = _NONE,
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
    first, *logs = [source] if isinstance(source, str | Path) else source
    references = [*map(str, [references] if isinstance(references, str | Path) else references)]
    limits.check_counts(len(systems) + len(logs), len(references))
    given = [*references, *map(str, [*systems.values(), *columns.values()])]
    options = replace(options, allow_shifted=allow_shifted or options.allow_shifted)
    test_set = OpenSet.of(first, given, not (systems or logs), options, report)
    test_set.verbatim = verbatim
    table, path = test_set.table, test_set.path
    chosen, roles = roles, roles or _text_roles(test_set, references, systems, given, bool(logs))
    test_set.source = _source(test_set, roles)
    test_set.reference = next(iter(_titles(roles, REFERENCE)), "")
    source_part = test_set.part(table, path, test_set.source, joined(table, test_set.source))

    parts = Collector(test_set)
    parts.add_references(table, path, _titles(roles, REFERENCE))
    for name in references:
        parts.add_references(*parts.find(name, REFERENCE)[:3])
    _add_systems(parts, _titles(roles, SYSTEM), [*map(Path, logs)], systems)
    if not parts.systems:
        _refuse_no_outputs(test_set, given)
    for title in _further_columns(test_set, roles, given) if chosen is None else chosen:
        role = roles.get(title)
        if title in STOP_REASONS and len(_titles(roles, SYSTEM)) == 1:
            parts.add_stop_reasons(next(iter(parts.systems)), table)
        elif not role or role.kind not in (SOURCE, REFERENCE, SYSTEM, UNUSED):
            parts.add_column(title, table, path, title, role)
    for title, name in columns.items():
        parts.add_named_column(title, str(name))

    _even_blank_ends(source_part, [*parts.references, *parts.systems.values(), *parts.columns.values()])
    outputs = SystemOutputs.from_parts(
        path.name,
        source_part,
        parts.references,
        parts.systems,
        _with_roles(parts, bool(logs)),
        verbatim=verbatim,
        # People rated these outputs as they are, and nobody can mend a data set.
        allow_shifted=options.allow_shifted or table.form in (DATA_SET, mqm.FORM),
        notes=dict.fromkeys(test_set.notes),
    )
    for note in (*_taken(outputs, table, source_part, parts), *table.remarks, *outputs.notes):
        report(note)
    return outputs


def find_roles(
    source: Sequence[Path], systems: Mapping[str, str] = _NONE, references: Sequence[str] = ()
) -> dict[str, Role]:
    """What each column of the first file is taken for, beside the other files. Empty for a text file."""
    first, *logs = source
    test_set = OpenSet.of(first, [], not (systems or logs), ReadOptions(), silent)
    if test_set.table.form == PLAIN:
        return {}
    roles = _text_roles(test_set, references, systems, [], bool(logs))
    others = {title: test_set.table.columns[title] for title in _further_columns(test_set, roles, [])}
    roles |= column_roles(others, [*_titles(roles, SYSTEM), *systems])
    return {title: roles.get(title, Role(UNUSED)) for title in test_set.table.columns}


def _text_roles(
    test_set: OpenSet, references: Sequence[str], systems: Mapping[str, str], given: list[str], has_logs: bool
) -> dict[str, Role]:
    """The source's column, and the table's references and systems that count without being named."""
    table, options = test_set.table, test_set.options
    titles = list(table.columns)
    source, target = (
        None if flag is None else titles[named_column(flag, titles, test_set.path)]
        for flag in (options.source, options.target)
    )
    taken = {source, target, *map(test_set.column, given)}
    if table.texts:
        source = (
            source
            or table.source
            or (table.texts[0] if len(table.texts) == 1 and not table.systems else None)
        )
        # Naming some of a test set's own references or systems chooses them. A file is added to them.
        own_references, own_systems = (
            [name for name in own if name != source] if taken.isdisjoint(own) else []
            for own in (table.references, table.systems)
        )
        if isinstance(table, Log) and table.form != DATA_SET:
            if references:  # a log's own may be tokenised, or lack words
                own_references = []
            if test_set.path.absolute() in (Path(name).absolute() for name in systems.values()):
                own_systems = []
    else:
        guesser = Guesser(table, {name for name in taken if name})
        source = source or guesser.source()
        # Beside other systems' logs, the table may be a system's too, or only the test set.
        known = bool(systems) or (has_logs and not guesser.names_a_system())
        own_references = [] if references or target else guesser.references(known)
        named = [column for name in references if (column := test_set.column(name))]
        models = [*filter(None, [target]), *own_references, *named]
        own_systems = [] if known else guesser.systems(models)
    kinds: dict[str, Sequence[str | None]] = {
        SOURCE: [source],
        REFERENCE: [target, *own_references],
        SYSTEM: own_systems,
    }
    return {title: Role(kind) for kind, names in kinds.items() for title in names if title}


def _titles(roles: Mapping[str, Role], kind: str) -> list[str]:
    return [title for title, role in roles.items() if role.kind == kind]


def _source(test_set: OpenSet, roles: Mapping[str, Role]) -> str:
    if len(found := _titles(roles, SOURCE)) > 1:
        raise InputError(f"Only one column can hold the sources, but {listed(found)} are chosen. Choose one.")
    if not found:
        raise InputError(
            f"{test_set.path.name} has no column that looks like the sources: it has "
            f"{listed([*test_set.table.columns])}. Name it with --source, or give the file of sources first."
        )
    return found[0]


def _add_systems(parts: Collector, own: list[str], logs: list[Path], systems: Mapping[str, str]) -> None:
    test_set = parts.test_set
    table, path = test_set.table, test_set.path
    found = []
    for log in logs:
        other, missing = test_set.further(log)
        found.append((other, log, columns_for(SYSTEM, other, log), missing))
    if own and logs and table.form != DATA_SET and not table.keys:
        found.insert(0, (table, path, own, []))
    else:
        for title in own:
            model = table.model if isinstance(table, Log) and len(own) == 1 else ""
            parts.add_systems(model or title, table, path, [title])
    models = [each.model if isinstance(each, Log) else "" for each, *_ in found]
    for name, each in zip(system_names([each[1] for each in found], models), found, strict=True):
        parts.add_systems(name, *each)
    for system, name in systems.items():
        parts.add_systems(system, *parts.find(str(name), SYSTEM))


def _further_columns(test_set: OpenSet, used: Collection[str], given: list[str]) -> list[str]:
    table = test_set.table
    left_out = {*used, *table.texts, *map(test_set.column, given)}
    return [
        title
        for title, cells in table.columns.items()
        if title not in left_out and any(map(str.strip, cells))
    ]


def _with_roles(parts: Collector, has_logs: bool) -> dict[str, Part]:
    """A score may be named after a system's column, although the user gave the system another name."""
    undecided = {title: part.cells for title, part in parts.columns.items() if not part.role}
    titles = {
        system: origin for system, origin in parts.origins.items() if origin in parts.test_set.table.columns
    }
    roles = column_roles(undecided, [*parts.systems], titles)
    renamed = {origin: system for system, origin in titles.items() if origin not in parts.systems}
    decided = {}
    for title, part in parts.columns.items():
        role = part.role or roles[title]
        is_own = has_logs and len(titles) == 1 and title in parts.test_set.table.columns
        if is_own and role.kind == SCORE and not role.system:  # each file holds its own system's scores
            role = replace(role, system=next(iter(titles)))
        decided[title] = replace(part, role=replace(role, system=renamed.get(role.system, role.system)))
    return decided


def _refuse_no_outputs(test_set: OpenSet, given: list[str]) -> None:
    for name in given:
        if not test_set.column(name):
            test_set.further(Path(name))  # a mistyped name is the likelier cause
    titles = listed([*test_set.table.columns])
    what = "only sources" if test_set.table.form == PLAIN else f"no column that looks like outputs ({titles})"
    raise InputError(
        f"{test_set.path.name} has {what}. Give each system as --system NAME=FILE, and each reference as "
        "--ref FILE. In a table, a column's name or number stands for the file."
    )


def _even_blank_ends(source: Part, others: list[Part]) -> None:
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


def _taken(outputs: SystemOutputs, table: Table, source: Part, parts: Collector) -> list[str]:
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
