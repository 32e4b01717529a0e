"""Kinds of error that simple rules can tell. What a reference also does is no error."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bitext.corpus import FURTHER_REFERENCE
from bitext.splits import sample_rows
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.query import PLACEHOLDER, containing


@dataclass(frozen=True)
class Kind:
    name: str
    rule: str


KINDS = {
    "empty": Kind("Empty", "There is no output."),
    "untranslated": Kind("Untranslated", "The output copies most of the source."),
    "repeated": Kind("Looping", "The output says the same thing again and again."),
    "too_short": Kind(
        "Too short", "The output is far shorter than expected, so something is likely missing."
    ),
    "too_long": Kind("Too long", "The output is far longer than expected, so something is likely added."),
    "cut_off": Kind("Cut off", "The output stops in mid-sentence, at the length of the longest outputs."),
    "numbers": Kind("Changed numbers", "A number in the source is missing or different in the output."),
    "placeholders": Kind(
        "Lost placeholders", "A placeholder, tag or address in the source is not in the output."
    ),
    "malformed": Kind("Malformed", "The output cannot be executed."),
}
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|[^\s{_UNSPACED}!-/:-@\[-^`{{-~¡«»¿\u2010-\u2027\u3000-\u303f！（），：；？]+"
)
_NUMBER = re.compile(r"\d+(?:(?:[.,:'’/٫٬-]|\s(?=\d{3}\b))\d+)*")
_PLACEHOLDER = re.compile(PLACEHOLDER, re.ASCII)
_STUTTER, _MARK_RUN = re.compile(r"(\S{1,12}?)(?: ?\1){7,}"), re.compile(r"[^\w\s]\W{7,}")
_ENDED = r"[\pP\pS]\s*$"
_COPIED, _LEAST_COPIED = 0.8, 3  # the share of the output's words, and how many
_SHORT, _LONG = 0.62, 1.6  # of the expected length
_LEAST_GAP = 0.12  # of the median length: a few letters more or less mean nothing
_LONGEST_LOOP = 60  # words in what repeats


def tokens(text: str) -> list[str]:
    """Words in lower case without marks; single characters in scripts that are written without spaces."""
    return _TOKEN.findall(text.lower())


def references_in(sentences: pd.DataFrame) -> list[pd.Series]:
    """Each column of references that holds any."""
    further = [name for name in sentences if FURTHER_REFERENCE.fullmatch(name.removeprefix(USER_COLUMN))]
    columns = [sentences[name].fillna("") for name in ["reference", *further]]
    return [column for column in columns if (column != "").any()]


def kinds_of_error(sentences: pd.DataFrame, executor: Executor = NO_EXECUTOR) -> dict[str, np.ndarray]:
    """A mask for each kind, over a table with `source`, `reference` and `output`."""
    decoded = sentences["output"].notna().to_numpy()
    frame = sentences[decoded]
    sources, outputs = frame["source"].tolist(), frame["output"].tolist()
    columns = [column.tolist() for column in references_in(frame)]
    references = [[text for text in texts if text] for _, *texts in zip(sources, *columns, strict=True)]
    rows = list(zip(sources, outputs, references, strict=True))
    empty = np.array([not output.strip() for output in outputs], bool)
    copied, loops = np.array([_copied_and_looping(*row) for row in rows], bool).reshape(-1, 2).T
    # A system that corrects or simplifies is meant to copy. With no references, only its habit can tell.
    copied &= bool(columns) or copied.sum() <= len(rows) / 2 or sources == outputs
    short, long = _odd_lengths(sources, outputs, columns, ~empty & ~copied)
    found = {
        "untranslated": copied,
        "repeated": loops,
        "too_short": short & ~copied,
        "too_long": long & ~copied,
        "cut_off": _cut_off(frame),
        "numbers": np.array([_changed_numbers(*row) for row in rows], bool),
        "placeholders": np.array([_lost_placeholders(*row) for row in rows], bool),
    }
    if executor:
        failed = {output: executor.execute(output).error is not None for output in set(outputs)}
        found["malformed"] = np.array([failed[output] for output in outputs], bool)
    masks = {kind: np.zeros(len(sentences), bool) for kind in ["empty", *found]}
    for kind, mask in masks.items():
        mask[decoded] = found[kind] & ~empty if kind in found else empty
    return masks


def _copied_and_looping(source: str, output: str, references: list[str]) -> tuple[bool, bool]:
    made, given = tokens(output), tokens(source)
    known = set(given)

    def copied_share(words: list[str]) -> float:
        words = [word for word in words if not word.isdigit()]
        return sum(word in known for word in words) / max(len(words), 1)

    copied = False
    if (share := copied_share(made)) >= _COPIED:
        if references:
            copied = max(copied_share(tokens(text)) for text in references) <= share - 0.35
        else:  # names, codes and addresses are rightly copied
            plain = [word for word in _TOKEN.findall(_PLACEHOLDER.sub("", output)) if word.isalpha()]
            copied = len({word.lower() for word in plain}) >= _LEAST_COPIED and any(
                not word[0].isupper() for word in plain
            )
    loop = _loop(output, made)
    looping = loop > 0 and all(loop >= 2 * _loop(text, tokens(text)) for text in (source, *references))
    return copied, looping


def _loop(text: str, words: list[str]) -> int:
    """How many words are spent on saying the same thing over, if that is more than a style would."""
    # Letters or marks may stutter too, within what passes for one word.
    stutters = _STUTTER.finditer(
        " ".join([*_MARK_RUN.findall(text), *(word for word in words if len(word) > 14)])
    )
    worst = max((len(each[0]) // len(each[1]) for each in stutters), default=0)
    if len(set(zip(words, words[1:], words[2:], strict=False))) >= len(words) - 2:
        return worst
    # Each word is compared with its last three places, which finds any period in one pass.
    places: dict[str, list[int]] = {}
    runs: dict[int, int] = {}
    for at, word in enumerate(words):
        earlier = places.setdefault(word, [])
        periods = {at - place for place in earlier[-3:] if at - place <= _LONGEST_LOOP}
        periods |= {period for period in runs if words[at - period] == word}
        runs = {period: runs.get(period, 0) + 1 for period in periods}
        for period, run in runs.items():
            if (run >= 2 * period and run >= 3) or (run >= period and run >= 6):
                worst = max(worst, run)
        earlier.append(at)
    return worst


def _odd_lengths(
    sources: list[str], outputs: list[str], references: list[list[str]], sound: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Against every reference and the source, whose length is scaled as translations scale it."""

    def lengths(texts: Sequence[str]) -> np.ndarray:
        return np.array([len(text) - text.count(" ") or np.nan for text in texts], float)

    made, given = lengths(outputs), lengths(sources)
    wanted = np.reshape([lengths(texts) for texts in references], (len(references), len(outputs)))
    ratios = np.log((wanted[0] if references else np.where(sound, made, np.nan)) / given)
    ratios = ratios[np.isfinite(ratios)]
    if not len(ratios):
        return np.zeros(len(made), bool), np.zeros(len(made), bool)
    scaled = given * np.exp(np.median(ratios))
    least, most = (pick.reduce(wanted, initial=np.nan) for pick in (np.fmin, np.fmax))
    # With only the source to go by, an output must also lie far outside the spread of the ratios.
    alone, spread = np.isnan(least), np.exp(3.5 * 1.4826 * np.median(np.abs(ratios - np.median(ratios))))
    low = np.where(alone, scaled * min(_SHORT, 1 / spread), _SHORT * least)
    high = np.where(alone, scaled * max(_LONG, spread), _LONG * most)
    # A reference may itself be loose, so where lengths follow the source's, the source has to agree.
    follows = spread < 3
    least, most = np.where(alone, scaled, least), np.where(alone, scaled, most)
    gap = _LEAST_GAP * np.nanmedian(scaled)
    short = (made < low) & (made < least - gap) & ((made < 0.8 * scaled) | ~follows | (made < 0.4 * least))
    long = (
        (made > high) & (made > most + 1.5 * gap) & ((made > 1.3 * scaled) | ~follows | (made > 2.5 * most))
    )
    return short, long


