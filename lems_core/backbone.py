"""The first stage: encoder, transform and dummy decoder, trained together (paper, section 3.1)."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from bitext import Corpus, InputError
from bitext.readers.limits import MAX_TOKENS
from bitext.vocabulary import END, PAD, UNKNOWN
from fitting import Monitor
from lems_core.batches import Examples, TokenPair, like_lengths, tokenise
from lems_core.codec import Codec
from lems_core.config import LEMSConfig
from lems_core.geo import Geobase
from lems_core.losses import Candidates, bag_of_words_loss, decoding_loss, send, sentence_surprises
from lems_core.nesting import Nester
from lems_core.networks import Decoder, Encoder, Encoding
from lems_core.recombination import Recombiner
from lems_core.routers import Router
from lems_core.training import Course, Step, train
from lems_core.tuning.course import TuningCourse

READING_BATCH = 128
_MAX_CHARACTERS = 50 * MAX_TOKENS  # refused before any time goes on tokenising
DEV_SAMPLE = 1_000  # pairs behind a dev curve


class Backbone(nn.Module):
    def __init__(
        self, config: LEMSConfig, codec: Codec, facts: str | None, output_limit: tuple[float, int]
    ) -> None:
        """`output_limit` is the most target tokens for each source token, and the most in all."""
        super().__init__()
        self.config, self.codec, self.facts, self.output_limit = config, codec, facts, output_limit
        self.encoder = Encoder(len(codec.source.vocabulary), config)
        self.decoder = Decoder(len(codec.target.vocabulary), config)
        self.tuning: TuningCourse | None = None

    @property
    def device(self) -> torch.device:
        return self.decoder.bias.device

    @cached_property
    def geobase(self) -> Geobase | None:
        return Geobase.from_text(self.facts) if self.facts else None

    def source_tokens(self, sentence: str) -> list[str]:
        return self.codec.source.tokeniser.split(self.codec.respell(sentence))

    def typed_tokens(self, sentences: Sequence[str]) -> list[list[str]]:
        """The tokens of a user's sentences, which are refused rather than cut short."""
        if isinstance(sentences, str):
            raise InputError("Give a list of sentences, not one string.")
        tokens = []
        for sentence in sentences:
            if len(sentence) > _MAX_CHARACTERS or len(split := self.source_tokens(sentence)) > MAX_TOKENS:
                raise InputError(
                    f"The sentence that starts {sentence[:30]!r} is longer than {MAX_TOKENS:,} tokens. "
                    "Cut it into shorter ones."
                )
            tokens.append(split)
        return tokens

    def read(self, sources: Iterable[list[str]]) -> Examples:
        return Examples.of(((source, []) for source in sources), self.codec)

    def read_corpus(self, sources: Iterable[str]) -> Examples:
        """Training sentences, which are already spelt as the corpus spells them."""
        return self.read(map(self.codec.source.tokeniser.split, sources))

    def encodings(self, examples: Examples) -> Iterator[tuple[np.ndarray, Encoding, Tensor]]:
        """For each batch: its rows, their encoding and their summaries from before T."""
        for rows in like_lengths(np.arange(len(examples)), examples.sources.lengths, READING_BATCH):
            with torch.no_grad():
                encoding, summary = self.encoder(send(examples.sources.padded(rows), self.device))
            yield rows, encoding, summary

    def vectors(self, examples: Examples, dtype: type = np.float32) -> tuple[np.ndarray, np.ndarray]:
        """h and T(h), each (sentences, hidden)."""
        before: np.ndarray = np.empty((len(examples), self.decoder.lstm.hidden_size), dtype)
        after = np.empty_like(before)
        for rows, encoding, summary in self.encodings(examples):
            before[rows], after[rows] = summary.cpu().numpy(), encoding.latent.cpu().numpy()
        return before, after

    def route(self, examples: Examples, router: Router) -> np.ndarray:
        """Log probabilities, (sentences, filters)."""
        return router.log_probabilities(self.vectors(examples)[1], examples.sources.fingerprints())

    def recombiner(self, pairs: Sequence[TokenPair]) -> Recombiner:
        names = list(tokenise(_listed_names(self.config, self.geobase), self.codec))
        nests = self.config.nesting and names and self.config.tokens == "terms"
        return Recombiner(
            pairs, names, Nester(pairs, self._kind_of_answer) if nests else None, self.config.nesting
        )

    def _kind_of_answer(self, target: list[str]) -> str | None:
        assert self.geobase
        return self.geobase.execute("".join(self.codec.target.tokeniser.pieces(target))).naming_functor

    def save(self, folder: Path) -> None:
        self.codec.save(folder)
        if self.tuning:
            self.tuning.save(folder)
        save_weights(self, folder / "backbone.safetensors")
        record = {"config": asdict(self.config), "facts": self.facts, "output_limit": self.output_limit}
        (folder / "backbone.json").write_text(json.dumps(record), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        record = json.loads((folder / "backbone.json").read_bytes())
        backbone = cls(
            LEMSConfig(**record["config"]), Codec.load(folder), record["facts"], tuple(record["output_limit"])
        )
        backbone.load_state_dict(load_file(folder / "backbone.safetensors"))
        backbone.tuning = TuningCourse.load(folder)
        return backbone.to(device).eval()


def save_weights(module: nn.Module, path: Path) -> None:
    path.write_bytes(save({name: weights.cpu().clone() for name, weights in module.state_dict().items()}))


def fit_backbone(
    config: LEMSConfig, pairs: Corpus, dev: Corpus, facts: str | None, device: torch.device, monitor: Monitor
) -> Backbone:
    assert config.epochs, "the config is not tailored"
    codec = Codec.learn(pairs, config, _listed_names(config, Geobase.from_text(facts) if facts else None))
    examples = Examples.of(tokenise(pairs, codec), codec)
    ratio = float(np.quantile(examples.targets.lengths / examples.sources.lengths, 0.99))
    torch.manual_seed(config.seed)
    backbone = Backbone(config, codec, facts, (1.5 * ratio, 2 * int(examples.targets.lengths.max())))
    lesson = _BackboneLesson(backbone, pairs, examples, dev)
    lesson.module.to(device)
    course = Course(task="Backbone", epochs=config.epochs, rate=config.learning_rate, seed=config.seed)
    train(lesson, course, config, monitor)
    return backbone


def _listed_names(config: LEMSConfig, geobase: Geobase | None) -> list[tuple[str, str]]:
    return geobase.names() if geobase and config.recombination else []


def mean_loss(
    decoder: Decoder, examples: Examples, batches: Iterator[tuple[np.ndarray, Encoding]]
) -> float | None:
    """Negative log likelihood for each target token of the batches; None if there are none."""
    total, tokens = 0.0, 0
    for rows, encoding in batches:
        copies, targets = examples.copies.padded(rows), examples.targets.padded(rows)
        total += float(sentence_surprises(decoder, encoding, copies, targets).sum())
        tokens += int((targets != PAD).sum())
    return total / tokens if tokens else None


def dev_examples(dev: Corpus, codec: Codec) -> Examples:
    return Examples.of(tokenise(dev.take(range(min(len(dev), DEV_SAMPLE))), codec), codec)


class _BackboneLesson:
    def __init__(self, backbone: Backbone, pairs: Corpus, examples: Examples, dev: Corpus) -> None:
        self.backbone, self.config, self.examples = backbone, backbone.config, examples
        self.dev = dev_examples(dev, backbone.codec)
        self.bag = nn.Linear(backbone.decoder.lstm.hidden_size, len(backbone.decoder.bias))
        self.module: nn.Module = nn.ModuleList(
            [backbone, self.bag] if self.config.bag_of_words else [backbone]
        )
        self.tokens = list(tokenise(pairs, backbone.codec)) if self.config.recombination else []
        self.recombiner = backbone.recombiner(self.tokens) if self.tokens else None

    def steps(self, rng: np.random.Generator) -> list[Step]:
        assert self.config.batch_size and self.config.recombination is not None
        examples = self.examples
        if self.recombiner:
            fresh = self.recombiner.sample(round(self.config.recombination * len(examples)), rng)
            examples = Examples.of(chain(self.tokens, fresh), self.backbone.codec)
        batches = examples.shuffled_batches(np.arange(len(examples)), self.config.batch_size, rng)
        return [partial(self._loss, examples, rows, rng) for rows in batches]

    def dev_loss(self) -> float | None:
        batches = ((rows, encoding) for rows, encoding, _ in self.backbone.encodings(self.dev))
        return mean_loss(self.backbone.decoder, self.dev, batches)

    def _loss(self, examples: Examples, rows: np.ndarray, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        config, decoder, device = self.config, self.backbone.decoder, self.backbone.device
        sources, targets = examples.sources.padded(rows), examples.targets.padded(rows)
        if config.word_dropout:
            sources[(rng.random(sources.shape) < config.word_dropout) & (sources > END)] = UNKNOWN
        encoding, _ = self.backbone.encoder(send(sources, device))
        sampling = config.sampled_softmax and device.type == "cpu"
        candidates = Candidates(targets, len(decoder.bias), rng if sampling else None, device)
        loss, surprise = decoding_loss(
            decoder, encoding, examples.copies.padded(rows), targets, candidates, config.label_smoothing
        )
        if config.bag_of_words:
            loss = loss + config.bag_of_words * bag_of_words_loss(
                self.bag, encoding.latent, targets, candidates
            )
        return loss, surprise
