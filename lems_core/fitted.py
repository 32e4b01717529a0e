"""A trained model's parts, and routed decoding and scoring with them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bitext import Corpus, InputError
from bitext.spelling import Spelling
from bitext.splits import evenly
from fitting.devices import pick_device
from fitting.settings import picked
from lems_analysis.executor import Executor
from lems_analysis.rules import Columns
from lems_analysis.scores import Outputs, Scorer
from lems_analysis.vectors import Neighbourhood
from lems_core.backbone import Backbone, Decoding, Filter, Hypothesis, load_backbone, no_progress
from lems_core.config import LEMSConfig
from lems_core.filters import load_filters
from lems_core.memory.building import load_memories
from lems_core.memory.corrections import Correction, Corrections
from lems_core.memory.mixing import Memory
from lems_core.partition import Partition

_EMPTY_ANSWER_COST = 2.0  # nats: questions are mostly asked where there is an answer


@dataclass(frozen=True, kw_only=True)
class Prediction:
    source: str
    output: str  # spelt as the corpus spells its targets
    filter: int
    probabilities: list[float]


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """All that training leaves behind."""

    config: LEMSConfig  # resolved
    backbone: Backbone
    partition: Partition
    filters: list[Filter]
    train: Corpus
    dev: Corpus = field(default_factory=Corpus)  # judges the rounds of any further filters
    train_latent: np.ndarray | None = None  # saves encoding `train` again
    memories: Sequence[Memory | None] = ()  # each filter's, if any has one
    corrections: tuple[Correction, ...] = ()

    @classmethod
    def load(cls, folders: Sequence[Path], config: LEMSConfig, train: Corpus, device: str) -> Self:
        """`folders` hold the backbone, the partition, the filters, and the memory if the config has one."""
        backbone, partition = load_backbone(folders[0], pick_device(device)), Partition.load(folders[1])
        filters = load_filters(folders[2], backbone, partition)
        memories = load_memories(folders[3], backbone.device) if config.remembers or partition.added else []
        return cls(
            config=config,
            backbone=backbone,
            partition=partition,
            filters=filters,
            train=train,
            memories=memories,
        )

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.for_corpus(self.train, self.backbone.executor)

    @cached_property
    def source_spelling(self) -> Spelling:
        return Spelling.learn(evenly(self.train.sources, 2_000))

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        known = self.train_latent
        return Neighbourhood(self.backbone.encode(self.train.sources).after if known is None else known)

    @cached_property
    def corrector(self) -> Corrections:
        return Corrections(self.corrections, self.backbone, self.train, self.neighbourhood)

    def corrected(self, source: str, target: str) -> Self:
        """A model that writes `target` for `source`, and draws on that for sentences near it."""
        source, target = self.backbone.respell(source), " ".join(target.splitlines()).strip()
        if not source.strip() or not target:
            raise InputError("A correction needs a sentence, and the output that it should have.")
        self.backbone.require_writable(source, target)
        earlier = [pair for pair in self.corrections if pair[0] != source]
        return replace(self, corrections=(*earlier, (source, target)))

    def decoder(self, filter: int, corrections: tuple[int, ...] = ()) -> Filter:
        """A filter with its memory, and with some of the corrections."""
        weights, memory = self.filters[filter], self.memories[filter] if self.memories else None
        memories = [memory] if memory else []
        if corrections:
            memories.append(self.corrector.memory(corrections, weights))
        return self.backbone.with_memories(weights, tuple(memories)) if memories else weights

    def decoder_for(self, filter: int, source: str) -> Filter:
        return self.decoder(filter, self._corrections_for([source])[0])

    def route(self, sources: Sequence[str], typed: Sequence[str] | None = None) -> np.ndarray:
        """Log probabilities, (sentences, filters), for respelt sources. Rules read `typed`."""
        _, latent, fingerprints = self.backbone.encode(sources)
        return self.partition.log_route(latent, fingerprints, {}, typed or sources)

    def predictions(
        self,
        sentences: Sequence[str],
        filter: int | None = None,
        beam: int | None = None,
        columns: Columns | None = None,
        prefix: str = "",
        decoded: Callable[[int], None] = no_progress,
    ) -> list[Prediction]:
        self.require_filter(filter)
        config = self.config if beam is None else replace(self.config, beam=beam)
        sources = [self.backbone.respell(sentence) for sentence in sentences]
        probabilities = self.partition.route(*self.backbone.encode(sources)[1:], columns or {}, sentences)
        chosen = probabilities.argmax(axis=1) if filter is None else np.full(len(sources), filter)
        outputs = self._decoded(sources, chosen, config, prefix, decoded)
        return [
            Prediction(source=source, output=output, filter=int(index), probabilities=routing.tolist())
            for source, output, index, routing in zip(sentences, outputs, chosen, probabilities, strict=True)
        ]

    def predictions_or_errors(
        self, sentences: Sequence[str], filter: int | None = None, beam: int | None = None, prefix: str = ""
    ) -> list[Prediction | InputError]:
        """A sentence that is refused gets its own error, and stops no other."""
        self.require_filter(filter)
        found: dict[int, Prediction | InputError] = {}
        for row, sentence in enumerate(sentences):
            try:
                self.backbone.require_length(sentence)
                if prefix:  # Alone, since whether a word can be written depends on what there is to copy.
                    [found[row]] = self.predictions([sentence], filter, beam, prefix=prefix)
            except InputError as error:
                found[row] = error
        if rest := [row for row in range(len(sentences)) if row not in found]:
            found.update(
                zip(rest, self.predictions([sentences[row] for row in rest], filter, beam), strict=True)
            )
        return [found[row] for row in range(len(sentences))]

    def scored(
        self,
        pairs: Corpus,
        rows: np.ndarray | None = None,
        filters: np.ndarray | None = None,
        decoded: Callable[[int], None] = no_progress,
    ) -> Outputs:
        """Outputs for the pairs, or for some rows, with their counts. `filters` may give each pair's."""
        rows = np.arange(len(pairs)) if rows is None else rows
        some = pairs.take(rows.tolist())
        sources = [*map(self.backbone.respell, some.sources)]
        if filters is None:
            chosen = self.partition.route(
                *self.backbone.encode(sources)[1:], some.columns, some.sources
            ).argmax(axis=1)
        else:
            chosen = filters[rows]
        outputs = self._decoded(sources, chosen, self.config, "", decoded, scoring=True)
        return self.scorer.scored(self.backbone.as_scored(outputs, self.scorer), pairs, rows)

    def require_lengths(self, pairs: Corpus) -> None:
        """The output for a source that was cut short would be scored as the output for all of it."""
        for number, source in enumerate(pairs.sources, start=1):
            try:
                self.backbone.require_length(source)
            except InputError as error:
                raise InputError(f"Pair {number:,} cannot be scored. {error}") from None

    def _corrections_for(self, sources: Sequence[str], scoring: bool = False) -> list[tuple[int, ...]]:
        return self.corrector.used_for(sources, scoring) if self.corrections else [()] * len(sources)

    def require_filter(self, filter: int | None) -> None:
        if filter is not None and not 0 <= filter < len(self.filters):
            raise InputError(f"This model's filters are numbered 0 to {len(self.filters) - 1}, not {filter}.")

    def _decoded(
        self,
        sources: list[str],
        filters: np.ndarray,
        config: LEMSConfig,
        prefix: str,
        decoded: Callable[[int], None],
        scoring: bool = False,
    ) -> list[str]:
        outputs, alike = [""] * len(sources), defaultdict(list)
        for row, corrections in enumerate(self._corrections_for(sources, scoring)):
            if sources[row].strip():
                alike[int(filters[row]), corrections].append(row)
        for (filter, corrections), rows in alike.items():
            decoder = self.decoder(filter, corrections)
            found = n_best(self.backbone, decoder, [sources[row] for row in rows], config, prefix, decoded)
            for row, ranked in zip(rows, found, strict=True):
                outputs[row] = ranked[0].text
        return outputs


def n_best(
    backbone: Backbone,
    filter: Filter,
    sources: Sequence[str],
    config: LEMSConfig,
    prefix: str = "",
    decoded: Callable[[int], None] = no_progress,
) -> list[list[Hypothesis]]:
    if len(prefix) > 2_000:
        raise InputError("The forced start is longer than 2,000 characters.")
    found = backbone.decode(filter, sources, picked(Decoding, config), prefix, decoded) if sources else []
    return [_executable_first(ranked, backbone.executor) for ranked in found] if backbone.executor else found


def _executable_first(outputs: list[Hypothesis], executor: Executor) -> list[Hypothesis]:
    """Move the best output that runs, and names only things that exist, to the front."""
    best, best_score = 0, -np.inf
    for index, output in enumerate(outputs if len(outputs) > 1 else []):
        if output.log_probability <= best_score:
            break
        result = executor.execute(output.text)
        if result.error is None and not result.unknown_names:
            score = output.log_probability - (0 if result.answer else _EMPTY_ANSWER_COST)
            if score > best_score:
                best, best_score = index, score
    return [outputs[best], *outputs[:best], *outputs[best + 1 :]]
