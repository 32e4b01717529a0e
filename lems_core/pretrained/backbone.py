"""A frozen model from transformers, with LoRA adapters for decoders, as a Backbone."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import torch
from rich.filesize import decimal
from safetensors.torch import load_file
from torch import nn

from bitext import Corpus, InputError
from bitext.marks import without_direction_marks
from bitext.spelling import Spelling
from bitext.splits import evenly, sample, sample_rows
from fitting import Monitor, Progress
from fitting.settings import picked
from lems_analysis.executor import Executor
from lems_analysis.scores import Scorer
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
from lems_core.config import LEAST_DEV, LEMSConfig
from lems_core.memory.datastore import Entries
from lems_core.memory.mixing import Memory, drawn_on
from lems_core.model_files import ModelFiles
from lems_core.pretrained import settings
from lems_core.pretrained.codec import Source, codec_of, files_of
from lems_core.pretrained.export import export_adapter
from lems_core.pretrained.network import Adapter, network_of, within_memory
from lems_core.pretrained.objectives import AdapterObjective, Examples, Transform, WordsObjective
from lems_core.pretrained.outline import outline_of
from lems_core.pretrained.search import Beam, beam_search
from lems_core.training import Objective, Schedule, train

_DEV_SAMPLE = 200  # pairs behind a dev curve
_SPARE_TOKENS = 20
_EXACT_PAIRS = 32  # so few states are not worth a second form of the weights
_CHARACTERS_A_TOKEN = 50  # at most; a longer text is refused before any time goes on tokenising
_ENCODED_SENTENCES = 256  # between reports
_T_PAIRS, _T_EPOCHS = 15_000, 10  # T sees this many pairs in all, in no more passes than this
_OWN_RULES = ("bad_words_ids", "suppress_tokens", "renormalize_logits")


class PretrainedBackbone(Backbone):
    output_ratio: float  # the most target tokens for each source token
    spelling: Spelling  # of the targets

    def __init__(self, config: LEMSConfig, executor: Executor, device: torch.device) -> None:
        super().__init__(config, executor, device)
        self.files = files_of(config)
        self.files.require_unchanged()
        self.codec, self.network = codec_of(config), network_of(self.files, config.weights, device)
        self.q0 = self.new_filter()
        self.transform = (Transform(self.network.width) if config.has_transform else nn.Identity()).to(device)
        self._own = nn.ModuleDict({"q0": self.q0, "transform": self.transform})

    @classmethod
    def pinned(cls, config: LEMSConfig) -> LEMSConfig:
        assert config.model
        files = ModelFiles.find(config.model, config.model_revision)
        config = replace(config, model=files.name, model_revision=files.revision)
        # A model without a template now stops at its line's end, so its outputs need another id.
        codec = codec_of(config)
        return replace(config, chat_template=codec.chat or codec.has_encoder)

    @classmethod
    def choose_settings(cls, config: LEMSConfig, train: Corpus, device: torch.device) -> dict[str, Any]:
        return settings.choose_settings(config, train, device)

    @classmethod
    def cautions(cls, config: LEMSConfig, splits: Sequence[Corpus]) -> list[str]:
        return settings.cautions(config, splits)

    @classmethod
    def notes(cls, config: LEMSConfig, train: Corpus) -> list[str]:
        return settings.notes(config, train)

    @classmethod
    def known_prompts(cls, config: LEMSConfig) -> list[str]:
        return settings.known_prompts(cls.pinned(config))

    @classmethod
    def download(cls, config: LEMSConfig) -> str | None:
        files = files_of(config)
        size = 0 if files.is_folder else sum(files.missing().values())
        return f"{files.name} ({decimal(size)}) from the Hugging Face hub" if size else None

    @classmethod
    def fetch(cls, config: LEMSConfig, monitor: Monitor) -> None:
        files_of(config).fetch(monitor)

    @classmethod
    def multiplications(
        cls, config: LEMSConfig, words: Sequence[float], characters: Sequence[float], vocabulary: int
    ) -> tuple[float, float, float]:
        return settings.multiplications(config, characters)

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
        cls.fetch(config, monitor)
        torch.manual_seed(config.seed)
        self = cls(config, executor, device)
        examples = self._examples(pairs)
        lengths = zip(examples.sources, examples.targets, strict=True)
        ratios = [len(target) / (source.end - source.start + 1) for source, target in lengths]
        self.output_ratio = max(2.0, 1.5 * float(np.quantile(ratios, 0.99)))
        self.spelling = Spelling.learn(evenly(pairs.targets, 5_000))
        vectors = self._vectors(examples.sources, monitor)
        if config.frozen:
            return self
        plan = picked(Schedule, config, task="Backbone")
        words = WordsObjective(self.transform, vectors, examples.targets) if config.has_transform else None
        (whole, _), (held_out, _) = self._whole(pairs), self._whole(sample(dev, _DEV_SAMPLE))
        start = deepcopy(self.q0)
        train(self._objective(self.q0, whole, held_out), plan, monitor)
        # The loss falls even where outputs get no better, since a model is seldom sure enough of new text.
        if (
            len(dev) >= LEAST_DEV
            and held_out.right_tokens(self.q0).sum() <= held_out.right_tokens(start).sum()
        ):
            self.q0.load_state_dict(start.state_dict())
            self.untrained = True
        if words and config.bag_of_words:
            epochs = min(math.ceil(_T_PAIRS / len(pairs)), _T_EPOCHS)
            train(words, replace(plan, task="Transform", epochs=epochs, learning_rate=0.002), monitor)
        return self

    def respell(self, typed: str) -> str:
        """As it was typed, but for invisible direction marks, which training never showed."""
        return without_direction_marks(typed)

    def readable(self, output: str) -> str:
        return self.spelling.readable(output)

    def as_scored(self, outputs: list[str], scorer: Scorer) -> list[str]:
        return scorer.spelt(outputs)

    def require_length(self, typed: str) -> None:
        most = self.codec.source_length
        if (
            len(typed) > _CHARACTERS_A_TOKEN * most
            or len(self.codec.sources([typed], cut=False)[0].ids) > most
        ):
            raise InputError(
                f"The sentence that starts {typed[:30]!r} is longer than the {most:,} tokens that "
                f"{self.codec.name} reads. Cut it into shorter ones."
            )

    def unknown_words(self, source: str) -> list[str]:
        return self.codec.unspelt(source)

    @torch.no_grad()
    def encode(self, sources: Sequence[str], dtype: type = np.float32) -> Vectors:
        tokens = self.codec.sources(sources)
        before = self.network.vectors(tokens)
        after = torch.cat([self.transform(part.to(self.device)).cpu() for part in before.split(10_000)])
        fingerprints = np.array([zlib.crc32(str(source.ids).encode()) for source in tokens], np.int64)
        return Vectors(before.numpy().astype(dtype), after.numpy().astype(dtype), fingerprints)

    def new_filter(self) -> Adapter:
        rank = 0 if self.config.frozen else (self.config.rank or 0) * self.config.width
        return Adapter(self.network.shapes, rank).to(self.device)

    def trainable(self, filter: Filter) -> Filter:
        if cast(Adapter, filter).rank:
            return super().trainable(filter)
        return Adapter(self.network.shapes, self.config.rank or 0).to(self.device)

    def filter_objectives(
        self,
        pairs: Corpus,
        labels: np.ndarray,
        dev: Corpus,
        dev_labels: np.ndarray,
        route: Callable[[Vectors], np.ndarray],
        config: LEMSConfig,
    ) -> Callable[[Filter, int], Objective]:
        rows = sample_rows(len(dev), _DEV_SAMPLE * (config.clusters if config.filter_rounds else 1))
        (examples, kept), (held_out, dev_kept) = self._whole(pairs), self._whole(dev.take(rows.tolist()))
        return lambda adapter, cluster: self._objective(
            adapter,
            examples.take(np.flatnonzero(labels[kept] == cluster)),
            held_out.take(np.flatnonzero(dev_labels[rows][dev_kept] == cluster)),
        )

    def losses(self, filters: Sequence[Filter], pairs: Corpus) -> np.ndarray:
        return np.column_stack([*map(self._examples(pairs).losses, filters)])

    def decode(
        self,
        filter: Filter,
        sources: Sequence[str],
        decoding: Decoding,
        prefix: str = "",
        decoded: Callable[[int], None] = no_progress,
    ) -> list[list[Hypothesis]]:
        codec, memories = self.codec, cast(Adapter, filter).memories
        unadapted = not cast(Adapter, filter).rank and not memories
        rules = self._generation(decoding, unadapted)
        if memories:  # beside a sure memory, unlikely outputs that end early would fill the beam
            rules["early_stopping"] = False
        tokens, forced = (
            codec.sources(sources),
            codec.targets([prefix.strip()])[0][:-1] if prefix.strip() else [],
        )
        if unspelt := codec.unspelt(prefix, target=True):
            raise InputError(f"{codec.name} cannot write {unspelt[0]!r}, so it cannot start with it.")
        limits = [min(self._limit(source), codec.room(source) - len(forced)) for source in tokens]
        if min(limits, default=1) < 1:
            raise InputError(f"The forced start is longer than {codec.name} can write.")
        starts = Examples(self.network, codec.opening, tokens, [forced] * len(tokens))
        costs = starts.losses(filter) if forced else np.zeros(len(tokens))
        ranked: list[list[Hypothesis]] = [[] for _ in tokens]

        def search(rows: list[int]) -> list[list[Beam]]:
            some, most = [tokens[row] for row in rows], [limits[row] for row in rows]
            with self.network.using(filter):
                return beam_search(self.network, codec, some, forced, most, rules, memories)

        room = self.network.decoding_room() // max(decoding.beam, 2)
        for rows, found in within_memory(search, [len(source.ids) for source in tokens], room):
            decoded(len(rows))
            for row, paths in zip(rows, found, strict=True):
                ranked[row] = [
                    Hypothesis(
                        # An output is one line, whatever a chat model makes of it.
                        text=" ".join(codec.text(forced + path.ids, unadapted).splitlines()),
                        log_probability=path.log_probability - float(costs[row]),
                        ids=forced + path.ids,
                        finished=path.finished,
                    )
                    for path in paths
                ]
        # A memory can lead the model into a loop, which then runs to the length limit.
        if memories and (looping := [row for row, outputs in enumerate(ranked) if not outputs[0].finished]):
            again = self.decode(
                self.with_memories(filter, ()), [sources[row] for row in looping], decoding, prefix
            )
            for row, outputs in zip(looping, again, strict=True):
                if outputs[0].finished:
                    ranked[row] = [replace(output, without_memory=True) for output in outputs]
        return ranked

    @torch.no_grad()
    def trace(self, filter: Filter, source: str, output: Hypothesis) -> Trace:
        [tokens] = self.codec.sources([source])
        with self.network.using(filter):
            forced, drawn = self.network.attention(tokens, self.codec.opening, output.ids)
        memories = () if output.without_memory else cast(Adapter, filter).memories
        probabilities, draws = drawn_on(memories, forced.states, forced.tokens, torch.exp(-forced.losses))
        losses = -probabilities.clamp(min=1e-30).log()
        read = self.codec.pieces(tokens.ids[tokens.start : tokens.end], source)
        written = self.codec.pieces(output.ids, output.text)
        # The prompt is left out: it draws much of the attention, and the same for every sentence.
        costs, weights = losses.cpu().numpy(), drawn.cpu().numpy()[:, tokens.start :]
        rows, columns = _grouped(written), _grouped(read)
        attention = np.column_stack(
            [weights[:, : len(read)] @ columns.T, weights[:, len(read) :][:, :1].sum(1)]
        )
        attention = rows @ attention
        return Trace(
            [piece for piece in read if piece],
            [piece for piece in written if piece],
            np.exp(-rows @ costs).tolist(),
            attention / attention.sum(axis=1, keepdims=True).clip(min=1e-30),
            float(np.exp(-costs[~rows.any(axis=0)].sum())),
            [draws[int(own.nonzero()[0][-1])] for own in rows] if memories else (),
        )

    def decoder_states(
        self, filter: Filter, pairs: Corpus, scored: bool = False
    ) -> Iterator[tuple[Entries, torch.Tensor | None]]:
        batches, unknown = self._examples(pairs).batches(filter, scored), self.codec.unknown
        # Keys are rounded to a byte, so they can do with the arithmetic of training.
        rough = self.config.precision == "bfloat16" and len(pairs) > _EXACT_PAIRS
        while True:
            with torch.autocast(self.device.type, torch.bfloat16, enabled=rough):
                forced, rows = next(batches, (None, None))
            if forced is None or rows is None:
                return
            kept = forced.tokens != unknown
            entries = Entries(forced.states[kept].float(), forced.tokens[kept], rows.to(self.device)[kept])
            yield entries, forced.logits[kept].log_softmax(1) if scored else None

    def with_memories(self, filter: Filter, memories: tuple[Memory, ...]) -> Filter:
        adapter = cast(Adapter, copy(filter))
        adapter.memories = memories
        return adapter

    def require_writable(self, source: str, target: str) -> None:
        self.require_length(source)
        [tokens] = self.codec.sources([source])
        most = min(self._limit(tokens), self.codec.room(tokens))
        if len(target) > _CHARACTERS_A_TOKEN * most or len(self.codec.targets([target])[0]) > most:
            raise InputError(f"The correction is longer than the {most} tokens that this sentence can get.")
        if unspelt := self.codec.unspelt(target, target=True):
            raise InputError(f"{self.codec.name} cannot write {unspelt[0]!r}: its tokeniser lacks a letter.")

    def export_filter(self, filter: Filter, decoding: Decoding, folder: Path) -> None:
        if not cast(Adapter, filter).rank:
            raise InputError(
                f"This filter has no adapter to export: its weights are those of {self.files.name}."
            )
        rules = self._generation(decoding, unadapted=False) | {
            "max_new_tokens": min(self.codec.length // 2, 256)
        }
        export_adapter(filter, self.network, self.files, self.codec, rules, folder)

    def write(self, folder: Path) -> dict[str, Any]:
        save_weights(self._own, folder / "backbone.safetensors")
        return {"output_ratio": self.output_ratio, "spelling": asdict(self.spelling)}

    @classmethod
    def read(
        cls,
        folder: Path,
        record: dict[str, Any],
        config: LEMSConfig,
        executor: Executor,
        device: torch.device,
    ) -> Self:
        self = cls(config, executor, device)
        self._own.load_state_dict(load_file(folder / "backbone.safetensors"))
        self.output_ratio, self.spelling = record["output_ratio"], Spelling(**record["spelling"])
        return self

    def _examples(self, pairs: Corpus) -> Examples:
        return Examples.of(pairs, self.codec, self.network)

    def _whole(self, pairs: Corpus) -> tuple[Examples, np.ndarray]:
        return Examples.whole(pairs, self.codec, self.network)

    def _objective(self, adapter: Filter, pairs: Examples, dev: Examples) -> Objective:
        return AdapterObjective(adapter, pairs, dev, self.config.batch_size or 1)

    def _vectors(self, sources: list[Source], monitor: Monitor) -> torch.Tensor:
        order = torch.tensor([len(source.ids) for source in sources]).argsort(stable=True)
        vectors = torch.empty(len(sources), self.network.width)
        for number, rows in enumerate(order.split(_ENCODED_SENTENCES)):
            vectors[rows] = self.network.vectors([sources[row] for row in rows])
            done = number * _ENCODED_SENTENCES + len(rows)
            monitor.report(Progress(task="Reading the sources", done=done, total=len(sources)))
        return vectors

    def _limit(self, source: Source) -> int:
        least = self._generation_config.min_length or 0
        return least + int(self.output_ratio * (source.end - source.start + 1)) + _SPARE_TOKENS

    @property
    def _generation_config(self) -> Any:
        return outline_of(self.files).generation

    def _generation(self, decoding: Decoding, unadapted: bool) -> dict[str, Any]:
        """The arguments with which `generate` writes what `decode` does."""
        own, codec = self._generation_config, self.codec
        rules = {name: value for name in _OWN_RULES if (value := getattr(own, name))}
        if codec.opening:
            rules |= dict(zip(("decoder_start_token_id", "forced_bos_token_id"), codec.opening, strict=False))
        # What a model's makers set against short or repetitive outputs suits their task, not an adapter's.
        penalty = own.repetition_penalty if unadapted and own.repetition_penalty != 1 else None
        ngram = (own.no_repeat_ngram_size or 0) if unadapted else 0
        return rules | {
            "do_sample": False,
            "num_beams": decoding.beam,
            "length_penalty": decoding.length_penalty,
            "early_stopping": own.early_stopping is True,
            "no_repeat_ngram_size": decoding.no_repeat_ngram or ngram,
            "min_length": (own.min_length or 0) if unadapted and codec.has_encoder else 0,
            "repetition_penalty": penalty,
            "eos_token_id": codec.ends,
            "forced_eos_token_id": None,
        }


def _grouped(pieces: list[str]) -> np.ndarray:
    """(pieces with text, all pieces), of 0 and 1: an empty piece belongs to the next one with text."""
    has_text = np.array([bool(piece) for piece in pieces], int)
    return (np.cumsum(has_text) - has_text == np.arange(has_text.sum())[:, None]).astype(np.float32)
