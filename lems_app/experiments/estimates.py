"""About how long training will take, from the arithmetic that it needs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from joblib import cpu_count

from bitext import Corpus, Dataset
from bitext.outputs import SystemOutputs
from bitext.splits import evenly
from bitext.tokenisers import Words
from lems_analysis.text import length_in_letters
from lems_app.experiments.runs import RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.store import Store
from lems_core.config import SMALL_CORPUS
from traam_core import TRAAMConfig

# Fitted to runs and studies with default, compact and t5-small's quick, on a server's cores in float32. Other
# machines differ, so show an estimate as a range: from it divided by SPREAD to it multiplied by SPREAD.
SPREAD = 1.7
_STEP_SECONDS = 0.016
_PRODUCTS_A_SECOND = 22e9
_SENTENCE_SECONDS = 0.003  # of decoding, beside its arithmetic
START_SECONDS = 8
_FILTER_SHARE = 0.7  # of a backbone's epoch, since the encoder is frozen
_JUDGING_PAIRS = 1_000  # of training cost about as much as a round's dev losses
_ENCODER_LETTER_SECONDS = 0.0005


@dataclass(frozen=True, kw_only=True)
class Size:
    """What the time depends on. Lengths are means, for the source and for the target."""

    train: int
    held_out: int
    words: tuple[float, ...]
    characters: tuple[float, ...]
    vocabulary: int  # of the targets

    @classmethod
    def of(cls, dataset: Dataset, vocabulary: int) -> Self:
        sides = [evenly(side, 1_000) for side in (dataset.train.sources, dataset.train.targets)]
        split = Words(tokenised=False).split
        return cls(
            train=len(dataset.train),
            held_out=len(dataset.dev) + len(dataset.test),
            words=tuple(sum(len(split(text)) for text in side) / len(side) for side in sides),
            characters=tuple(sum(map(len, side)) / len(side) for side in sides),
            vocabulary=vocabulary,
        )


def run_seconds(request: RunRequest, size: Size, store: Store) -> float:
    """For the stages that the store lacks."""
    recipe = request.recipe
    alone = recipe.config.backbone.small and size.train < SMALL_CORPUS
    threads = 1 if alone else _speedup()
    cost = Cost(recipe, size, threads)
    stages = {
        recipe.untuned.backbone: cost.backbone(),
        recipe.filters: cost.filters(),
        recipe.memory: cost.memory(),
        recipe.scores: cost.decoding(size.held_out),
        recipe.recall: cost.decoding(min(size.train, recipe.config.backbone.training_sample)),
    }
    return START_SECONDS + sum(seconds for stage, seconds in stages.items() if not store.has(stage))


def inspection_seconds(outputs: int) -> float:
    return START_SECONDS + 0.0007 * outputs


def evaluation_seconds(recipe: Recipe, trained_on: Dataset, pairs: Corpus) -> float:
    """Of decoding new pairs with a trained run, and analysing the outputs."""
    vocabulary = len({word for text in evenly(trained_on.train.targets, 20_000) for word in text.split()})
    size = Size.of(replace(trained_on, train=pairs), vocabulary)
    threads = 1 if recipe.config.backbone.small else _speedup()
    return Cost(recipe, size, threads).decoding(len(pairs)) + inspection_seconds(len(pairs))


def encoder_seconds(data: SystemOutputs) -> float:
    """For LaBSE on a CPU, which multiplies each token by 85 million weights."""
    sides = [evenly(texts, 1_000) for texts in (data.sources, *data.systems.values())]
    letters = len(data) * sum(sum(map(length_in_letters, side)) / len(side) for side in sides)
    return 2 * START_SECONDS + letters * _ENCODER_LETTER_SECONDS / _speedup()


def judge_seconds(requests: int) -> float:
    """If an answer takes four seconds, and eight are under way at once."""
    return requests / 2


def traam_seconds(config: TRAAMConfig, size: Size) -> float:
    return START_SECONDS + 0.002 * (size.train + size.held_out) + 0.02 * config.steps


def _speedup() -> float:
    """Of all the cores over one."""
    return cpu_count(only_physical_cores=True) ** 0.6


@dataclass(frozen=True)
class Cost:
    """The seconds that each step of a run takes."""

    recipe: Recipe
    size: Size
    threads: float

    def backbone(self) -> float:
        return (self.recipe.config.epochs or 0) * self._epoch() if self.recipe.config.trains else 0

    def filters(self) -> float:
        config = self.recipe.config
        epochs = 0.5  # to encode and cluster
        if config.trains_filters and config.filter_epochs:
            rounds = min(config.filter_rounds or 0, 2)  # dev decides; most stop after one or two
            epochs += _FILTER_SHARE * config.filter_epochs * max(rounds, 1)
            epochs += rounds * _JUDGING_PAIRS / self.size.train
        return epochs * self._epoch()

    def memory(self) -> float:
        """A pass forward, without the output layer."""
        return self._epoch() / 3 if self.recipe.config.remembers else 0

    def decoding(self, sentences: int) -> float:
        _, encoder, decoder = self._multiplications
        return sentences * (_SENTENCE_SECONDS + self._seconds(encoder + self.recipe.config.beam * decoder))

    def _epoch(self) -> float:
        config = self.recipe.config
        pairs = self.size.train * (1 + (config.recombination or 0))
        steps = math.ceil(pairs / (config.batch_size or 1)) + 1  # the dev loss costs about one more
        return steps * _STEP_SECONDS + pairs * self._seconds(self._multiplications[0])

    def _seconds(self, products: float) -> float:
        """On a GPU, models of this size wait for each step to be launched, not for its arithmetic."""
        return products / (_PRODUCTS_A_SECOND * self.threads) if self.recipe.device == "cpu" else 0

    @cached_property
    def _multiplications(self) -> tuple[float, float, float]:
        from lems_core.backbone import backbone_class

        config, size = self.recipe.config, self.size
        return backbone_class(config).multiplications(config, size.words, size.characters, size.vocabulary)
