"""The small record that makes stages a run or a study."""

import json
from collections.abc import Container
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import chain, count
from typing import Any, Self

from bitext import InputError
from lems_app.store.files import digest
from lems_app.store.stages import ID

FORMAT = 3
KINDS = {"run": "LEMS run", "study": "study", "traam": "TRAAM run", "evaluation": "set of outputs"}
LONGEST_NAME = 100
REPAIR = "Train it again with the same settings, or import an intact copy."


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`stages` maps a role to a stage's id; `details` is whatever JSON its kind needs."""

    id: str
    kind: str
    name: str
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    stages: dict[str, str]
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def when(self) -> str:
        """`created` for people, in local time."""
        return f"{datetime.fromisoformat(self.created).astimezone():%Y-%m-%d %H:%M}"

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self), "checksum": self._checksum()}

    @classmethod
    def parse(cls, text: bytes, where: object) -> Self:
        try:
            record = json.loads(text)
            version = record.pop("format")
            if version <= FORMAT:
                checksum = record.pop("checksum")
                manifest = cls(**record)
                if version >= 1 and manifest._well_formed() and manifest._checksum() == checksum:
                    return manifest
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            version = FORMAT
        if version > FORMAT:
            raise InputError(
                f"{where} is in format {version}, and this version reads formats up to {FORMAT}. "
                "Upgrade LEMS Explorer to open it."
            )
        raise InputError(f"{where} is damaged: its manifest was cut short or changed. {REPAIR}")

    def _checksum(self) -> str:
        # Through JSON first, which turns keys into text and so may change their order.
        return digest(json.loads(json.dumps([self.id, self.kind, self.stages, self.details])))

    def _well_formed(self) -> bool:
        return (
            all(ID.fullmatch(name) for name in [self.id, *self.stages.values()])
            and self.kind in KINDS
            and isinstance(self.details, dict)
            and self.name == checked_name(self.name)
            and bool(datetime.fromisoformat(self.created))
        )


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    # Joiners are not printable, but many scripts spell with them.
    unjoined = name.replace("\u200c", "").replace("\u200d", "")
    if not unjoined or len(name) > LONGEST_NAME or not unjoined.isprintable():
        raise InputError(f"A name needs 1 to {LONGEST_NAME} printable characters.")
    return name


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, with a number if it is taken."""
    numbered = (f"{name[: LONGEST_NAME - 6]}-{number}" for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)
