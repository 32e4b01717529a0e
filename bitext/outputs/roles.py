"""What each column of the first file is taken for: from the user's flags, the file's form, or a guess."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from bitext.downloads import silent
from bitext.errors import InputError
from bitext.outputs.columns import UNUSED, Role, column_roles
from bitext.outputs.files import PLAIN
from bitext.outputs.first_file import FirstFile
from bitext.outputs.forms import Log
from bitext.outputs.guessing import Guesser
from bitext.readers import ReadOptions
from bitext.readers.columns import named_column
from bitext.readers.reading import DATA_SET
from bitext.readers.segments import REFERENCE, SOURCE, SYSTEM
from bitext.wording import listed

NONE: Mapping[str, str] = MappingProxyType({})


def find_roles(
    source: Sequence[Path], systems: Mapping[str, str] = NONE, references: Sequence[str] = ()
) -> dict[str, Role]:
    """What each column of the first file is taken for, beside the other files. Empty for a text file."""
    path, *logs = source
    first = FirstFile.of(path, [], not (systems or logs), ReadOptions(), silent)
    if first.table.form == PLAIN:
        return {}
    roles = text_roles(first, references, systems, [], bool(logs))
    others = {title: first.table.columns[title] for title in other_columns(first, roles, [])}
    roles |= column_roles(others, [*titles_with(roles, SYSTEM), *systems])
    return {title: roles.get(title, Role(UNUSED)) for title in first.table.columns}


def text_roles(
    first: FirstFile, references: Sequence[str], systems: Mapping[str, str], given: list[str], has_logs: bool
) -> dict[str, Role]:
    """The source's column, and the table's references and systems that count without being named."""
    table, options = first.table, first.options
    titles = list(table.columns)
    source, target = (
        None if flag is None else titles[named_column(flag, titles, first.path)]
        for flag in (options.source, options.target)
    )
    taken = {source, target, *map(first.column, given)}
    if table.texts:
        only_text = table.texts[0] if len(table.texts) == 1 and not table.systems else None
        source = source or table.source or only_text
        # Naming some of a test set's own references or systems chooses them. A file is added to them.
        own_references, own_systems = (
            [name for name in own if name != source] if taken.isdisjoint(own) else []
            for own in (table.references, table.systems)
        )
        if isinstance(table, Log) and table.form != DATA_SET:
            if references:  # a log's own may be tokenised, or lack words
                own_references = []
            if first.path.absolute() in (Path(name).absolute() for name in systems.values()):
                own_systems = []
    else:
        guesser = Guesser(table, {name for name in taken if name})
        source = source or guesser.source()
        # Beside other systems' logs, the table may be a system's too, or only the test set.
        systems_known = bool(systems) or (has_logs and not guesser.names_a_system())
        own_references = [] if references or target else guesser.references(systems_known)
        named = [column for name in references if (column := first.column(name))]
        all_references = [*filter(None, [target]), *own_references, *named]
        own_systems = [] if systems_known else guesser.systems(all_references)
    kinds: dict[str, Sequence[str | None]] = {
        SOURCE: [source],
        REFERENCE: [target, *own_references],
        SYSTEM: own_systems,
    }
    return {title: Role(kind) for kind, names in kinds.items() for title in names if title}


def titles_with(roles: Mapping[str, Role], kind: str) -> list[str]:
    return [title for title, role in roles.items() if role.kind == kind]


def source_column(first: FirstFile, roles: Mapping[str, Role]) -> str:
    if len(found := titles_with(roles, SOURCE)) > 1:
        raise InputError(f"Only one column can hold the sources, but {listed(found)} are chosen. Choose one.")
    if not found:
        raise InputError(
            f"{first.path.name} has no column that looks like the sources: it has "
            f"{listed([*first.table.columns])}. Name it with --source, or give the file of sources first."
        )
    return found[0]


def other_columns(first: FirstFile, used: Collection[str], given: list[str]) -> list[str]:
    table = first.table
    left_out = {*used, *table.texts, *map(first.column, given)}
    return [
        title
        for title, cells in table.columns.items()
        if title not in left_out and any(map(str.strip, cells))
    ]
