"""A request to train TRAAM into the store."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

from bitext import Corpus, Dataset
from fitting import Monitor
from lems_app.experiments.request import default_name, name_for
from lems_app.store import Manifest, Store, stage_id
from traam_core import BiparserConfig, TRAAMConfig
from traam_core.biparser.config import FORMAT_1 as BIPARSER_FORMAT_1
from traam_core.config import FORMAT_1

REVISION = 1  # raise it when the same settings would give other trees or another network


@dataclass(frozen=True, kw_only=True)
class TraamRequest:
    kind: ClassVar[str] = "traam"
    data: str
    word_list: str | None
    biparser: BiparserConfig
    config: TRAAMConfig
    device: str
    name: str | None = None

    @classmethod
    def of(
        cls,
        store: Store,
        dataset: Dataset,
        config: TRAAMConfig,
        *,
        biparser: BiparserConfig | None = None,
        word_list: Corpus | None = None,
        device: str = "auto",
        name: str | None = None,
    ) -> Self:
        from fitting.devices import pick_device

        chosen = str(pick_device(device))
        words = store.put_dataset(Dataset(name="word list", train=word_list)) if word_list else None
        data, biparser = store.put_dataset(dataset), biparser or BiparserConfig()
        return cls(data=data, word_list=words, biparser=biparser, config=config, device=chosen, name=name)

    @property
    def biparses(self) -> str:
        """The stage with the grammar and the trees, which networks of any setting share."""
        settings = _hashed(self.biparser, BIPARSER_FORMAT_1)
        return stage_id("biparses", data=self.data, words=self.word_list, revision=REVISION, **settings)

    @property
    def network(self) -> str:
        """The stage with the network, its scores and the catalogue of biconstituents."""
        settings = _hashed(self.config, FORMAT_1)
        return stage_id("network", trees=self.biparses, device=self.device.partition(":")[0], **settings)

    @property
    def id(self) -> str:
        return stage_id("traam", network=self.network)

    def title(self, store: Store) -> str:
        return self.name or f"{store.dataset(self.data).name}: TRAAM in {self.config.dim} dimensions"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        configs: dict[str, Any] = {
            "biparser": BiparserConfig(**BIPARSER_FORMAT_1 | record["biparser"]),
            "config": TRAAMConfig(**FORMAT_1 | record["config"]),
        }
        return cls(**record | configs)

    def finished(self, store: Store) -> bool:
        return store.get(self.id) is not None and store.has(self.biparses) and store.has(self.network)

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        from lems_app.experiments.traam.stages import make_biparses, make_network, read_summary

        dataset = store.dataset(self.data)
        words = store.dataset(self.word_list).train if self.word_list else Corpus()
        biparses = store.build(
            self.biparses, lambda out, work: make_biparses(out, dataset, words, self.biparser, monitor)
        )
        network = store.build(
            self.network,
            lambda out, work: make_network(out, work, biparses, dataset, self.config, self.device, monitor),
        )
        details = {"dataset": dataset.name, "config": asdict(self.config), "biparser": asdict(self.biparser)}
        details |= read_summary(biparses) | read_summary(network)
        stages = {"data": self.data, "biparses": self.biparses, "network": self.network}
        stages |= {"word_list": self.word_list} if self.word_list else {}
        name = name_for(store, self.id, self.name, self._default_name(dataset.name))
        return store.save(Manifest(id=self.id, kind=self.kind, name=name, stages=stages, details=details))

    def _default_name(self, dataset: str) -> str:
        seed = self.config.seed
        paper = self.config == TRAAMConfig.preset("paper", seed=seed)
        return default_name(dataset, "traam", "paper" if paper else "", f"seed{seed}" if seed else "")


def _hashed(config: Any, format_1: dict[str, Any]) -> dict[str, Any]:
    """A later setting is left out while it does what format 1 did, so that the ids of that format stand."""
    return {name: value for name, value in asdict(config).items() if (name, value) not in format_1.items()}
