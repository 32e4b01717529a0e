"""The query language that searches and slices are written in. `HELP` describes it."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bitext import InputError
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.kinds.placeholders import PLACEHOLDER

HELP = """\
| write | to find |
|---|---|
| `york` | that text anywhere in the source, reference or output |
| `"new york"` | those whole words in the source |
| `output:york`, `reference:"new york"` | the same on one side |
| `length>=12`, `score<40`, `split=test`, `domain!=news` | by the source's words, the score or any column |
| `has:digit` | sources with a `digit`, `capitals`, a `placeholder`, or a `rare` or `unseen` word |
| `error:too_short` | outputs with that kind of error |
| `row=3,8-12` | those lines, counted from 0 |
| `-york`, `not york` | all the others |
| `"while" length>16`, `cat or dog` | both terms, or either |
"""
LONGEST = 2_000  # characters
SIDES = ("source", "reference", "output")
# These are in RE2's syntax, which Arrow runs over a whole column at once.
LETTER = r"\pL\pN\pM\x{200c}\x{200d}"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_AT_END = r"[{}][\s\p{{Pe}}\p{{Pf}}\p{{Pi}}\"']*$"
ENDINGS = {
    "question": ("a question mark at its end", _AT_END.format("?？؟")),
    "exclamation": ("an exclamation mark at its end", _AT_END.format("!！")),
}
# What `has:` takes: how a slice is named for it, and its pattern.
TRAITS: dict[str, tuple[str, str | None]] = {
    "digit": ("a digit", r"\p{Nd}"),
    "capitals": ("a word in capitals", rf"(?:^|[^{LETTER}])\p{{Lu}}{{2,}}(?:$|[^{LETTER}])"),
    "name": ("a capitalised word inside", r"[\p{Ll},] \p{Lu}\p{Ll}"),
    "placeholder": ("a placeholder, tag or address", PLACEHOLDER),
    "quote": ("a quotation mark", '["“”„«»「」]'),
    "bracket": ("a bracket", r"[()\[\]（）]"),
    "symbol": ("a symbol or emoji", r"[\p{Sc}\p{So}]"),
    "non_ascii": ("a character outside ASCII", r"[^\x00-\x7f]"),
    "lower_start": ("a small first letter", r"^\s*\p{Ll}"),
    "open_end": ("no final punctuation", rf"[{LETTER}]\s*$"),
    **ENDINGS,
    "sentences": ("several sentences", r"\pL{3}[.!?] +\p{Lu}|[。！？]\pL"),
    "rare": ("a rare word", None),
    "unseen": ("a word unseen in training", None),
}
RARE = 2  # training sentences; without any, a rare word is one that no other source has
_ALIKE = ["'’‘ʼ", '"“”„']
COMPARISONS: dict[str, Callable] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_ROWS = re.compile(r"(?<=\brow=)[0-9]{1,9}(?:[,-][0-9]{1,9})++")
_QUOTED = r'"(?:[^"\\]|\\.)*"|[“„][^“”]*[“”]'
_TERM = re.compile(
    rf"""(?P<minus>-(?=[^\s\d>-]))?
    (?: (?P<prefix>(?i:source|reference|output|has|error)):(?=\S)
      | (?P<name>{_QUOTED}|(?:{USER_COLUMN})?\w[\w.-]*)\s*(?P<sign>{"|".join(COMPARISONS)})\s* )?
    (?P<value>{_QUOTED}|\S+|$)""",
    re.VERBOSE,
)


Kinds = Callable[[], Mapping[str, np.ndarray]]  # gives a mask for each kind of error, which takes time


@dataclass(frozen=True)
class _Searched:
    evaluation: Evaluation
    sentences: pd.DataFrame
    kinds: Kinds


@dataclass(frozen=True, kw_only=True)
class Term:
    value: str
    quoted: bool
    negated: bool
    prefix: str | None  # a side, `has` or `error`
    name: str | None  # of what is compared, by `sign`
    sign: str | None


def matching(
    query: str, evaluation: Evaluation, sentences: pd.DataFrame | None = None, kinds: Kinds = dict
) -> np.ndarray:
    """A mask over the sentences, which may have a system's columns. A bad query is an InputError."""
    among = _Searched(
        evaluation, evaluation.sentences.assign(output="") if sentences is None else sentences, kinds
    )
    everything, groups = np.ones(len(among.sentences), bool), parse(query)
    found = np.logical_or.reduce(
        [
            np.logical_and.reduce([everything, *(_rows(term, among) ^ term.negated for term in group)])
            for group in groups
        ]
    )
    if not found.any() and len(groups) == len(groups[0]) == 1:
        term = groups[0][0]
        for side in SIDES[1:] if term.quoted and not (term.prefix or term.name or term.negated) else ():
            if containing(among.sentences[side], text_pattern(term.value, whole=True)).any():
                phrase = quoted(term.value)
                raise InputError(f"No source has {phrase}. To search that side, write {side}:{phrase}.")
    return found


