"""Running a study: training what is missing, then storing the report."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from bitext import Corpus, InputError
from bitext.wording import counted
from fitting import Monitor, Progress
from lems_analysis.evaluation import units_of
from lems_app.experiments.request import default_name, name_for
from lems_app.experiments.results import Clustering, Scored
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study import design
from lems_app.experiments.study.analysis import Outcome, analyse
from lems_app.experiments.study.design import Arm, Cell
from lems_app.experiments.study.filter_matrix import FilterMatrix, matrix_stage
from lems_app.experiments.study.measures import measured
from lems_app.experiments.study.stored import load_report, save_findings
from lems_app.experiments.study.tasks import Task, Workers
from lems_app.experiments.study.verdict import verdict
from lems_app.experiments.study.workers import LocalWorkers
from lems_app.store import Manifest, Store, stage_id
from lems_core.config import VARIANTS, LEMSConfig
from lems_core.partition import group_values, require_enough_sentences
from lems_core.tuning.history import TuningHistory

REVISION = 3  # raise it when the same models would give a different report


@dataclass(frozen=True)
class StudyRequest:
    """The recipe's own variant and count are ignored, and its seed is the first of `seeds`."""

    kind: ClassVar[str] = "study"
    recipe: Recipe
    filters: tuple[int, ...] = design.DEFAULT_COUNTS
    seeds: int = design.DEFAULT_SEEDS
    variants: tuple[str, ...] = VARIANTS
    arms: tuple[Arm, ...] = ()
    name: str | None = None
    workers: int | None = None
    needs_breakdowns: bool = False  # A report from before format 3 has none, and will not do.

    def __post_init__(self) -> None:
        object.__setattr__(self, "filters", design.checked_counts(self.filters))
        object.__setattr__(self, "variants", design.checked_variants(self.variants))
        object.__setattr__(self, "arms", tuple(dict.fromkeys(self.arms)))
        if not 1 <= self.seeds <= design.MAX_SEEDS:
            raise InputError(f"A study needs from 1 to {design.MAX_SEEDS} seeds, not {self.seeds}.")
        if self.workers is not None and self.workers < 1:
            raise InputError(f"A study needs 1 or more workers, not {self.workers}.")
        for arm in self.arms:
            if self.recipe.varied(**dict(arm.settings)) == self.recipe:
                raise InputError(f"The study already has {arm}, so there is nothing to compare it with.")

    @cached_property
    def id(self) -> str:
        rows = [
            [cell.label, cell.filters, [self._recipe(cell, offset).outputs for offset in range(self.seeds)]]
            for cell in self._grid
        ]
        return stage_id("study", rows=rows)

    def title(self, store: Store) -> str:
        grid = f"k = {design.counts_in_words(self.filters)}; {counted(self.seeds, 'seed')}"
        return self.name or f"{store.dataset(self.recipe.data).name}: study of {grid}"

    @property
    def device(self) -> str:
        return self.recipe.device

    def to_json(self) -> dict[str, Any]:
        names = "filters", "seeds", "variants", "name", "workers", "needs_breakdowns"
        plain = {name: getattr(self, name) for name in names}
        arms = [dict(arm.settings) | ({"groups": arm.groups} if arm.groups else {}) for arm in self.arms]
        return plain | {"recipe": self.recipe.to_json(), "arms": arms}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        arms = tuple(
            replace(
                Arm.of(**{name: arm[name] for name in arm.keys() - {"groups"}}), groups=arm.get("groups", 0)
            )
            for arm in record["arms"]
        )
        nested: dict[str, Any] = {"recipe": Recipe.from_json(record["recipe"]), "arms": arms}
        return cls(**record | nested)

    def with_groups(self, train: Corpus) -> Self:
        """Routing by a column as an arm, at the count of the column's values, which the main arm gets too."""
        arms = list(self.arms)
        if self.recipe.config.route_by:
            arms.append(Arm.of(route_by=self.recipe.config.route_by))
        for index, arm in enumerate(arms):
            if column := dict(arm.settings).get("route_by"):
                arms[index] = replace(arm, groups=len(group_values(train, column)))
        counts = (*self.filters, *(arm.groups for arm in arms if arm.groups))
        return replace(self, recipe=self.recipe.varied(route_by=""), arms=tuple(arms), filters=counts)

    def check(self, store: Store) -> None:
        """Refuse a study that its data cannot support, before anything is trained."""
        dataset = store.dataset(self.recipe.data)
        require_enough_sentences(self._recipe(Cell("lems", self.filters[-1])).config, dataset.train)
        if self != self.with_groups(dataset.train):
            raise InputError("A study that routes by a column must be made with `with_groups`.")
        singles = {self._recipe(_trained_as(Cell("single", 1, arm))).outputs for arm in (Arm(), *self.arms)}
        if not self.recipe.config.trains and len(singles) == 1:
            raise InputError(
                "This preset trains no weights, so every filter would write the same outputs. "
                "Choose the preset quick or default."
            )
        for settings in (dict(arm.settings) for arm in self.arms):
            if "filter_pull" in settings and settings.get("filter_rounds", self.recipe.config.filter_rounds):
                raise InputError("Rounds have no use for filter_pull. To compare it, set filter_rounds=0.")
        if len(dataset.splits) < 2:
            raise InputError(
                f"A study compares models on held-out pairs, and {dataset.name} has none. "
                "Give more pairs, or a dev or test file."
            )

    def tasks(self) -> list[Task]:
        """All its work, each task after those that it needs."""
        tasks = []
        for cell, recipes in self._grid.items():
            for recipe in recipes:
                seed = f"Seed {recipe.config.seed}"
                about = [
                    seed,
                    "" if recipe.config.has_transform else "without T",
                    "wide" if cell.variant == "wide" else "",
                    str(cell.arm),
                ]
                tasks.append(Task(recipe.untuned, "backbone", ", ".join(filter(None, about))))
                tasks.append(Task(recipe, "model", f"{seed}, {cell.label}, k={cell.filters}"))
        tasks.append(Task(self._first, "vectors", f"Seed {self._first.config.seed}"))
        distinct: dict[str, Task] = {}
        for task in tasks:
            distinct.setdefault(task.stage, task)
        # The longest first, so that no worker is left with one at the end.
        return sorted(distinct.values(), key=lambda task: (len(task.needs), -task.cost))

    def finished(self, store: Store) -> bool:
        """Weights need not be at hand: a shipped or imported study may have come without them."""
        manifest = store.get(self.id)
        return bool(manifest and manifest.stages["report"] == self._report and self._is_readable(store))

    def run(self, store: Store, monitor: Monitor, executor: Workers | None = None) -> Manifest:
        if not self._is_readable(store):
            self.check(store)
            left = [task for task in self.tasks() if not task.finished(store)]
            if store.has(self._report):
                left = [task for task in left if task.stage in (self._first.backbone, self._first.vectors)]
            if left:
                (executor or LocalWorkers(self.workers))(store, left, monitor)
            monitor.report(Progress(task="Testing the differences", done=0, total=1))
            store.build(self._report, lambda out, work: self._write_report(store, out))
        earlier = store.get(self.id)
        if earlier and self.finished(store) and self.name in (None, earlier.name):
            return earlier
        report = load_report(store.path(self._report))
        details = {
            "request": self.to_json(),
            "dataset": report.dataset,
            "metric": report.metric,
            "recommended_filters": report.recommended_filters,
            "verdict": str(verdict(report)),
        }
        default = default_name(report.dataset, *self.recipe.config.traits, "study")
        name = name_for(store, self.id, self.name, default)
        return store.save(
            Manifest(id=self.id, kind=self.kind, name=name, stages=self._stages(), details=details)
        )

    @cached_property
    def _grid(self) -> dict[Cell, list[Recipe]]:
        return {
            cell: [self._recipe(_trained_as(cell), offset) for offset in range(self.seeds)]
            for cell in design.cells(self.filters, self.variants, self.arms)
        }

    def _recipe(self, cell: Cell, seed_offset: int = 0) -> Recipe:
        seed, settings = self.recipe.config.seed + seed_offset, dict(cell.arm.settings)
        if cell.variant == "wide":
            settings |= _wide_schedule(self.recipe.config, cell.filters)
        return self.recipe.varied(variant=cell.variant, filters=cell.filters, seed=seed, **settings)

    @property
    def _first(self) -> Recipe:
        return self._recipe(Cell("single", 1))

    @property
    def _report(self) -> str:
        additions = [*self.recipe.scoring, *(["breakdowns"] if self.needs_breakdowns else [])]
        return stage_id("report", study=self.id, revision=REVISION, **dict.fromkeys(additions))

    def _is_readable(self, store: Store) -> bool:
        return all(map(store.has, (self._report, self.recipe.data, self._first.vectors)))

    def _stages(self) -> dict[str, str]:
        """The three that its page reads have roles. The rest are named so that they are kept with it."""
        trained = {stage for task in self.tasks() for stage in task.makes}
        trained |= {s for recipes in self._grid.values() for r in recipes for s in (r.backbone, r.filters)}
        roles = {"data": self.recipe.data, "report": self._report, "vectors": self._first.vectors}
        return roles | {stage: stage for stage in sorted(trained - set(roles.values()))}

    def _write_report(self, store: Store, out: Path) -> None:
        dataset = store.dataset(self.recipe.data)
        report = analyse(
            {cell: [_outcome(store, recipe) for recipe in recipes] for cell, recipes in self._grid.items()},
            dataset=dataset.name,
            metric=Scored.load(store.path(self._first.scores)).metric,
            sentences={split: len(corpus) for split, corpus in dataset.splits.items()},
            seeds=[recipe.config.seed for recipe in self._grid[Cell("single", 1)]],
            units={split: units_of(pairs.sources) for split, pairs in dataset.held_out.items()},
            columns=dataset.last_split.columns,
        )
        report = replace(
            report, **measured(store, {cell: first for cell, (first, *_) in self._grid.items()}, report)
        )
        partitions = {count: self._recipe(Cell("lems", count)).partition for count in self.filters}
        clusterings = {count: Clustering.load(store.path(stage)) for count, stage in partitions.items()}
        histories = {
            index: history
            for index, (cell, (first, *_)) in enumerate(self._grid.items())
            if cell.variant == "lems" and (history := TuningHistory.load(store.path(first.backbone)))
        }
        save_findings(report, clusterings, histories, out)