def _cut_off(frame: pd.DataFrame) -> np.ndarray:
    """A length limit shows as unfinished outputs that pile up at the greatest length."""
    ended = containing(
        frame["reference"].fillna("").where(lambda texts: texts != "", frame["source"]), _ENDED
    )
    unfinished = ended & ~containing(frame["output"], _ENDED)
    texts, found = frame["output"].tolist(), np.zeros(len(frame), bool)
    for lengths in (np.array([len(text.split()) for text in texts]), np.array(list(map(len, texts)))):
        top = lengths >= 0.97 * lengths.max(initial=0)
        usual = unfinished[~top][sample_rows(int((~top).sum()), 5_000)]
        if (top & unfinished).sum() >= max(3, top.sum() / 2) and usual.sum() < len(usual) / 4:
            found |= top & unfinished
    return found


def _numbers(text: str) -> list[tuple[str, list[str]]]:
    """Each number's digits, and those of its groups: 1,000.5 is 1.000,5, and 3:05 may become 3 h 05."""
    found = []
    for number in _NUMBER.findall(text):
        groups = re.findall(r"\d+", number)
        if not number.isascii():
            groups = ["".join(str(unicodedata.digit(digit)) for digit in group) for group in groups]
        whole = "".join(groups).lstrip("0") or "0"
        found.append((whole, [group.lstrip("0") for group in groups if group.strip("0")] or [whole]))
    return found


def _changed_numbers(source: str, output: str, references: list[str]) -> bool:
    given = _numbers(source)
    if not given:
        return False

    def spellings(numbers: list[tuple[str, list[str]]]) -> Counter[str]:
        return Counter(each for whole, groups in numbers for each in {whole, *groups})

    def lost(numbers: list[tuple[str, list[str]]], kept: Counter[str]) -> set[str]:
        counts = spellings(numbers)
        return {
            whole
            for whole, groups in numbers
            if kept[whole] < counts[whole] and any(kept[group] < counts[group] for group in groups)
        }

    made, wanted = _numbers(output), [_numbers(text) for text in references]
    kept = spellings(made)
    missing = lost(given, kept)
    known = {spelling for numbers in (given, *wanted) for spelling in spellings(numbers)}
    new = {whole for whole, groups in made if whole not in known and not known.issuperset(groups)}
    # 3 pm may become 15:00, and 20 million 2000万.
    for number in list(missing):
        hour = int(number) + 12 if len(number) < 3 else int(number) + 1200 if len(number) < 5 else 0
        same = {other for other in new if other.rstrip("0") == number.rstrip("0")}
        if not re.search("[万萬亿億만억]", output):
            same = set()
        if re.search(r"\d\s*p\.?m", source, re.IGNORECASE):
            same |= new & {str(hour), f"{hour}00"}
        missing, new = missing - {number} if same else missing, new - same
    if missing and new:
        return True
    # A small number may be spelt out, and a reference may convert or drop one.
    missing = missing.difference(*(lost(given, spellings(numbers)) for numbers in wanted))
    return any(number not in kept and (len(number) > 2 or int(number) > 12) for number in missing)


def _lost_placeholders(source: str, output: str, references: list[str]) -> bool:
    given = Counter(_PLACEHOLDER.findall(source))
    return any(
        output.count(placeholder) < min([count, *(text.count(placeholder) for text in references)])
        for placeholder, count in given.items()
    )
