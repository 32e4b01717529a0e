"""gettext catalogues: a row for each message, and one for its plural."""

import re
from collections.abc import Iterator
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.table import Table

_OPENING = re.compile(r'(?:\s++|#.*+)*+(?:msgctxt|msgid)[ \t]+".*"\s*\n\s*(?:"|msg)')
_MESSAGE = re.compile(r'^[ \t]*msgid[ \t]*"', re.MULTILINE)
_CHARSET = re.compile(r"(Content-Type:[^\n]*?charset=)[\w-]+", re.IGNORECASE)


def looks_like_po(opening: str) -> bool:
    return bool(_OPENING.match(opening))


def read_po(text: str, path: Path) -> Table:
    from translate.storage.pypo import pofile

    if text.count("\nmsgid ") > limits.MAX_ROWS + 1:
        raise limits.too_many_rows(path)
    limits.check_line_lengths(text, path)
    text = text.replace("\r\n", "\n")  # the parser goes by the first line's ending
    try:
        # The text is decoded already, whatever encoding it declares.
        catalogue = pofile.parsestring(_CHARSET.sub(r"\1UTF-8", text, count=1).encode())
    except ValueError as error:
        raise InputError(
            f"{path.name} is not a valid PO file ({str(error)[:200]}). Mend that line."
        ) from error
    table = Table(form="gettext PO", source="msgid", references=["msgstr"])

    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        units = (unit for unit in catalogue.units if unit.msgid and not unit.isobsolete())
        for unit, line in zip(units, _lines(text), strict=False):
            if unit.isheader():
                continue
            sources, targets = (
                [*map(str, getattr(s, "strings", [s or ""]))] for s in (unit.source, unit.target)
            )
            if unit.isfuzzy():
                table.faults[line], sources, targets = "fuzzy, so not yet checked", [""], [""]
            # A language with no plural has one form for both.
            for source, target in zip(sources, [*targets, *targets], strict=False):
                yield line, {"msgid": source, "msgstr": target, "context": unit.getcontext()}

    return table.fill(rows(), path)


def _lines(text: str) -> Iterator[int]:
    line, counted = 1, 0
    for message in _MESSAGE.finditer(text):
        line, counted = line + text.count("\n", counted, message.start()), message.start()
        yield line
