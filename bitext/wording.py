"""Counts and lists, as messages word them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def places(unit: str, numbers: list[int], shown: int = 10) -> str:
    more = f" and {len(numbers) - shown:,} more" if len(numbers) > shown else ""
    return f"{unit}{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers[:shown]))}{more}"


def series(items: Iterable[object], conjunction: str) -> str:
    *earlier, last = map(str, items)
    return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last


def listed(names: list[str], shown: int = 12) -> str:
    return ", ".join(name[:40] for name in names[:shown]) + (", …" if len(names) > shown else "")
