"""Training one LEMS model into the store, and reading it back."""

import shutil
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from bitext import Dataset
from bitext.wording import counted
from fitting import Monitor
from lems_analysis.evaluation import USER_COLUMN, Outputs, sentences_with_outputs
from lems_analysis.executor import Executor
from lems_analysis.scores import Scorer, Statistics
from lems_app.experiments.request import default_name, name_for
from lems_app.experiments.results import Clustering, Scored, Spaces, load_vectors, scoring_of
from lems_app.experiments.stages import ROLES, Recipe
from lems_app.store import Manifest, Store, stage_id
from lems_core.geo import executor_for

if TYPE_CHECKING:
    import pandas as pd

    from lems_core import LEMS

_COMMON = 0.02  # of the outputs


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
        count = "up to " * (config.clusters > config.filters) + counted(config.clusters, "filter")
        traits = filter(None, [*config.traits, config.variant, count])
        return self.name or f"{store.dataset(self.recipe.data).name}: {', '.join(traits)}"

    @property
    def device(self) -> str:
        return self.recipe.runs_on or self.recipe.device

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
        for role in ROLES:
            self.recipe.build(role, store, monitor)
        scored = Scored.load(store.path(self.recipe.scores))
        clustering = Clustering.load(store.path(self.recipe.partition))
        dataset = store.dataset(self.recipe.data)
        details: dict[str, Any] = {
            "recipe": self.recipe.to_json(),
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
            "findings": _decoding_faults(scored, dataset),
        }
        name = name_for(store, self.id, self.name, self._default_name(dataset.name, len(clustering.sizes)))
        return store.save(
            Manifest(id=self.id, kind=self.kind, name=name, stages=self.recipe.stages, details=details)
        )

    def _default_name(self, dataset: str, filters: int) -> str:
        config = self.recipe.config
        return default_name(
            dataset,
            *config.traits,
            config.variant * (config.variant != "lems"),
            config.mixture * (config.mixture != "gaussian"),
            config.tuning * config.tunes_transform,
            f"by-{config.route_by[:20]}" if config.route_by else f"k{filters}",
            f"seed{config.seed}" * (config.seed != 0),
        )


def _decoding_faults(scored: Scored, dataset: Dataset) -> list[str]:
    """A word on outputs that loop or are cut off, where they are common."""
    import pandas as pd

    from lems_analysis.old_kinds import kinds_of_error

    if not scored.splits:
        return []
    *_, (split, outputs) = scored.splits.items()
    pairs = dataset.splits[split].take(outputs.rows.tolist())
    kinds = kinds_of_error(
        pd.DataFrame({"source": pairs.sources, "reference": pairs.targets, "output": outputs.texts})
    )
    faulty = int((kinds["repeated"] | kinds["cut_off"]).sum())
    if faulty < max(_COMMON * len(pairs), 3):
        return []
    return [
        f"{faulty:,} of {len(pairs):,} {split} outputs loop or are cut off. Train for longer, or set "
        "no_repeat_ngram=3, which only decodes again. The Errors page lists them."
    ]


class Run:
    """A stored run, as an Evaluation. Each part is read when it is first asked for."""

    def __init__(self, store: Store, manifest: Manifest, device: str = "cpu") -> None:
        self.store, self.manifest, self.device, self.name = store, manifest, device, manifest.name
        self.recipe = Recipe.from_json(manifest.details["recipe"])
        self.config = self.recipe.config
        self.latent: dict[str, Any] = manifest.details["latent"]
        self.clusters = len(self.latent["cluster_sizes"])

    @property
    def run(self) -> Self:
        """The trained run that made the outputs, as an Inspection also says."""
        return self

    @property
    def metric(self) -> str:
        return self._scored["scores"].metric

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        return self._scored["scores"].scores

    @property
    def signatures(self) -> dict[str, str]:
        return self._scored["scores"].signatures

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

        folders = [self._folder(role) for role in ("backbone", "partition", "filters")]
        fitted = Fitted.load(folders, self.config, self.dataset.train, self.device)
        return LEMS.of(
            replace(fitted, dev=self.dataset.dev, train_latent=self.spaces["after"][: len(fitted.train)])
        )

    def zipped_filter(self, filter: int) -> bytes:
        with TemporaryDirectory() as folder:
            self.model.export_filter(filter, exported := Path(folder, "filter"))
            return Path(shutil.make_archive(str(exported), "zip", exported)).read_bytes()

    @cached_property
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """h and T(h), in the order of `sentences`."""
        return load_vectors(self._folder("vectors"))

    @property
    def spaces(self) -> Spaces:
        return Spaces(self._folder("vectors"))

    def statistics(self, split: str) -> Statistics:
        """The counts of the split's sentences that have an output, in order."""
        return self._scored["recall" if split == "train" else "scores"].splits[split].statistics

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        frames = [
            pd.DataFrame(
                {"split": split, "source": pairs.sources, "reference": pairs.targets}
                | ({"reference": self._scorer.spelt(pairs.targets)} if self._scoring else {})
                | {USER_COLUMN + name: cells for name, cells in pairs.columns.items()}
            )
            for split, pairs in self.dataset.splits.items()
        ]
        clustering = Clustering.load(self._folder("partition"))
        return pd.concat(frames, ignore_index=True).assign(
            filter=clustering.labels.astype(int), confidence=clustering.confidence
        )

    @cached_property
    def systems(self) -> dict[str, Outputs]:
        decoded = self._scored["recall"].splits | self._scored["scores"].splits
        parts = [decoded[split] for split in self.dataset.splits]
        starts = np.cumsum([0, *map(len, self.dataset.splits.values())])
        outputs = Outputs(
            rows=np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=False)]),
            texts=[text for part in parts for text in part.texts],
            statistics={
                name: np.vstack([part.statistics[name] for part in parts]) for name in parts[0].statistics
            },
        )
        return {self.name: outputs}

    @cached_property
    def sentences(self) -> "pd.DataFrame":
        """Every pair. `output`, `correct` and `score` are missing outside a sample of the training pairs."""
        return sentences_with_outputs(self, self.name)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.suiting(self.dataset.train.targets, self.executor)

    @cached_property
    def _scoring(self) -> tuple[str, ...]:
        return (
            self.recipe.scoring if "scoring" in self.manifest.details["recipe"] else scoring_of(self.dataset)
        )

    @cached_property
    def _scored(self) -> dict[str, Scored]:
        """Outputs that an earlier version scored wrongly are scored again."""
        stored = {role: Scored.load(self._folder(role)) for role in ("scores", "recall")}
        if self._scoring == self.recipe.scoring:
            return stored
        return {role: scored.again(self._scorer, self.dataset) for role, scored in stored.items()}

    def _folder(self, role: str) -> Path:
        return self.store.path(self.manifest.stages[role])


def with_corrected_scores(store: Store, manifest: Manifest) -> Manifest:
    """The manifest of a run of format 1 may hold scores that are now known to be wrong."""
    if manifest.kind != "run" or "scoring" in manifest.details["recipe"]:
        return manifest
    run = Run(store, manifest)
    return replace(manifest, details=manifest.details | {"metric": run.metric, "metrics": run.scores})


def differing_settings(a: Run, b: Run) -> dict[str, tuple[Any, Any]]:
    def settings(run: Run) -> dict[str, Any]:
        data = f"{run.dataset.name}, {len(run.dataset.train):,} pairs ({run.recipe.data[-6:]})"
        return {"data": data, **asdict(run.config), "device": run.recipe.device}

    first, second = settings(a), settings(b)
    return {name: (value, second[name]) for name, value in first.items() if value != second[name]}
