"""Names for the systems of several files, from what tells the files apart."""

import re
from collections.abc import Sequence
from pathlib import Path

from bitext.affixes import common_affix_lengths

# As harnesses put it in a file's name: 2025-01-31T12-00-00.123456, or with a time zone.
_TIME = re.compile(r"_?\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+|[-+]\d\d-\d\d)?")
_SUFFIX = re.compile(
    r"(\.(txt|jsonl?|ndjson|[ct]sv|parquet|xlsx|eval|log|out|nbest))?(\.gz)?$", re.IGNORECASE
)


def system_names(paths: Sequence[Path], models: Sequence[str] = ()) -> list[str]:
    """test.hyp.A.de and test.hyp.B.de are A and B. A log that a tool named goes by its model or folder."""
    stems = [_SUFFIX.sub("", path.name, count=1) or path.name for path in paths]
    undated = [_TIME.sub("", stem) for stem in stems]
    choices = [
        [*models] if all(map(_TIME.search, stems)) else [],
        _differences([stem.split(".") for stem in undated], "."),
        _differences([list(path.absolute().parent.parts) for path in paths], "/"),
        _differences([stem.split("_") for stem in stems], "_"),
    ]
    numbered = [f"{stem} {number}" for number, stem in enumerate(stems, start=1)]
    return next((names for names in choices if len(set(names) - {""}) == len(paths)), numbered)


def _differences(names: list[list[str]], separator: str) -> list[str]:
    """Each name without the first and last parts that all share."""
    start, end = common_affix_lengths(names) if len(names) > 1 else (0, 0)
    return [separator.join(parts[start : len(parts) - end] or parts[-1:]) for parts in names]
