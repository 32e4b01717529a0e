"""XML, read a piece at a time. Nothing is fetched, and no entity of the file's own is expanded."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bitext.errors import InputError
from bitext.readers import limits

Element = Any  # lxml's, which is imported only when a file needs it
_PIECE = 2**20
_LARGEST_ELEMENT = 32 * _PIECE  # a tree takes many times the memory of its text
_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>]*>")
_ROOT = re.compile(
    r"(?:\s|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+<(?:\w+:)?([A-Za-z][\w.-]*)[\s/>]",
    re.DOTALL | re.IGNORECASE,
)
_CODES = ("bpt", "ept", "it", "ut")  # these hold the original file's own tags
_PLACEHOLDERS = ("ph", "x")
_VARIABLE = re.compile(r"%[\w$().@-]+|[$%]?\{[^\\<>]+\}")
_GAP = re.compile(r" ?\0[ \0]*")
_LAID_OUT = re.compile(r"\r?\n[ \t]\s*")


def root_of(opening: str) -> str:
    """The name of a document's first element, in lower case; empty if it opens with none."""
    root = _ROOT.match(opening)
    return root[1].lower() if root else ""


def elements(text: str, path: Path, *names: str) -> Iterator[Element]:
    """Each element with one of these names, in any namespace. Of the rest, only its ancestors are kept."""
    from lxml import etree

    root = _ROOT.match(text)
    if (at := text.find("<!ENTITY", 0, root.end() if root else 0)) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(
            f"{path.name}, line {line}: declares an XML entity, and those are never expanded here. "
            "Write its text out in full, and remove the declaration."
        )
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    last_found = 0
    try:
        for start in range(0, len(text), _PIECE):
            piece = text[start : start + _PIECE]
            # The text is decoded already, whatever encoding it declares.
            parser.feed(piece if start else _DECLARATION.sub(r"\1", piece))
            for _, element in parser.read_events():
                last_found = start
                yield element
                for node in (element, *element.iterancestors()):
                    while node.getprevious() is not None:
                        del node.getparent()[0]
            if start - last_found > _LARGEST_ELEMENT:
                raise InputError(
                    f"{path.name} runs for over {_LARGEST_ELEMENT // 2**20} MiB without the end of a "
                    f"<{names[0]}>. Divide that one, or remove it."
                )
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line ")[0].strip()
        raise InputError(
            f"{path.name}, line {error.lineno}: not valid XML ({cause}). "
            "Mend it or export it again. In a sentence, & is written &amp; and < is written &lt;."
        ) from error


def check_count(text: str, path: Path, name: str) -> None:
    """Refuse too many rows by their closing tags, which is far quicker than parsing them."""
    if text.count(f"</{name}>") > limits.MAX_ROWS:
        raise limits.too_many_rows(path)


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def words_of(element: Element) -> str:
    """A segment's text. Formatting codes go, while the words between them and placeholders stay."""
    if not len(element):
        return unwrapped(element.text or "")
    return _GAP.sub(_closed, unwrapped(_inline(element)))


def _inline(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        name = name_of(child) if isinstance(child.tag, str) else "ut"
        if name in _PLACEHOLDERS:
            code = child.text or child.get("equiv-text") or child.get("disp") or child.get("equiv", "")
            pieces.append(code if _VARIABLE.fullmatch(code) else "\0")
        elif name not in _CODES:
            pieces.append(_inline(child))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _closed(gap: re.Match[str]) -> str:
    """What stood alone between two words, such as a line break, leaves one space."""
    return " " if gap.string[gap.end() : gap.end() + 1].isalnum() or gap[0].endswith(" ") else ""


def unwrapped(text: str) -> str:
    """Without the line breaks and indents that only lay a file out."""
    return _LAID_OUT.sub(" ", text) if "\n" in text else text
