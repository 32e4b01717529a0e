"""Forms that are not read, each named as what it is, with a way on."""

import re
from pathlib import Path

from bitext.errors import InputError
from bitext.readers.markup import root_of

_UNPACK = "Unpack it first: only gzip and zip are unpacked here."
_EXPORT = "Export its pairs as TSV, CSV or JSON Lines."
_ONE_LANGUAGE = "which pairs no sentences. Put each side in a text file, with a sentence a line."
_BINARY = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx, with no password.",
    rb"PK\x03\x04": "a zip archive or a workbook, not text. Unpack it, or give it alone.",
    rb"BZh\d1AY": f"packed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ": f"packed with xz. {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"packed with Zstandard. {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7z archive. {_UNPACK}",
    rb"Rar!\x1a": f"a RAR archive. {_UNPACK}",
    rb"(?s:.{257})ustar[\0 ]": f"a tar archive. {_UNPACK}",
    rb"%PDF-\d": f"a PDF, {_ONE_LANGUAGE}",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext catalogue. Run msgunfmt for its .po.",
    rb"ARROW1\0|\xff\xff\xff\xff": "an Arrow file. Save it as Parquet.",
    rb"SQLite format 3\0": f"an SQLite database. {_EXPORT}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is never opened here. {_EXPORT}",
    rb"\x93NUMPY": f"a NumPy array. {_EXPORT}",
}
_TEXT = {
    r"\s*WEBVTT|\s*\d+\s+\d\d:\d\d:\d\d[,.]\d+ --> ": f"a file of subtitles, {_ONE_LANGUAGE}",
    r"(?:#.*\n)*+1(?:\t[^\t\n]+){5}\t\d+\t[a-z:]+(?:\t\S+){2}\n": f"a CoNLL-U treebank, {_ONE_LANGUAGE}",
    r"(?:S .*\s+)++A -?\d+ -?\d+\|\|\|": "a list of edits in M2 form. Apply them, and give the two texts.",
    r"\{\\rtf\d": f"an RTF document. {_EXPORT}",
    r"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with git lfs pull.",
}
_ROOTS = {
    "html": "a web page. If it was meant to be a download, fetch the raw file.",
    "ts": "a Qt Linguist file. Convert it to XLIFF or PO with lconvert.",
    "cesalign": "an XCES alignment, which holds no sentences. Download the Moses or TMX form of the corpus.",
    "martif": f"a TBX glossary. {_EXPORT}",
    "tbx": f"a TBX glossary. {_EXPORT}",
    "resources": f"a file of Android strings, {_ONE_LANGUAGE}",
    "workbook": "an Excel 2003 XML sheet. Save it as .xlsx.",
}
_SUFFIXES = {
    ".yaml": f"YAML. {_EXPORT}",
    ".yml": f"YAML. {_EXPORT}",
    ".properties": f"a Java resource bundle, {_ONE_LANGUAGE}",
    ".strings": f"a file of Apple strings, {_ONE_LANGUAGE}",
}
_DOCUMENT = re.compile(r"\s*<(\?xml|!doctype)\s", re.IGNORECASE)


def refuse_binary(content: bytes, path: Path) -> None:
    for magic, kind in _BINARY.items():
        if re.match(magic, content):
            raise InputError(f"{path.name} is {kind}")


def refuse_text(opening: str, path: Path) -> None:
    if path.suffix.lower() in _SUFFIXES and "\t" not in opening:
        raise InputError(f"{path.name} is {_SUFFIXES[path.suffix.lower()]}")
    for pattern, kind in _TEXT.items():
        if re.match(pattern, opening):
            raise InputError(f"{path.name} is {kind}")
    root, (first, _, rest) = root_of(opening), opening.lstrip().partition("\n")
    # A corpus may also have markup in each of its lines or cells.
    declared = _DOCUMENT.match(first) and not _DOCUMENT.match(rest)
    if root and (
        declared or (re.fullmatch(r"<[^<>]*>\s*", first) and (root in _ROOTS or path.suffix == ".xml"))
    ):
        other = f"XML of an unknown kind (<{root}>): only TMX, XLIFF and WMT's test sets are read. {_EXPORT}"
        raise InputError(f"{path.name} is {_ROOTS.get(root, other)}")
