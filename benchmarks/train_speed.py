"""Our backbone against Joey NMT's recurrent model, on Multi30k, on the CPU.

    python benchmarks/train_speed.py [--json] [--joey-minutes 15]

Both get the same pairs, tokens, layer sizes, batch size, torch and threads. It takes about 20 minutes on
two cores, most of it Joey's way to BLEU 50; `--joey-minutes 1` gives the speeds alone.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.commands import peak_megabytes
from benchmarks.joey import Joey
from bitext import Corpus, Dataset
from bitext.datasets import load_dataset
from fitting import Monitor, Progress
from lems_analysis.executor import NO_EXECUTOR
from lems_analysis.metrics import Texts
from lems_analysis.scores import Scorer, corpus_scores
from lems_core import LEMSConfig
from lems_core.backbone import resolve
from lems_core.fitted import n_best
from lems_core.recurrent.backbone import RecurrentBackbone
from lems_core.recurrent.batches import Examples, tokenise
from lems_core.recurrent.losses import SampledSoftmax

BLEU = 50
CPU = torch.device("cpu")
_SECONDS_FOR_A_RATE = 15


class _Enough(Exception):
    pass


class _Stopwatch:
    """Times the training steps, from the first report to the latest."""

    def __init__(self, most_seconds: float = np.inf) -> None:
        self.most_seconds = most_seconds
        self.marks: list[tuple[float, float]] = []

    def __call__(self, progress: Progress) -> None:
        self.marks.append((time.perf_counter(), progress.done))
        if self.seconds > self.most_seconds:
            raise _Enough

    @property
    def seconds(self) -> float:
        return self.marks[-1][0] - self.marks[0][0]

    @property
    def epochs_per_second(self) -> float:
        return (self.marks[-1][1] - self.marks[0][1]) / self.seconds


def epochs_per_second(data: Dataset, config: LEMSConfig) -> float:
    watch = _Stopwatch(_SECONDS_FOR_A_RATE)
    with suppress(_Enough):
        RecurrentBackbone.fit(config, data.train, Corpus(), NO_EXECUTOR, CPU, Monitor(report=watch))
    return watch.epochs_per_second


def translate(backbone: RecurrentBackbone, sentences: list[str], beam: int) -> tuple[list[str], float]:
    """The outputs, and sentences a second."""
    start = time.perf_counter()
    ranked = n_best(
        backbone, backbone.q0, [*map(backbone.respell, sentences)], replace(backbone.config, beam=beam)
    )
    return [outputs[0].text for outputs in ranked], len(sentences) / (time.perf_counter() - start)


def shortest_training(data: Dataset, config: LEMSConfig) -> tuple[RecurrentBackbone, _Stopwatch]:
    """The shortest schedule that reaches the BLEU. Our rate falls to zero, so each is trained anew."""
    for epochs in count(2):
        watch = _Stopwatch()
        backbone = RecurrentBackbone.fit(
            replace(config, epochs=epochs), data.train, Corpus(), NO_EXECUTOR, CPU, Monitor(report=watch)
        )
        outputs, _ = translate(backbone, data.dev.sources, beam=1)
        bleu = corpus_scores(
            Scorer.for_corpus(data.train).statistics(Texts(data.dev.sources, outputs, data.dev.references))
        )["bleu"]
        print(f"LEMS: dev BLEU {bleu:.2f} after {watch.seconds:.0f} s", file=sys.stderr)
        if bleu >= BLEU:
            break
    return backbone, watch


def operations_in_an_epoch(backbone: RecurrentBackbone, examples: Examples) -> float:
    """Useful floating-point operations: no padding, and a backward pass at twice the forward one."""

    def matrices(module: torch.nn.Module) -> int:
        return sum(weights.numel() for weights in module.parameters() if weights.dim() == 2)

    encoder, decoder, rng = backbone.network.encoder, backbone.network.decoder, np.random.default_rng(0)
    assert backbone.config.batch_size and encoder.to_memory
    batch = examples.targets.padded(rng.choice(len(examples), backbone.config.batch_size))
    scored = SampledSoftmax(batch, len(decoder.bias), rng, CPU).ids
    output = len(decoder.bias if scored is None else scored) * decoder.output_weight.shape[1]
    for_a_source_token = sum(map(matrices, (encoder.rightward, encoder.leftward, encoder.to_memory)))
    for_a_target_token = matrices(decoder.lstm) + matrices(decoder.readout) + output
    return 6.0 * (
        len(examples.sources.values) * for_a_source_token + len(examples.targets.values) * for_a_target_token
    )


def peak_operations_per_second(precision: str) -> float:
    matrix, times = torch.randn(2048, 2048).to(getattr(torch, precision)), []
    for _ in range(8):
        start = time.perf_counter()
        torch.mm(matrix, matrix)
        times.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(times)


def measure(joey_minutes: float) -> dict[str, Any]:
    data = load_dataset(["multi30k-en-fr"])
    config = resolve(LEMSConfig(), data.train, CPU)
    backbone, watch = shortest_training(data, config)
    examples = Examples.of(tokenise(data.train, backbone.codec), backbone.codec)
    tokens, plain = len(examples.targets.values), replace(config, precision="float32")
    ours = {
        "tokens_per_second": tokens * watch.epochs_per_second,
        "tokens_per_second_float32": tokens * epochs_per_second(data, plain),
        "tokens_per_second_float32_full_softmax": tokens
        * epochs_per_second(data, replace(plain, sampled_softmax=False)),
        "seconds_to_bleu": watch.seconds,
        "greedy_sentences_per_second": translate(backbone, data.dev.sources, 1)[1],
        "beam5_sentences_per_second": translate(backbone, data.dev.sources, 5)[1],
        "peak_megabytes": peak_megabytes(os.getpid()),
    }
    assert config.tokens == "words", "Joey is set up for the same tokens"
    with tempfile.TemporaryDirectory() as folder:
        joey = Joey(Path(folder), data, config, torch.get_num_threads())
        theirs: dict[str, Any] = joey.train(BLEU, 60 * joey_minutes)
        theirs["greedy_sentences_per_second"] = joey.sentences_per_second(1)
        theirs["beam5_sentences_per_second"] = joey.sentences_per_second(5)
        theirs["peak_megabytes"] = joey.peak_megabytes
    operations = operations_in_an_epoch(backbone, examples) * watch.epochs_per_second
    rate = theirs["tokens_per_second"]
    return {
        "ratio_to_joeynmt": ours["tokens_per_second"] / rate,
        "ratio_float32": ours["tokens_per_second_float32"] / rate,
        "ratio_float32_full_softmax": ours["tokens_per_second_float32_full_softmax"] / rate,
        "ratio_greedy": ours["greedy_sentences_per_second"] / theirs["greedy_sentences_per_second"],
        "ratio_beam5": ours["beam5_sentences_per_second"] / theirs["beam5_sentences_per_second"],
        "precision": config.precision,
        "threads": torch.get_num_threads(),
        "share_of_matrix_peak": operations / peak_operations_per_second(str(config.precision)),
        "target_bleu": BLEU,
        "lems": ours,
        "joeynmt": theirs,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    parser.add_argument("--joey-minutes", type=float, default=15, help="when to give up on Joey's BLEU")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.joey_minutes), indent=None if arguments.json else 2))


if __name__ == "__main__":
    main()
