"""A user's corrections, as a second memory that only sentences near each corrected one draw on."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bitext import Corpus
from bitext.splits import sample, sentence_key
from lems_analysis.vectors import Neighbourhood, directions
from lems_core.backbone import Backbone, Filter
from lems_core.memory.building import entries_of
from lems_core.memory.datastore import Datastore, Projection
from lems_core.memory.mixing import Memory

Correction = tuple[str, str]  # a source, and the output that it should have

_REACH = 0.01  # of the training sentences
_STANDARDISED_ON = 32  # training pairs
_WEIGHT, _TEMPERATURE = 0.9999, 0.01  # its own sentence follows a correction, however sure the model is


class Corrections:
    """Their short reach keeps every other output as it was, so that a run is quick to score again."""

    def __init__(
        self, pairs: Sequence[Correction], backbone: Backbone, train: Corpus, neighbourhood: Neighbourhood
    ) -> None:
        self._pairs, self._backbone, self._train = Corpus.of(pairs), backbone, train
        self._centre = neighbourhood.centre
        latent = backbone.encode(self._pairs.sources).after
        self._directions = directions(latent - self._centre)
        count = math.ceil(_REACH * len(train))
        self._least = np.array([neighbourhood.nearest(vector, count)[-1][1] for vector in latent])

    def reach(self, latent: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """(sentences, corrections): whether it is as near as the nearest 1% of training sentences are."""
        return directions(latent - self._centre) @ self._directions.T >= self._least - margin

    def used_for(self, sources: Sequence[str], scoring: bool = False) -> list[tuple[int, ...]]:
        """The corrections for each source. A corrected one gets only its own, unless it is being scored."""
        own = {source: number for number, source in enumerate(self._pairs.sources)}
        keys = np.array([*map(sentence_key, self._pairs.sources)], object)
        used = []
        for source, reached in zip(sources, self.reach(self._backbone.encode(sources).after), strict=True):
            if scoring:  # to be handed the answer would say nothing of the model
                reached &= keys != sentence_key(source)
            used.append(
                (own[source],) if source in own and not scoring else tuple(np.flatnonzero(reached).tolist())
            )
        return used

    def memory(self, numbers: tuple[int, ...], filter: Filter) -> Memory:
        entries = entries_of(self._backbone, filter, self._pairs.take(numbers))
        return Memory(Datastore.of([entries], self._projection), _WEIGHT, _TEMPERATURE, numbers)

    @cached_property
    def _projection(self) -> Projection:
        """It keeps every dimension, since a few pairs cannot tell which ones a rare word needs."""
        states = entries_of(self._backbone, self._backbone.q0, sample(self._train, _STANDARDISED_ON)).states
        return Projection.fit(states, states.shape[1])
