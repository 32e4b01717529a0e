"""The pieces of a study's work, which may be done in any process or on any machine."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, Self

from joblib import cpu_count

from bitext.checks import summarise
from fitting.monitor import OVERALL, Monitor, Progress
from lems_app.experiments.estimates import START_SECONDS, Cost, Size
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.filter_matrix import build_matrix, matrix_stage
from lems_app.store import Store

_DECODING_EPOCHS = 0.5  # about what a decoder's pass over the held-out sentences costs
_TASK_SECONDS = 0.5  # loading, clustering and saving
_CROSSED = 300  # sentences that each of a study's filters decodes
_MOST_WORKERS = 16  # by default: each holds its own torch and its own copy of the data
_DECODING = ("Scoring dev", "Scoring test", "Comparing filters")  # the steps after training, in order


@dataclass(frozen=True)
class Task:
    """`role` is "backbone", "vectors", or "model": everything after the backbone, for one row and seed."""

    recipe: Recipe
    role: str
    title: str

    @property
    def makes(self) -> tuple[str, ...]:
        """The stages that the study reads of it."""
        recipe = self.recipe
        if self.role != "model":
            return (getattr(recipe, self.role),)
        stages = recipe.partition, recipe.scores
        return (*stages, matrix_stage(recipe)) if recipe.config.clusters > 1 else stages

    @property
    def stage(self) -> str:
        """The last that it makes."""
        return self.makes[-1]

    @property
    def needs(self) -> tuple[str, ...]:
        return () if self.role == "backbone" else (self.recipe.untuned.backbone,)

    @property
    def cost(self) -> float:
        """Roughly, in epochs of the backbone, to put tasks in order."""
        config = self.recipe.config
        assert config.epochs and config.filter_epochs
        filters = 0.7 * config.filter_epochs if config.trains_filters else 0
        model = filters + _DECODING_EPOCHS * (1 + config.clusters)
        return {"backbone": config.epochs, "vectors": _DECODING_EPOCHS, "model": model}[self.role]

    def seconds(self, size: Size) -> tuple[float, float]:
        """On one thread: its training, and the rest."""
        cost = Cost(self.recipe, size, threads=1)
        if self.role != "model":
            return cost.backbone() if self.role == "backbone" else 0, _TASK_SECONDS
        crossed = self.recipe.config.clusters * min(_CROSSED, size.held_out)
        return cost.filters(), _TASK_SECONDS + cost.memory() + cost.decoding(size.held_out + crossed)

    def finished(self, store: Store) -> bool:
        return all(map(store.has, self.makes))

    def build(self, store: Store, monitor: Monitor) -> None:
        if self.role != "model":
            self.recipe.build(self.role, store, monitor)
            return
        for role in ("partition", "filters", "scores"):
            self.recipe.build(role, store, monitor)
        if self.recipe.config.clusters > 1:
            build_matrix(self.recipe, store, monitor)

    def to_json(self) -> dict[str, Any]:
        return {"recipe": self.recipe.to_json(), "role": self.role, "title": self.title}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(Recipe.from_json(record["recipe"]), record["role"], record["title"])


# Gets the unfinished tasks, each after those that it needs, and returns when all are in the store.
Workers = Callable[[Store, Sequence[Task], Monitor], None]


def default_workers(recipe: Recipe) -> int:
    """A process for each core of a CPU. A GPU or a large model gets one."""
    return min(cpu_count(), _MOST_WORKERS) if recipe.device == "cpu" and recipe.config.backbone.small else 1


def study_seconds(tasks: Sequence[Task], size: Size, store: Store) -> float:
    """For the tasks that are not in the store yet."""
    left = {task: sum(task.seconds(size)) for task in tasks if not task.finished(store)}
    return 2 * START_SECONDS + _seconds_to_finish(left, default_workers(tasks[0].recipe))


def _seconds_to_finish(left: Mapping[Task, float], workers: int) -> float:
    backbones = [seconds for task, seconds in left.items() if task.role == "backbone"]
    models = [seconds for task, seconds in left.items() if task.role != "backbone"]
    # However many workers there are, the models wait for their backbones.
    in_turn = max(backbones, default=0) + max([sum(models) / workers, *models])
    return max(in_turn, sum(left.values()) / workers)


class Tally:
    """Hands out the tasks whose needs are met, and tells a monitor how each is going and how much is done."""

    def __init__(self, store: Store, tasks: Sequence[Task], workers: int, monitor: Monitor) -> None:
        self._monitor, self._workers = monitor, workers
        dataset = store.dataset(tasks[0].recipe.data)
        size = Size.of(dataset, summarise(dataset)["train"].target.vocabulary)
        # Progress is counted in estimated seconds, since tasks differ widely in length.
        self._seconds = {task: task.seconds(size) for task in tasks}
        self._left = {task: sum(parts) for task, parts in self._seconds.items()}
        self._total = _seconds_to_finish(self._left, workers)
        by_stage = {task.stage: task for task in tasks}
        self._graph = TopologicalSorter(
            {task: [by_stage[s] for s in task.needs if s in by_stage] for task in tasks}
        )
        self._graph.prepare()
        self._place = {task: place for place, task in enumerate(tasks)}
        self._ready: list[Task] = []
        self._report_overall()

    @property
    def active(self) -> bool:
        return self._graph.is_active()

    def take(self, most: int) -> list[Task]:
        """Tasks that can start now, in the order given."""
        ready = sorted([*self._ready, *self._graph.get_ready()], key=self._place.__getitem__)
        self._ready = ready[most:]
        return ready[:most]

    def put_back(self, task: Task) -> None:
        self._ready.append(task)

    def advance(self, task: Task, progress: Progress) -> None:
        share = progress.done / max(progress.total, 1)
        training, rest = self._seconds[task]
        if filter := re.fullmatch(r"Filter (\d+)", progress.task):
            trained = min((int(filter[1]) + share) / task.recipe.config.clusters, 1)
            self._left[task] = training * (1 - trained) + rest
        elif progress.task == "Backbone":
            self._left[task] = training * (1 - share) + rest
        elif progress.task in _DECODING:
            self._left[task] = rest * (1 - (_DECODING.index(progress.task) + share) / len(_DECODING))
        self._report_overall()
        self._monitor.about(task.title).report(progress)

    def finish(self, task: Task) -> None:
        self._graph.done(task)
        del self._left[task]
        self._report_overall()

    def _report_overall(self) -> None:
        done = self._total - _seconds_to_finish(self._left, self._workers)
        self._monitor.report(Progress(task=OVERALL, done=done, total=self._total))
