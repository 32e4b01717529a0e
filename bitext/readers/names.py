"""What a column's name says about the column."""

from dataclasses import dataclass

import regex

from bitext.readers.languages import LANGUAGE_OF

# Names that go together, the surest first.
ROLES = [
    (sources.split(), targets.split())
    for sources, targets in [
        ("source src", "target tgt trg targ tar dst dest destination"),
        ("input inp", "output out"),
        ("question utterance nl intent", "sql lf logicalform mr parse program query code snippet funql"),
        ("question prompt instruction query", "answer completion response reply"),
        ("original orig", "translation translated reference ref simplified corrected paraphrase"),
        ("article document", "summary highlights"),
        ("command", "action"),
        ("quelle quelltext ausgangstext origen fuente", "ziel zieltext übersetzung cible traduction destino"),
        ("from", "to"),
    ]
]
_ROLE_WORDS = {word for sources, targets in ROLES for word in (*sources, *targets)}
_FILLERS = {"text", "txt", "sentence", "sent", "phrase", "segment", "string", "seq", "sequence", "word"}
_BOOKKEEPING = regex.compile(
    r"(\S+ )?(id|idx|uid|uuid|index|key|no|nr|num|number|row|#|split|domain|category|topic|genre|lang"
    r"|language|locale|score|date|url|author|attribution|licen[cs]e|note|comment)s?"
    r"|unnamed \d+|index level \d+"
)
_NUMBERED = regex.compile(r"(col|column|field|lang|language|l|v)? ?[\dabxy]?")
_LOCALE = regex.compile(r"([a-z]{2,3})[-_]([a-z]{2}|[a-z]{4}|\d{3})")
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|#")
_CAMEL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu}\p{Ll})")
_LONGEST = 40


@dataclass(frozen=True, kw_only=True)
class Name:
    role: str = ""  # a word of ROLES
    language: str = ""
    bookkeeping: bool = False  # an id, a domain and the like
    generic: bool = False  # "text", "col2": a column's name, but no clue to its side


def understand(name: str) -> Name:
    """Reads `Source (English)`, `src_text`, `targetSentence`, `en-GB`, `translation.fr` and their like."""
    if len(name) > _LONGEST or (name.endswith((".", "?", "!")) and name.casefold() not in ("no.", "nr.")):
        return Name()
    words = _WORD.findall(_CAMEL.sub(" ", name).casefold())
    singular = [word.removesuffix("s") if word[:-1] in _ROLE_WORDS | _FILLERS else word for word in words]
    telling = [word for word in singular if word not in _FILLERS]
    if (locale := _LOCALE.fullmatch(name.casefold())) and locale[1] in LANGUAGE_OF and telling == words:
        return Name(language=f"{LANGUAGE_OF[locale[1]]} {locale[2]}")
    languages = {LANGUAGE_OF[word] for word in telling if word in LANGUAGE_OF}
    rest = "".join(word for word in telling if word not in LANGUAGE_OF)
    role = rest if rest in _ROLE_WORDS and len(languages) < 2 else "".join(telling)
    bookkeeping = bool(_BOOKKEEPING.fullmatch(" ".join(words)))
    return Name(
        role=role if role in _ROLE_WORDS and not bookkeeping else "",
        language=languages.pop() if len(languages) == 1 and (not rest or rest in _ROLE_WORDS) else "",
        bookkeeping=bookkeeping,
        generic=any(map(str.isalpha, words)) and bool(_NUMBERED.fullmatch(" ".join(telling))),
    )


def with_role(names: list[Name], side: int) -> list[int]:
    """The columns that are named as a source (side 0) or a target (side 1), the surest first."""
    ranked = [word for pair in ROLES for word in pair[side]]
    found = [column for column, name in enumerate(names) if name.role in ranked]
    return sorted(found, key=lambda column: ranked.index(names[column].role))
