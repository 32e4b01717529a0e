"""What came of training a group's filter. It opens without torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True, kw_only=True)
class Trial:
    kept: bool
    before: float  # the main metric on the group's dev sentences
    after: float
    dev_outputs: list[str]  # the filter's, for those
    rounds: int
    memory: bool  # whether it has one of the group's own pairs
    inside: list[int]  # the held-out rows that are routed to it
    columns: list[str] | None  # that its rule reads; None without a rule
    confusion: list[list[int]] | None  # of its classifier, if it has one: (the rest or the group, the guess)

    def save(self, folder: Path) -> None:
        (folder / "trial.json").write_text(json.dumps(asdict(self)), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "trial.json").read_bytes()))