def _trained_as(cell: Cell) -> Cell:
    """With one decoder, how an arm would cluster makes no difference, so the main arm's model serves."""
    unused = LEMSConfig(route_by="any").settings_of("partition") | LEMSConfig().settings_of("tuning")
    kept = tuple((name, value) for name, value in cell.arm.settings if name not in unused)
    return replace(cell, arm=Arm(kept)) if cell.filters == 1 else cell


def _wide_schedule(config: LEMSConfig, width: int) -> dict[str, Any]:
    """A wider decoder needs a lower rate and more steps, or it ends below the narrow one."""
    assert config.epochs and config.learning_rate and config.filter_learning_rate
    slower = width**-0.25
    return {
        "epochs": round(config.epochs / slower),
        "learning_rate": max(config.learning_rate * slower, 1e-6),
        "filter_learning_rate": max(config.filter_learning_rate * slower, 1e-6),
    }


def _outcome(store: Store, recipe: Recipe) -> Outcome:
    clustering, scored = Clustering.load(store.path(recipe.partition)), Scored.load(store.path(recipe.scores))
    return Outcome(
        statistics={split: outputs.statistics for split, outputs in scored.splits.items()},
        labels=clustering.labels[: sum(clustering.sizes)],
        silhouette=clustering.silhouette,
        effective_rank=clustering.effective_rank,
        bic=clustering.bic,
        matrix=FilterMatrix.load(store.path(matrix_stage(recipe))) if recipe.config.clusters > 1 else None,
    )
