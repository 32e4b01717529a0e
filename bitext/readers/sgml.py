"""Test sets as NIST, IWSLT and WMT until 2020 wrote them. They are seldom valid XML, so tags are scanned."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bitext.errors import InputError
from bitext.readers.markup import check_count, root_of, unwrapped
from bitext.readers.segments import REFERENCE, SOURCE, SYSTEM, Segment, gather
from bitext.readers.table import Table

_ROLES = {"srcset": SOURCE, "refset": REFERENCE, "tstset": SYSTEM}
_TAG = re.compile(r"<(/?)(seg|doc|srcset|refset|tstset)(?=[\s/>])([^<>]*+)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|amp|lt|gt|quot|apos|nbsp);")


def looks_like_sgml(opening: str) -> bool:
    root = root_of(opening)
    if root in ("doc", "p", "seg"):  # the set's own tag may have been cut off, but this may also be a table
        return "<seg" in opening.lower() and not re.search(r"</seg>[\t,;].", opening)
    return root == "mteval" or root in _ROLES


def read_sgml(text: str, path: Path) -> Table:
    check_count(text, path, "seg")
    return gather(_segments(text, path), Table(form="SGML"), path)


def _segments(text: str, path: Path) -> Iterator[Segment]:
    role, system, set_system = SOURCE, "", ""
    about = {"document": "", "domain": "", "original language": ""}
    seen: Counter[tuple[str, ...]] = Counter()
    line, counted = 1, 0
    tags = _TAG.finditer(text)
    for tag in tags:
        line, counted = line + text.count("\n", counted, tag.start()), tag.start()
        if tag[1]:
            continue
        name = tag[2].lower()
        given = {key.lower(): _plain("".join(value)) for key, *value in _ATTRIBUTE.findall(tag[3])}
        if name in _ROLES:
            role, set_system = _ROLES[name], given.get("sysid", "")
        elif name == "doc":
            system = given.get("sysid", set_system)
            document = given.get("docid") or given.get("id", "")
            about = dict(
                zip(about, [document, given.get("genre", ""), given.get("origlang", "")], strict=True)
            )
        else:
            sentence = "" if tag[3].endswith("/") else _sentence(text, tag, next(tags, None), path, line)
            version, place = system if role == SYSTEM else "", (about["document"], given.get("id", ""))
            before = seen[role, version, *place]
            seen[role, version, *place] += 1
            if role == REFERENCE and all(place):  # a set holds each document once for each translator
                version, before = str(before + 1) if before else "", 0
            yield Segment(role, version, (*place, before), sentence, line, about)


def _sentence(text: str, tag: re.Match[str], end: re.Match[str] | None, path: Path, line: int) -> str:
    if end is None or (end[1], end[2].lower()) != ("/", "seg"):
        raise InputError(f"{path.name}, line {line}: a <seg> never closes. End its sentence with </seg>.")
    inside = unwrapped(text[tag.end() : end.start()]).strip()
    if inside.startswith("<![CDATA[") and inside.endswith("]]>"):
        return inside[len("<![CDATA[") : -len("]]>")]
    return _plain(inside)


def _plain(text: str) -> str:
    # Alone, html.unescape would also read the bare & of "R&notes" as an entity.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
