"""What a tuning tried and found. It opens without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fitting.records import load_record, save_record

_FILE = "tuning.safetensors"


@dataclass(frozen=True, kw_only=True)
class Trials:
    """One search, a value for each trial. Trial 0 is T as it was trained."""

    silhouette: np.ndarray
    effective_rank: np.ndarray
    score: np.ndarray  # Q0's on dev; NaN unless the trial beat all before it

    @property
    def best(self) -> int:
        return int(self.silhouette.argmax())

    @property
    def leaders(self) -> np.ndarray:
        """For each trial, the best one so far."""
        records = np.maximum.accumulate(self.silhouette)
        return np.searchsorted(records, records)


@dataclass(frozen=True, kw_only=True)
class TuningHistory:
    kept: str  # the search whose best T the model has
    searches: dict[str, Trials]
    target: float
    metric: str

    def save(self, folder: Path) -> None:
        save_record(self, folder / _FILE, _KINDS)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None for a backbone that was not tuned."""
        return load_record(folder / _FILE, _KINDS) if (folder / _FILE).is_file() else None


_KINDS = {"TuningCourse": TuningHistory, "Trials": Trials}
