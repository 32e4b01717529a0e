"""Which of a table's columns are the source, the references, the systems or a score, where nobody said."""

import re
from collections.abc import Collection
from statistics import mean

from bitext.errors import InputError
from bitext.outputs.answers import answer_in
from bitext.outputs.columns import DESCRIPTION, column_roles, only_numbers
from bitext.outputs.files import TableFile
from bitext.outputs.forms.log import STOP_REASONS, Log
from bitext.outputs.joining import id_columns
from bitext.readers.columns import find_column
from bitext.readers.contents import JSON, LABELS, MARKUP, NOTHING, NUMBERS, TEXT, holds, sample_of
from bitext.readers.names import REFERENCE_WORDS, ROLES, numbered, understand, with_role
from bitext.readers.segments import REFERENCE, SYSTEM
from bitext.readers.table import Table
from bitext.wording import listed

_REFERENCE = re.compile(rf"({'|'.join(sorted(REFERENCE_WORDS))}|label|expected|ground ?truth|human)s?( .*)?")
_SYSTEM = re.compile(
    r"(.* )?(hyp|hypo|hypothesis|hypotheses|pred|predict|prediction|predicted|system|sys|mt|model|candidate"
    r"|generated|generation|machine|baseline)s?( .*)?"
)
# A reference beside a system's column, and otherwise the system's own.
_EITHER = {word for _, targets in ROLES for word in targets} - REFERENCE_WORDS
_LENGTH_RATIO = 2


class Guesser:
    """Each guess is among the columns that are not `taken` yet."""

    def __init__(self, table: Table, taken: Collection[str] = ()) -> None:
        self.table = table
        # Reasoning and padding would make outputs look like markup, or too long to be translations.
        self.samples = {
            name: [answer_in(cell).text for cell in sample_of(cells)] for name, cells in table.columns.items()
        }
        self.free = {name: holds(cells) for name, cells in self.samples.items() if name not in taken}

    def source(self) -> str | None:
        texts = self._texts()
        for titles in (texts, [name for name in self.free if name not in texts]):
            names = [understand(title) for title in titles]
            named = with_role(names, 0) or [at for at, name in enumerate(names) if name.language]
            if named:
                return self._take([titles[named[0]]])[0]
        plain = [name for name in texts if not self._fits(name, _REFERENCE) and not self._fits(name, _SYSTEM)]
        return next(iter(self._take(plain[:1])), None)

    def references(self, systems_known: bool) -> list[str]:
        if sure := self._named(_REFERENCE):
            return self._take(sure)
        if not systems_known and not self.named_systems():
            return []
        texts = [name for name in self._texts() if not self._fits(name, _SYSTEM)]
        likely = [name for name in texts if self._is_target(name)]
        # Beside systems' files, a table of two columns is pairs.
        if not likely and systems_known and len(self.free) == len(texts) == len(self.table.columns) - 1 == 1:
            likely = texts
        return self._take([name for name in likely if numbered(name)[0] == numbered(likely[0])[0]])

    def systems(self, references: list[str]) -> list[str]:
        """Those named as outputs, and any other column whose sentences are as long as the translations."""
        # A reference that the user did not choose is no system.
        texts = [name for name in self._texts() if not self._fits(name, _REFERENCE)]
        named = self.named_systems() or [name for name in texts if self._is_target(name)]
        translations = [*references, *named]
        like = [name for name in texts if translations and self._resembles(name, translations[0])]
        return self._take([name for name in self.free if name in named or name in like])

    def named_systems(self) -> list[str]:
        return self._named(_SYSTEM)

    def names_a_system(self) -> bool:
        """Whether a column is named as outputs, or as translations that stand beside a reference."""
        targets = [
            name for name in self._texts() if self._is_target(name) and not self._fits(name, _REFERENCE)
        ]
        return bool(self.named_systems() or (targets and self._named(_REFERENCE)))

    def _texts(self) -> list[str]:
        return [
            name
            for name, kind in self.free.items()
            if (kind == TEXT or name in self.table.listed) and not understand(name).bookkeeping
        ]

    def _named(self, pattern: re.Pattern[str]) -> list[str]:
        """`system` may hold names and `mt_score` numbers. Such columns count only where there is no text."""
        fitting = [name for name in self.free if self._fits(name, pattern)]
        texts = [name for name in fitting if self.free[name] in (TEXT, JSON, MARKUP, NOTHING)]
        bare = [name for name in fitting if " " not in numbered(name)[0]]
        if texts or any(map(self._is_target, self._texts())):
            return texts
        return [name for name in bare if self.free[name] not in (LABELS, NUMBERS) or not self._texts()]

    def _fits(self, name: str, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(numbered(name)[0])) and not understand(name).bookkeeping

    def _is_target(self, name: str) -> bool:
        stem = understand(numbered(name)[0])
        return stem.role in _EITHER or bool(stem.language and not stem.role)

    def _resembles(self, name: str, translation: str) -> bool:
        ours, theirs = (self.samples[title] or [""] for title in (name, translation))
        if translation in self.table.listed:
            theirs = [cell.partition('", "')[0] for cell in theirs]
        ratio = (mean(map(len, ours)) + 1) / (mean(map(len, theirs)) + 1)
        varied = 2 * len(set(ours)) / len(ours) > len(set(theirs)) / len(theirs)
        of_the_source = with_role([understand(word) for word in numbered(name)[0].split()], 0)
        return varied and not of_the_source and 1 / _LENGTH_RATIO < ratio < _LENGTH_RATIO

    def _take(self, names: list[str]) -> list[str]:
        for name in names:
            del self.free[name]
        return names


def columns_for(role: str, file: TableFile) -> list[str]:
    """The columns of a further file that hold references, or outputs."""
    table, left_out = file.table, {*id_columns(file.table), *STOP_REASONS}
    others = [name for name in table.columns if name not in left_out]
    if len(table.columns) == 1 or (len(table.texts) == 1 and table.keys):
        return table.texts or list(table.columns)
    if table.texts or isinstance(table, Log):
        titles = table.references if role == REFERENCE else table.systems
    elif len(others) == 1:
        titles = others
    else:
        guesser = Guesser(table)
        references = guesser.references(systems_known=role == REFERENCE)
        titles = references if role == REFERENCE else guesser.named_systems() or guesser.systems([])
        if len(titles) > 1:
            source = Guesser(table).source()
            titles = [title for title in titles if title != source]
    if not titles or (len(titles) > 1 and role == SYSTEM and not isinstance(table, Log)):
        raise _unclear(file, f"the {role}")
    return titles


def column_for(title: str, file: TableFile) -> str:
    """The column that has the name asked for, or the only one besides ids, or the only one of scores."""
    table, names, ids = file.table, list(file.table.columns), id_columns(file.table)
    others = [name for name in names if name not in ids]
    numeric = [name for name in others if only_numbers(table.columns[name])]
    roles = column_roles({name: table.columns[name] for name in numeric}, [])
    at = find_column(title.partition(":")[0], names)
    for found in (
        [] if at is None else [names[at]],
        names,
        others,
        numeric,
        [name for name in numeric if roles[name].kind != DESCRIPTION],
    ):
        if len(found) == 1:
            return found[0]
    raise _unclear(file, title)


def _unclear(file: TableFile, wanted: str) -> InputError:
    return InputError(
        f"{file.path.name} is a table ({listed([*file.table.columns])}), and it is unclear which column is "
        f"{wanted}. Give a file with only that, or give the table as the source and name its columns."
    )
