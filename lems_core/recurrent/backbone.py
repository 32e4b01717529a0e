"""An LSTM encoder and decoder as a Backbone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file

from bitext import Corpus, InputError
from bitext.readers.limits import MAX_TOKENS
from fitting import Monitor
from fitting.devices import send
from fitting.settings import picked
from lems_analysis.executor import Executor
from lems_core.backbone import (
    Backbone,
    Decoding,
    Filter,
    Hypothesis,
    Trace,
    Vectors,
    no_progress,
    save_weights,
)
from lems_core.config import LEMSConfig
from lems_core.recurrent import settings
from lems_core.recurrent.batches import Examples, tokenise
from lems_core.recurrent.codec import Codec
from lems_core.recurrent.losses import previous_tokens, sentence_losses
from lems_core.recurrent.networks import Decoder, EncoderDecoder
from lems_core.recurrent.objectives import BackboneObjective, filter_objectives
from lems_core.recurrent.options import RecurrentConfig
from lems_core.recurrent.recombination import Nester, Recombiner
from lems_core.recurrent.search import beam_search
from lems_core.training import Objective, Schedule, train

_MAX_CHARACTERS = 50 * MAX_TOKENS  # refused before any time goes on tokenising
_SPARE_TOKENS = 10


class RecurrentBackbone(Backbone):
    prefers_finished = True  # but not in format 1, whose models predict what they always did
    output_limit: Sequence[float]  # the most target tokens for each source token, and the most in all

    def __init__(self, config: LEMSConfig, executor: Executor, device: torch.device, codec: Codec) -> None:
        super().__init__(config, executor, device)
        self.codec, self.sizes = codec, RecurrentConfig.of(config)
        self.network = EncoderDecoder(len(codec.source.vocabulary), len(codec.target.vocabulary), self.sizes)
        self.network.to(device).eval()
        self.q0, self.transform = self.network.decoder, self.network.encoder.transform

    @classmethod
    def choose_settings(cls, config: LEMSConfig, train: Corpus, device: torch.device) -> dict[str, Any]:
        return settings.choose_settings(config, train, device)

    @classmethod
    def multiplications(
        cls, config: LEMSConfig, words: Sequence[float], characters: Sequence[float], vocabulary: int
    ) -> tuple[float, float, float]:
        return settings.multiplications(RecurrentConfig.of(config), words, characters, vocabulary)

    @classmethod
    def fit(
        cls,
        config: LEMSConfig,
        pairs: Corpus,
        dev: Corpus,
        executor: Executor,
        device: torch.device,
        monitor: Monitor,
    ) -> Self:
        names = executor.names() if config.recombination else []
        codec = Codec.learn(pairs, RecurrentConfig.of(config), names, config.character_sides)
        examples = Examples.of(tokenise(pairs, codec), codec)
        torch.manual_seed(config.seed)
        self = cls(config, executor, device, codec)
        ratio = float(np.quantile(examples.targets.lengths / examples.sources.lengths, 0.99))
        self.output_limit = 1.5 * ratio, 2 * int(examples.targets.lengths.max())
        objective = BackboneObjective(self.network, codec, examples, self._recombiner(pairs), self._dev(dev))
        train(objective, picked(Schedule, config, task="Backbone"), monitor)
        return self

    def respell(self, typed: str) -> str:
        return self.codec.respell(typed)

    def readable(self, output: str) -> str:
        return self.codec.target.spelling.readable(output)

    def require_length(self, typed: str) -> None:
        if len(typed) > _MAX_CHARACTERS or len(self._split(self.respell(typed))) > MAX_TOKENS:
            raise InputError(
                f"The sentence that starts {typed[:30]!r} is longer than {MAX_TOKENS:,} tokens. "
                "Cut it into shorter ones."
            )

    def unknown_words(self, source: str) -> list[str]:
        return self.codec.unknown_words(source)

    def encode(self, sources: Sequence[str], dtype: type = np.float32) -> Vectors:
        return self.network.vectors(self._examples(sources), dtype)

    def new_filter(self) -> Decoder:
        return Decoder.sized(len(self.codec.target.vocabulary), self.sizes).to(self.device)

    def filter_objectives(
        self,
        pairs: Corpus,
        labels: np.ndarray,
        dev: Corpus,
        dev_labels: np.ndarray,
        route: Callable[[Vectors], np.ndarray],
        config: LEMSConfig,
    ) -> Callable[[Filter, int], Objective]:
        recombiner, tokens = self._recombiner(pairs), tokenise(pairs, self.codec)
        return filter_objectives(
            self.network, self.codec, tokens, labels, recombiner, self._dev(dev), dev_labels, route, config
        )

    def losses(self, filters: Sequence[Any], pairs: Corpus) -> np.ndarray:
        examples = Examples.of(tokenise(pairs, self.codec), self.codec)
        losses = np.empty((len(pairs), len(filters)))
        for rows, encoding, _ in self.network.encodings(examples):
            copies, targets = examples.copies.padded(rows), examples.targets.padded(rows)
            losses[rows] = np.column_stack(
                [sentence_losses(one, encoding, copies, targets) for one in filters]
            )
        return losses

    def decode(
        self,
        filter: Any,
        sources: Sequence[str],
        decoding: Decoding,
        prefix: str = "",
        decoded: Callable[[int], None] = no_progress,
    ) -> list[list[Hypothesis]]:
        tokens = [self._split(source) for source in sources]
        examples = Examples.of(((source, []) for source in tokens), self.codec)
        forced = self.codec.prefix_ids(prefix, tokens[0]) if prefix else []
        ratio, longest = self.output_limit
        limits = np.minimum(ratio * examples.sources.lengths + _SPARE_TOKENS, longest).astype(np.int64)
        ranked: list[list[Hypothesis]] = [[] for _ in sources]
        for rows, encoding, _ in self.network.encodings(examples):
            copies = send(examples.copies.padded(rows), self.device)
            most = send(limits[rows] + len(forced), self.device)
            found = beam_search(
                filter, encoding, copies, most, decoding.beam, forced, decoding.no_repeat_ngram
            )
            decoded(len(rows))
            for row, paths in zip(rows, found, strict=True):
                paths.sort(key=lambda path: -path.log_probability / len(path.ids) ** decoding.length_penalty)
                if self.prefers_finished:
                    paths.sort(key=lambda path: not path.finished)
                ranked[row] = [
                    Hypothesis(
                        text="".join(self.codec.target_pieces(path.ids, tokens[row])).strip(),
                        log_probability=path.log_probability,
                        ids=path.ids,
                        finished=path.finished,
                    )
                    for path in paths
                ]
        return ranked

    @torch.inference_mode()
    def trace(self, filter: Any, source: str, output: Hypothesis) -> Trace:
        examples, ids = self._examples([source]), output.ids
        [(rows, encoding, _)] = self.network.encodings(examples)
        features, attention = filter(send(previous_tokens(np.array([ids])), self.device), encoding)
        scores = filter.log_probabilities(features, encoding, send(examples.copies.padded(rows), self.device))
        # Label smoothing teaches a model never to be surer than 1 - smoothing.
        ceiling = 1 - self.sizes.label_smoothing
        probabilities = (scores[0, range(len(ids)), ids].exp() / ceiling).clamp(max=1)
        tokens = self._split(source)
        pieces = self.codec.target_pieces(ids, tokens)
        shown = [step for step, piece in enumerate(pieces) if piece]
        return Trace(
            self.codec.source.tokeniser.pieces(tokens),
            [pieces[step] for step in shown],
            probabilities[shown].tolist(),
            attention[0, shown].cpu().numpy(),
            float(probabilities[-1]),
        )

    def write(self, folder: Path) -> dict[str, Any]:
        self.codec.save(folder)
        save_weights(self.network, folder / "backbone.safetensors")
        return {"output_limit": self.output_limit, "prefers_finished": self.prefers_finished}

    @classmethod
    def read(
        cls,
        folder: Path,
        record: dict[str, Any],
        config: LEMSConfig,
        executor: Executor,
        device: torch.device,
    ) -> Self:
        self = cls(config, executor, device, Codec.load(folder))
        self.network.load_state_dict(load_file(folder / "backbone.safetensors"))
        self.output_limit, self.prefers_finished = (
            record["output_limit"],
            record.get("prefers_finished", False),
        )
        return self

    def _split(self, source: str) -> list[str]:
        return self.codec.source.tokeniser.split(source)

    def _examples(self, sources: Sequence[str]) -> Examples:
        return Examples.of(((self._split(source), []) for source in sources), self.codec)

    def _dev(self, dev: Corpus) -> Examples:
        pairs = zip(map(self.respell, dev.sources), dev.targets, strict=True)
        return Examples.of(tokenise(pairs, self.codec), self.codec)

    def _recombiner(self, pairs: Corpus) -> Recombiner | None:
        if not self.sizes.recombination:
            return None

        def kind_of_answer(target: list[str]) -> str | None:
            return self.executor.execute("".join(self.codec.target.tokeniser.pieces(target))).naming_functor

        tokens, names = (list(tokenise(some, self.codec)) for some in (pairs, self.executor.names()))
        nests = self.sizes.nesting and names and self.sizes.tokens == "terms"
        return Recombiner(
            tokens, names, Nester(tokens, kind_of_answer) if nests else None, self.sizes.nesting
        )
