"""Training one LEMS model into the store, and reading it back."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from bitext import Dataset
from bitext.wording import counted
from fitting import Monitor
from lems_app.experiments.request import default_name
from lems_app.experiments.results import Clustering, Scored, load_vectors
from lems_app.experiments.stages import PARENTS, Recipe
from lems_app.store import Manifest, Store, stage_id
from lems_core.metrics import Statistics, score

if TYPE_CHECKING:
    import pandas as pd

    from lems_core import LEMS


@dataclass(frozen=True)
class RunRequest:
    kind: ClassVar[str] = "run"
    recipe: Recipe
    name: str | None = None

    @property
    def id(self) -> str:
        return stage_id("run", scores=self.recipe.scores, variant=self.recipe.config.variant)

    def title(self, store: Store) -> str:
        config = self.recipe.config
        count = "up to " * (config.mixture == "dirichlet") + counted(config.clusters, "filter")
        return self.name or f"{store.dataset(self.recipe.data).name}: {config.variant}, {count}"

    @property
    def device(self) -> str:
        return self.recipe.device

    def to_json(self) -> dict[str, Any]:
        return {"recipe": self.recipe.to_json(), "name": self.name}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(Recipe.from_json(record["recipe"]), record["name"])

    def finished(self, store: Store) -> bool:
        return store.get(self.id) is not None and all(map(store.has, self.recipe.stages.values()))

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        for role in PARENTS:
            self.recipe.build(role, store, monitor)
        scored, clustering = (
            Scored.load(store.path(self.recipe.scores)),
            Clustering.load(store.path(self.recipe.partition)),
        )
        dataset, earlier = store.dataset(self.recipe.data).name, store.get(self.id)
        details = {
            "recipe": self.recipe.to_json(),
            "dataset": dataset,
            "metric": scored.metric,
            "metrics": scored.scores,
            "signatures": scored.signatures,
            "latent": {
                "silhouette": clustering.silhouette,
                "effective_rank": clustering.effective_rank,
                "cluster_sizes": clustering.sizes,
                "mixture": clustering.mixture,
            },
        }
        name = self.name or (earlier.name if earlier else self._default_name(dataset, len(clustering.sizes)))
        return store.save(
            Manifest(id=self.id, kind=self.kind, name=name, stages=self.recipe.stages, details=details)
        )

    def _default_name(self, dataset: str, filters: int) -> str:
        config = self.recipe.config
        return default_name(
            dataset,
            "paper" * (config.architecture == "paper"),
            config.variant * (config.variant != "lems"),
            config.mixture * (config.mixture != "gaussian"),
            config.tuning * config.tunes_transform,
            f"k{filters}",
            f"seed{config.seed}" * (config.seed != 0),
        )


class Run:
    """A stored run. Each part is read when it is first asked for."""

    def __init__(self, store: Store, manifest: Manifest, device: str = "cpu") -> None:
        self.store, self.manifest, self.device = store, manifest, device
        self.recipe = Recipe.from_json(manifest.details["recipe"])
        self.config = self.recipe.config
        self.metric: str = manifest.details["metric"]
        self.scores: dict[str, dict[str, float]] = manifest.details["metrics"]
        self.latent: dict[str, Any] = manifest.details["latent"]

    @cached_property
    def dataset(self) -> Dataset:
        return self.store.dataset(self.manifest.stages["data"])

    @cached_property
    def model(self) -> "LEMS":
        from lems_app.experiments.making import open_fitted
        from lems_core import LEMS

        train = self.dataset.train
        latent = self.vectors[1][: len(train)]
        return LEMS.of(open_fitted(self.manifest.stages, self.config, self.store, train, self.device, latent))

    @cached_property
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """h and T(h), in the order of `sentences`."""
        return load_vectors(self.store.path(self.manifest.stages["vectors"]))

    def statistics(self, split: str) -> Statistics:
        """The counts of the split's sentences that have an output, in order."""
        return self._scored("recall" if split == "train" else "scores").splits[split].statistics

    @cached_property
    def sentences(self) -> "pd.DataFrame":
        """Every pair. `output`, `correct` and `score` are missing outside a sample of the training pairs."""
        import pandas as pd

        decoded = self._scored("recall").splits | self._scored("scores").splits
        sentence_metric = "chrf" if self.metric == "bleu" else "token"
        frames = []
        for split, corpus in self.dataset.splits.items():
            columns = {f"column:{name}": cells for name, cells in corpus.columns.items()}
            frame = pd.DataFrame(
                {"split": split, "source": corpus.sources, "reference": corpus.targets} | columns
            )
            outputs = decoded[split]
            right = outputs.statistics.get("denotation", outputs.statistics["exact"])[:, 0]
            frame["output"] = pd.Series(outputs.texts, outputs.rows)
            frame["correct"] = pd.Series(right > 0, outputs.rows, dtype="boolean")
            frame["score"] = pd.Series(
                score(sentence_metric, outputs.statistics[sentence_metric]), outputs.rows
            )
            frames.append(frame)
        clustering = Clustering.load(self.store.path(self.manifest.stages["partition"]))
        return pd.concat(frames, ignore_index=True).assign(
            filter=clustering.labels.astype(int), confidence=clustering.confidence
        )

    def _scored(self, role: str) -> Scored:
        return Scored.load(self.store.path(self.manifest.stages[role]))
