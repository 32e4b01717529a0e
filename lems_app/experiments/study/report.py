"""What a study found, as it is stored and printed."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from lems_analysis.breakdown import Breakdown
from lems_analysis.statistics import Estimate


@dataclass(frozen=True, kw_only=True)
class Row:
    """One variant at one count. Figures are means over seeds, and comparisons are in the main metric."""

    variant: str  # with its arm's settings, if it has any
    filters: int
    base: str  # the variant alone
    arm: str
    metrics: dict[str, dict[str, float]]  # by split, then metric
    mean: float
    against: dict[str, Estimate]  # its arm's controls; the baselines or, for an extra arm, the main `lems`
    dev_gain: Estimate | None  # over `single`, uncorrected: it only chooses
    clusters: float  # that hold sentences: some mixtures find their own count
    silhouette: float | None
    effective_rank: float
    bic: float | None
    stability: float | None  # the adjusted Rand index between seeds' clusters, out of 100
    disagreement: float  # the percentage of sentences on which its filters' outputs are not all the same
    specialisation: Estimate | None  # a sentence's own filter against the others
    by_seed: dict[str, list[float | None]]  # "silhouette", "effective_rank", "bic" and "SPLIT METRIC"
    # Each seed has its own clusters, so these three are the first seed's.
    cluster_sizes: list[int]
    matrix: list[list[float | None]]  # the score of each filter on each cluster's held-out sentences
    matrix_sizes: list[int]
    breakdowns: dict[str, Breakdown] = field(default_factory=dict)  # by column; not before format 3

    @property
    def k(self) -> str:
        all_used = self.clusters == self.filters or self.base == "wide"
        return str(self.filters) if all_used else f"{self.filters} ({self.clusters:.2g} in use)"

    def to_json(self) -> dict[str, Any]:
        gain = self.against["single"]
        return asdict(self) | {"delta": gain.value, "interval": gain.interval, "p_value": gain.p_value}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        given = {name: record[name] for name in cls.__dataclass_fields__ if name in record}
        given["breakdowns"] = {
            name: Breakdown(**found) for name, found in record.get("breakdowns", {}).items()
        }
        given |= {name: record[name] and _estimate(record[name]) for name in ("dev_gain", "specialisation")}
        given["against"] = _estimates(record["against"])
        return cls(**given)


@dataclass(frozen=True, kw_only=True)
class Cost:
    milliseconds: float  # of one core, to route and decode a held-out sentence among others
    weights: int  # in all its decoders


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    training_loss: float  # Q0's, for each character
    held_out_loss: float
    target_information: float  # how much a target's word tells of its cluster at the best count, out of 100
    training_score: float | None = None  # of `single`, on a sample of its training pairs; not before format 3


@dataclass(frozen=True, kw_only=True)
class Report:
    dataset: str
    metric: str
    sentences: dict[str, int]  # in each split
    seeds: list[int]
    rows: list[Row]
    averages: dict[str, dict[str, Estimate]]  # for each arm of `lems`, its `against` over all counts above 1
    correlations: dict[str, Estimate]  # of silhouette with each metric, in the main arm of `lems`
    # These are the first seed's. Format 1 has neither.
    costs: list[Cost] = field(default_factory=list, compare=False)  # for each row
    diagnosis: Diagnosis | None = None

    @property
    def split(self) -> str:
        """Where `mean` and the comparisons come from."""
        return "test" if "test" in self.sentences else "dev"

    @property
    def arms(self) -> list[str]:
        """The main arm, which is "", then the extra ones."""
        return list(dict.fromkeys(row.arm for row in self.rows))

    def rows_of(self, base: str, arm: str = "") -> list[Row]:
        return [row for row in self.rows if (row.base, row.arm) == (base, arm)]

    def control(self, base: str, row: Row) -> Row:
        """The row of that variant with which `row` is compared."""
        return next(each for each in self.rows_of(base, row.arm) if each.filters in (1, row.filters))

    def best(self, arm: str = "") -> Row | None:
        """The count above 1 that scores highest on dev, or on test if there is no dev. Ties go to fewer."""
        split = "dev" if "dev" in self.sentences else "test"
        several = [row for row in self.rows_of("lems", arm) if row.filters > 1]
        return max(several, key=lambda row: round(row.metrics[split][self.metric], 9), default=None)

    @property
    def recommended_filters(self) -> int | None:
        """The best count on dev if its gain there is clear of chance, otherwise 1. None without dev."""
        if "dev" not in self.sentences:
            return None
        best = self.best()
        return best.filters if best and best.dev_gain and best.dev_gain.sign > 0 else 1

    @property
    def offered_filters(self) -> int:
        """The count whose model is worth opening: the best if dev or test shows its gain, or else 1."""
        best = self.best()
        return best.filters if best and best.against["single"].sign > 0 else self.recommended_filters or 1

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"rows": [row.to_json() for row in self.rows]}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "rows": [Row.from_json(row) for row in record["rows"]],
            "averages": {arm: _estimates(found) for arm, found in record["averages"].items()},
            "correlations": _estimates(record["correlations"]),
            "costs": [Cost(**cost) for cost in record.get("costs", [])],
            "diagnosis": Diagnosis(**found) if (found := record.get("diagnosis")) else None,
        }
        return cls(**record | nested)


def _estimate(record: dict[str, Any]) -> Estimate:
    return Estimate(value=record["value"], interval=tuple(record["interval"]), p_value=record["p_value"])


def _estimates(records: dict[str, Any]) -> dict[str, Estimate]:
    return {name: _estimate(record) for name, record in records.items()}
