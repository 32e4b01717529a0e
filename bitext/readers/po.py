"""gettext catalogues: a row for each message, and one for its plural."""

import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.table import Table

_OPENING = re.compile(r'(?:\s++|#.*+)*+(?:msgctxt|msgid)[ \t]+".*"\s*\n\s*(?:"|msg)')
_MESSAGE = re.compile(r'^[ \t]*msgid[ \t]*"', re.MULTILINE)
_CHARSET = re.compile(r"(Content-Type:[^\n]*?charset=)[\w-]+", re.IGNORECASE)
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)")
# The counts that stand for the singular and the plural. Two has a form of its own in many languages.
_COUNTS = (1, 5)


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
    plural_forms = _plural_forms(catalogue.parseheader())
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
            elif unit.hasplural() and len(targets) in plural_forms:
                targets = [targets[form] for form in plural_forms[len(targets)]]
            elif unit.hasplural() and any(targets):
                table.faults[line] = f"{len(targets)} plural forms, which Plural-Forms does not describe"
                sources, targets = [""], [""]
            for source, target in zip(sources, targets, strict=False):
                yield line, {"msgid": source, "msgstr": target, "context": unit.getcontext()}

    return table.fill(rows(), path)


def _plural_forms(header: dict[str, str]) -> dict[int, list[int]]:
    """For a message with so many forms, which are the singular and the plural. The file's own rule wins."""
    from babel import Locale, UnknownLocaleError
    from babel.messages.plurals import get_plural

    header = {name.lower(): value for name, value in header.items()}
    rules = [header.get("plural-forms", "")]
    with suppress(ValueError, UnknownLocaleError):
        rules.insert(0, str(get_plural(Locale.parse(header.get("language", "").replace("-", "_")))))
    found = {1: [0, 0], 2: [0, 1]}
    for rule in filter(None, map(_PLURAL_FORMS.search, rules)):
        with suppress(ValueError, ZeroDivisionError):
            forms = [*map(gettext.c2py(rule[2].strip()), _COUNTS)]
            if all(0 <= form < int(rule[1]) for form in forms):
                found[int(rule[1])] = forms
    return found


def _lines(text: str) -> Iterator[int]:
    line, counted = 1, 0
    for message in _MESSAGE.finditer(text):
        line, counted = line + text.count("\n", counted, message.start()), message.start()
        yield line
