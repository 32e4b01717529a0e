"""Reference word alignments, and how well others agree with them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bitext import InputError
from traam_core.trees import Link

_LINK = re.compile(r"([0-9]{1,9})([-?p])([0-9]{1,9})")


class Gold(NamedTuple):
    sure: set[Link]
    possible: set[Link]  # the sure ones too


def read_gold(lines: Iterable[str], name: str) -> list[Gold]:
    """A line for each pair, alone or after its two sides: `i-j` is sure, and `i?j` or `ipj` possible."""
    gold = []
    for number, line in enumerate(lines, start=1):
        cells = line.split("\t")
        links = Gold(set(), set())
        beside_pair = len(cells) > 2 and not all(map(_LINK.fullmatch, cells[0].split()))
        for item in " ".join(cells[2:] if beside_pair else cells).replace('"', " ").split():
            if not (match := _LINK.fullmatch(item)):
                raise InputError(
                    f"{name}:{number}: “{item[:40]}” is not a link. Write a line for each pair, such as "
                    "0-0 1-2 2?1: from 0, source first, and with ? for a link that is only possible."
                )
            for kind in links[match[2] != "-" :]:
                kind.add((int(match[1]), int(match[3])))
        gold.append(links)
    while gold and not gold[-1].possible:
        gold.pop()
    if not any(links.sure for links in gold):
        raise InputError(f"{name} holds no sure link, such as 0-0, so there is nothing to score against.")
    return gold


def alignment_scores(
    found: Iterable[Iterable[Link]], gold: Sequence[tuple[set[Link], set[Link]]]
) -> dict[str, float]:
    """Och and Ney's measures, out of 100, pooled over the first pairs: as many as `gold` has."""
    pairs = [(set(links), *reference) for reference, links in zip(gold, found, strict=False)]
    proposed, wanted = (sum(len(pair[at]) for pair in pairs) for at in (0, 1))
    recalled, right = (sum(len(pair[0] & pair[at]) for pair in pairs) for at in (1, 2))
    return {
        "error_rate": 100 * (1 - (recalled + right) / (proposed + wanted)),
        "precision": 100 * right / max(proposed, 1),
        "recall": 100 * recalled / wanted,
    }
