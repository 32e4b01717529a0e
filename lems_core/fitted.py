"""A trained model's parts, and routed decoding with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bitext import Corpus, InputError
from lems_core.backbone import Backbone
from lems_core.config import LEMSConfig
from lems_core.decoding import decode
from lems_core.metrics import Scorer
from lems_core.neighbours import Neighbourhood
from lems_core.networks import Decoder
from lems_core.partition import Partition


@dataclass(frozen=True, kw_only=True)
class Prediction:
    source: str
    output: str  # spelt as the corpus spells its targets
    filter: int
    probabilities: list[float]


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """All that training leaves behind."""

    config: LEMSConfig  # with no setting left open
    backbone: Backbone
    partition: Partition
    filters: list[Decoder]
    train: Corpus
    train_latent: np.ndarray | None = None  # saves encoding `train` again

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.suiting(self.train.targets, self.backbone.geobase)

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        if self.train_latent is not None:
            return Neighbourhood(self.train_latent)
        return Neighbourhood(self.backbone.vectors(self.backbone.read_corpus(self.train.sources))[1])

    def predictions(
        self,
        sentences: Sequence[str],
        tokens: list[list[str]],
        filter: int | None = None,
        beam: int | None = None,
    ) -> list[Prediction]:
        self.require_filter(filter)
        config = replace(self.config, beam=beam) if beam is not None else self.config
        backbone = self.backbone
        probabilities = np.exp(backbone.route(backbone.read(tokens), self.partition.router))
        chosen = probabilities.argmax(axis=1) if filter is None else np.full(len(tokens), filter)
        outputs = [""] * len(tokens)
        for index, decoder in enumerate(self.filters):
            rows = [row for row in np.flatnonzero(chosen == index) if tokens[row]]
            for row, ranked in zip(
                rows, decode(backbone, decoder, [tokens[row] for row in rows], config), strict=True
            ):
                outputs[row] = ranked[0].text
        return [
            Prediction(source=source, output=output, filter=int(index), probabilities=chances.tolist())
            for source, output, index, chances in zip(sentences, outputs, chosen, probabilities, strict=True)
        ]

    def require_filter(self, filter: int | None) -> None:
        if filter is not None and not 0 <= filter < len(self.filters):
            raise InputError(f"This model's filters are numbered 0 to {len(self.filters) - 1}, not {filter}.")
