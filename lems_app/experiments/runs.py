"""Training one LEMS model into the store, and reading it back."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from bitext import Corpus, Dataset
from bitext.outputs import typed_columns
from bitext.wording import counted
from fitting import Monitor
from lems_analysis.evaluation import Evaluation, table_of
from lems_analysis.executor import Executor
from lems_analysis.kinds import flag_errors
from lems_analysis.scores import Outputs, Scorer
from lems_analysis.task import task_of
from lems_app.experiments.explorable import Explorable
from lems_app.experiments.held_out import HeldOutScores
from lems_app.experiments.request import default_name, name_for
from lems_app.experiments.results import TYPING, Clustering, Scored, Spaces, scoring_of
from lems_app.experiments.stages import Recipe
from lems_app.experiments.summaries import group_verdict
from lems_app.store import Manifest, Store, stage_id
from lems_core.geo import executor_for

if TYPE_CHECKING:
    from lems_core import LEMS

_COMMON = 0.02  # of the outputs
SCORING_REVISION = 3  # a manifest without it may hold scores that are now known to be wrong


@dataclass(frozen=True)
class RunRequest:
    kind: ClassVar[str] = "run"
    recipe: Recipe
    name: str | None = None

    @property
    def id(self) -> str:
        return stage_id("run", scores=self.recipe.outputs, variant=self.recipe.config.variant)

    def title(self, store: Store) -> str:
        config = self.recipe.config
        count = counted(config.clusters, "filter")
        if config.clusters > config.filters:
            count = f"up to {count}"
        traits = filter(None, [*config.traits, config.variant, count])
        return self.name or f"{store.dataset(self.recipe.data).name}: {', '.join(traits)}"

    @property
    def device(self) -> str:
        return self.recipe.device

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"recipe": self.recipe.to_json()}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {"recipe": Recipe.from_json(record["recipe"])}
        return cls(**record | nested)

    def finished(self, store: Store) -> bool:
        manifest, stages = store.get(self.id), self.recipe.stages
        return bool(
            manifest and stages.items() <= manifest.stages.items() and all(map(store.has, stages.values()))
        )

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        self.recipe.build_all(store, monitor)
        details = run_details(self.recipe, store)
        default = self._default_name(details["dataset"], len(details["latent"]["cluster_sizes"]))
        name = name_for(store, self.id, self.name, default)
        return store.save(
            Manifest(id=self.id, kind=self.kind, name=name, stages=self.recipe.stages, details=details)
        )

    def _default_name(self, dataset: str, filters: int) -> str:
        config = self.recipe.config
        return default_name(
            dataset,
            *config.traits,
            "" if config.variant == "lems" else config.variant,
            "" if config.mixture == "gaussian" else config.mixture,
            config.tuning if config.tunes_transform else "",
            f"by-{config.route_by[:20]}" if config.route_by else f"k{filters}",
            f"seed{config.seed}" if config.seed else "",
        )


def run_details(recipe: Recipe, store: Store) -> dict[str, Any]:
    """What a manifest says of a run whose stages are made."""
    scored = Scored.load(store.path(recipe.scores))
    clustering = Clustering.load(store.path(recipe.partition))
    dataset = store.dataset(recipe.data)
    return {
        "recipe": recipe.to_json(),
        "dataset": dataset.name,
        "metric": scored.metric,
        "metrics": scored.scores,
        "signatures": scored.signatures,
        "latent": {
            "silhouette": clustering.silhouette,
            "effective_rank": clustering.effective_rank,
            "cluster_sizes": clustering.sizes,
            "mixture": clustering.mixture,
            "groups": clustering.groups,
        },
        "scoring_revision": SCORING_REVISION,
        "memory": (memory := _memory(recipe, store)),
        "findings": [*_dev_decisions(recipe, store, memory), *_decoding_faults(scored, dataset)],
    }


def _memory(recipe: Recipe, store: Store) -> list[dict[str, Any] | None]:
    """For each filter that has one, its weight and the tokens that it holds."""
    if "memory" not in recipe.stages:
        return []
    return json.loads((store.path(recipe.memory) / "memory.json").read_bytes())


def _dev_decisions(recipe: Recipe, store: Store, memory: list[dict[str, Any] | None]) -> list[str]:
    said = []
    if json.loads((store.path(recipe.backbone) / "backbone.json").read_bytes()).get("untrained"):
        said.append("Dev showed no gain from training, so this run keeps the model's weights as they were.")
    if kept := next(filter(None, memory), None):
        said.append(
            f"Its memory holds {kept['tokens']:,} target tokens, and has a weight of {kept['weight']}."
        )
    elif memory:
        said.append("Dev showed no gain from a memory, so this run has none.")
    return said


def _decoding_faults(scored: Scored, dataset: Dataset) -> list[str]:
    """A word on outputs that loop or are cut off, where they are common."""
    if not scored.splits:
        return []
    *_, (split, outputs) = scored.splits.items()
    pairs = dataset.splits[split].take(outputs.rows.tolist())
    spans = flag_errors(pairs.sources, outputs.texts, [pairs.targets], task_of(pairs.sources, pairs.targets))
    faulty = len({span.row for span in spans if span.category in ("repeated", "cut_off")})
    if faulty < max(_COMMON * len(pairs), 3):
        return []
    return [
        f"{faulty:,} of {len(pairs):,} {split} outputs loop or are cut off. Train for longer, or set "
        "no_repeat_ngram=3, which only decodes again. The Errors page lists them."
    ]


class Run(Explorable):
    """A trained model in the store, with its data and its outputs."""

    def __init__(self, store: Store, manifest: Manifest, device: str = "cpu") -> None:
        super().__init__(store, manifest)
        self.device = device
        self.recipe = Recipe.from_json(manifest.details["recipe"])
        self.config = self.recipe.config
        self.latent: dict[str, Any] = manifest.details["latent"]
        self.filters = len(self.latent["cluster_sizes"])

    @property
    def adapters(self) -> list[int]:
        """The filters that can be exported as PEFT adapters."""
        if self.config.exports_filters:
            return [*range(self.filters)]
        return (
            [*range(self.filters - len(self.recipe.added_groups), self.filters)] if self.config.model else []
        )

    @property
    def metric(self) -> str:
        return self.stored_scores["scores"].metric

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        return self.stored_scores["scores"].scores

    @property
    def signatures(self) -> dict[str, str]:
        return self.stored_scores["scores"].signatures

    @property
    def test_scores(self) -> HeldOutScores | None:
        """On test, or else on dev."""
        if not (splits := self.stored_scores["scores"].splits):
            return None
        *_, (split, outputs) = splits.items()
        pairs, train = self.dataset.splits[split], self.dataset.train
        return HeldOutScores.of(outputs.statistics, self.metric, self.signatures, pairs, train)

    @cached_property
    def dataset(self) -> Dataset:
        return self.store.dataset(self.manifest.stages["data"])

    @cached_property
    def executor(self) -> Executor:
        return executor_for(self.dataset.facts)

    @property
    def download(self) -> str | None:
        """What `model` would have to download first, in words."""
        if not self.config.backbone.extra:  # spares importing torch
            return None
        from lems_core.backbone import backbone_class

        return backbone_class(self.config).download(self.config)

    @cached_property
    def model(self) -> "LEMS":
        from lems_core import LEMS
        from lems_core.fitted import Fitted

        roles = ("backbone", "partition", "filters", "memory")
        folders = [self._folder(role) for role in roles if role in self.manifest.stages]
        fitted = Fitted.load(folders, self.config, self.dataset.train, self.device)
        return LEMS.of(
            replace(
                fitted,
                dev=self.dataset.dev,
                corrections=self.recipe.corrections,
                train_latent=Spaces(self._folder("vectors"))["after"][: len(fitted.train)],
            )
        )

    def zipped_filter(self, filter: int) -> bytes:
        with TemporaryDirectory() as folder:
            self.model.export_filter(filter, exported := Path(folder, "filter"))
            return Path(shutil.make_archive(str(exported), "zip", exported)).read_bytes()

    @property
    def verdict(self) -> str:
        """Whether the run is better for the filter that `train_filter` added. Empty if none was added."""
        return "\n".join(group_verdict(self.manifest))

    def predict(self, sentences: Sequence[str], **options: Any) -> list[str]:
        """As `LEMS.predict`."""
        return self.model.predict(sentences, **options)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores).T

    @property
    def sentences(self) -> pd.DataFrame:
        """Every pair. `output`, `correct` and `score` are missing outside a sample of the training pairs."""
        return self.analysis.table(self.name)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.for_corpus(self.dataset.train, self.executor)

    @cached_property
    def evaluation(self) -> Evaluation["Run"]:
        splits, clustering = self.dataset.splits, Clustering.load(self._folder("partition"))
        pairs = Corpus.joined(
            [
                each.map_references(self.scorer.spelt) if self._corrections else each
                for each in splits.values()
            ]
        )
        columns, ratings = typed_columns(pairs.user_columns, [self.name])
        references = [[text or None for text in texts] for texts in pairs.references]
        return Evaluation(
            id=self.manifest.id,
            name=self.name,
            table=table_of(pairs.sources, references, columns).assign(
                split=pd.array([*splits], "str").repeat([*map(len, splits.values())]),
                filter=clustering.labels.astype(int),
                confidence=clustering.confidence,
            ),
            systems={self.name: self._outputs()},
            scorer=self.scorer,
            signatures=self.signatures,
            spaces=Spaces(self._folder("vectors")),
            ratings=ratings,
            split="dev" if self.dataset.dev and not self.dataset.test else "test",
            filters=self.filters,
            added_groups=self.recipe.added_groups,
            run=self,
            training_sources=self.dataset.train.sources,
        )

    def _outputs(self) -> Outputs:
        decoded = self.stored_scores["recall"].splits | self.stored_scores["scores"].splits
        parts = [decoded[split] for split in self.dataset.splits]
        starts = [self.dataset.split_rows[split].start for split in self.dataset.splits]
        return Outputs(
            rows=np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=True)]),
            texts=[text for part in parts for text in part.texts],
            statistics={
                key: np.vstack([part.statistics[key] for part in parts]) for key in parts[0].statistics
            },
        )

    @property
    def current_scoring(self) -> tuple[str, ...]:
        """For a run that is made from this one. It is scored in today's way, but keeps this backbone."""
        return tuple(way for way in scoring_of(self.dataset) if way != TYPING or way in self.recipe.scoring)

    @cached_property
    def _corrections(self) -> set[str]:
        return set(scoring_of(self.dataset)) - {TYPING}

    @cached_property
    def stored_scores(self) -> dict[str, Scored]:
        """Outputs that an earlier version scored wrongly are scored again."""
        stored = {role: Scored.load(self._folder(role)) for role in ("scores", "recall")}
        if self._corrections == set(self.recipe.scoring) - {TYPING}:
            return stored
        return {role: scored.again(self.scorer, self.dataset) for role, scored in stored.items()}

    def _folder(self, role: str) -> Path:
        return self.store.path(self.manifest.stages[role])


def differing_settings(a: Run, b: Run) -> dict[str, tuple[Any, Any]]:
    def settings(run: Run) -> dict[str, Any]:
        data = f"{run.dataset.name}, {len(run.dataset.train):,} pairs ({run.recipe.data[-6:]})"
        added = ", ".join(run.recipe.added_groups) or "none"
        return {"data": data, **asdict(run.config), "device": run.recipe.device, "added filters": added}

    first, second = settings(a), settings(b)
    return {name: (value, second[name]) for name, value in first.items() if value != second[name]}