def parse(query: str) -> list[list[Term]]:
    """Alternatives, each of which is terms that must all hold."""
    if len(_ROWS.sub("", query)) > LONGEST:
        raise InputError(f"A search may have {LONGEST:,} characters, and this has {len(query):,}.")
    found = [match for match in _TERM.finditer(unicodedata.normalize("NFC", query).strip()) if match[0]]
    groups: list[list[Term]] = [[]]
    waiting = ""  # the operator that still needs its term
    for match in found:
        word, value = match[0].lower(), match["value"]
        if word in ("and", "or", "not") and len(found) > 1:
            if waiting == "not" or (word != "not" and (waiting or not groups[-1])):
                raise InputError(f'“{word}” needs a term before it. To find the word itself, write "{word}".')
            if word == "or":
                groups.append([])
            waiting = word
            continue
        is_quoted = bool(re.fullmatch(_QUOTED, value))
        if value[:1] in ('"', "“", "„") and not is_quoted:
            raise InputError(f'The quotation mark in {value} is not closed. To find one, write "\\"".')
        if not match["sign"] and not _unquoted(value).strip():
            raise InputError("There is nothing between the quotation marks.")
        if not value:
            raise InputError(f"{match[0]} needs a value after it, as in length>12.")
        groups[-1].append(
            Term(
                value=_unquoted(value),
                quoted=is_quoted,
                negated=bool(match["minus"]) != (waiting == "not"),
                prefix=match["prefix"] and match["prefix"].lower(),
                name=match["name"] and _unquoted(match["name"]),
                sign=match["sign"],
            )
        )
        waiting = ""
    if waiting:
        raise InputError(f'“{waiting}” needs a term after it. To find the word itself, write "{waiting}".')
    return groups


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))


def listing(rows: Sequence[int]) -> str:
    """The term for these rows, which are in order."""
    runs = np.split(np.array(rows), np.flatnonzero(np.diff(rows) > 1) + 1)
    return "row=" + ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)


def comparing(column: str, sign: str, value: object) -> str:
    """The term for one of the table's columns, whatever its name and the value hold."""
    plain = rf"(?:{USER_COLUMN})?\w[\w.-]*"
    name, text = (part if re.fullmatch(plain, part) else quoted(part) for part in (column, str(value)))
    return name + sign + text


def containing(texts: pd.Series, pattern: str) -> np.ndarray:
    found = pc.match_substring_regex(pa.array(texts, pa.large_string(), from_pandas=True), pattern)
    return np.array(pc.fill_null(found, False))


def having(trait: str, evaluation: Evaluation) -> np.ndarray:
    if trait not in TRAITS:
        raise InputError(f"has: takes {', '.join(TRAITS)}; not {trait}.")
    if pattern := TRAITS[trait][1]:
        return containing(evaluation.sentences["source"], pattern)
    presence, trained = evaluation.words.presence, evaluation.trained
    if not trained.any():
        return presence @ (np.bincount(presence.indices, minlength=presence.shape[1]) == 1) & (
            trait == "rare"
        )
    counts = np.bincount(presence[np.flatnonzero(trained)].indices, minlength=presence.shape[1])
    return presence @ (counts <= (RARE if trait == "rare" else 0))


def numbers_in(cells: pd.Series) -> np.ndarray:
    """NaN where a cell is no number."""
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    return pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float, na_value=np.nan)[codes]


def _rows(term: Term, among: _Searched) -> np.ndarray:
    if term.name is not None and term.sign:
        return _compared(term.name, term.sign, term.value, among)
    if term.prefix == "has":
        return having(term.value.lower(), among.evaluation)
    if term.prefix == "error":
        if term.value.lower() not in among.kinds():
            raise InputError(f"error: takes {', '.join(among.kinds())}; not {term.value}.")
        return among.kinds()[term.value.lower()]
    sides = [term.prefix] if term.prefix else SIDES[:1] if term.quoted else SIDES
    further = among.evaluation.reference_columns if "reference" in sides else []
    columns = [name for name in dict.fromkeys([*sides, *further]) if name in among.sentences]
    pattern = text_pattern(term.value, whole=term.quoted)
    return np.logical_or.reduce([containing(among.sentences[name], pattern) for name in columns])


def _compared(name: str, sign: str, value: str, among: _Searched) -> np.ndarray:
    column, compare = column_named(name, among.sentences.columns), COMPARISONS[sign]
    if column is None:
        known = ["length", "row", *among.sentences]
        raise InputError(
            f"There is no column {name}. Compare {', '.join(dict.fromkeys(known))}; "
            "or put the text in quotation marks to search for it."
        )
    if column == "row" and sign == "=" and _ROWS.fullmatch(f"row={value}", pos=4):
        chosen = np.zeros(len(among.sentences), bool)
        for ends in (run.split("-") for run in value.split(",")):
            chosen[int(ends[0]) : int(ends[-1]) + 1] = True
        return chosen
    if column in ("length", "row"):
        cells = pd.Series(among.evaluation.lengths if column == "length" else np.arange(len(among.sentences)))
    else:
        cells = among.sentences[column]
    numeric = cells.dtype.kind in "iuf"
    if numeric and not value and compare in (operator.eq, operator.ne):
        return cells.isna().to_numpy() ^ (compare is operator.ne)
    if compare in (operator.eq, operator.ne) and not numeric:
        codes, values = pd.factorize(cells.astype("string").fillna(""))
        same = values == value
        if column == "correct":
            value = {"yes": "true", "1": "true", "no": "false", "0": "false"}.get(value.lower(), value)
        same = same if same.any() else values.str.casefold() == value.casefold()
        same = same if same.any() else numbers_in(pd.Series(values)) == _number(value)
        if not same.any() and column not in (*SIDES, "correct"):
            some = ", ".join(map(quoted, values[:8].str[:30])) + (" and more" if len(values) > 8 else "")
            raise InputError(f"No sentence has {name}={value}. Its values are {some}.")
        return np.asarray(same, bool)[codes] ^ (compare is operator.ne)
    numbers = cells.to_numpy(float, na_value=np.nan) if numeric else numbers_in(cells)
    if np.isnan(_number(value)):
        raise InputError(f"{name}{sign} needs a number, not {value}.")
    if np.isnan(numbers).all():
        raise InputError(f"{name} holds no numbers, so it cannot be compared with {sign}{value}.")
    return compare(numbers, _number(value)) & ~np.isnan(numbers)


def column_named(name: str, names: Iterable[str]) -> str | None:
    """Our own columns come first. A user's `score` is reached as `column:score`."""
    columns = ["length", "row", *names]
    wanted = [name, name.removeprefix(USER_COLUMN), "filter" if name.lower() == "cluster" else name]
    exact = [each for each in wanted if each in columns]
    return next(iter(exact + [each for each in columns if each.lower() in map(str.lower, wanted)]), None)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text[0] == '"' else text[1:-1]


def text_pattern(text: str, whole: bool) -> str:
    """Case, the shape of quotes and the spaces around marks do not count, so tokenised text is found too."""
    characters = list(re.sub(r"\s+", " ", text.strip()))
    singles = pd.Series(characters, dtype=object)
    spelling = containing(singles, f"[{LETTER}]") & ~containing(singles, f"[{UNSPACED}]")
    parts = []
    for at, character in enumerate(characters):
        if character == " ":
            parts.append(r"[\s\pZ]+" if spelling[at - 1] and spelling[at + 1] else "")
            continue
        joined = at and spelling[at - 1] and spelling[at] and characters[at : at + 3] != list("n't")
        alike = next((each for each in _ALIKE if character in each), character)
        if at > 0 and not joined:
            parts.append(r"[\s\pZ]*")
        parts.append("[" + "".join(rf"\x{{{ord(c):x}}}" for c in alike) + "]")
    edge = f"[^{LETTER}]|[{UNSPACED}]"
    start, end = (
        f"(?:{mark}|{edge})" if whole and spelling[at] else "" for mark, at in [("^", 0), ("$", -1)]
    )
    return f"{start}(?i:{''.join(parts)}){end}"
