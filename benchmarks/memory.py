"""What a memory adds to t5-small, what it costs, and where to search it.

    python benchmarks/memory.py medical-en-fr --presets memory quick --searches

BLEU is on test, decoded greedily, with spelling made alike. Times are CPU seconds, so set OMP_NUM_THREADS=1.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sacrebleu
import torch
from torch import Tensor

from bitext import Corpus, Dataset
from bitext.datasets import load_dataset
from bitext.splits import sample
from bitext.typography import normalise_typography
from fitting import Monitor, Progress
from lems_analysis.statistics import difference, sentence_values
from lems_analysis.vectors import directions
from lems_app.experiments.study.verdict import quoted
from lems_core import LEMS, LEMSConfig
from lems_core.fitted import Fitted
from lems_core.memory.datastore import NEIGHBOURS, Datastore, Entries, Projection
from lems_core.memory.mixing import Memory
from lems_core.partition import fit_partition

NAME, PROMPT = "google-t5/t5-small", "translate English to French:"


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def bleu_values(outputs: list[str], references: list[str]) -> np.ndarray:
    """Each sentence's part in BLEU, with spelling made alike. Their mean is the score."""
    bleu, rows = sacrebleu.BLEU(effective_order=True), []
    for output, reference in zip(outputs, references, strict=True):
        own = bleu.sentence_score(normalise_typography(output), [normalise_typography(reference)])
        rows.append([own.sys_len, own.ref_len, *own.counts, *own.totals])

    def score(counts: np.ndarray) -> np.ndarray:
        brevity = np.minimum(1 - counts[..., 1] / counts[..., 0], 0)
        return 100 * np.exp(brevity + np.log(counts[..., 2:6] / counts[..., 6:]).mean(-1))

    return sentence_values(np.array(rows), score)


def compare(label: str, models: dict[str, Fitted], test: Corpus) -> dict[str, np.ndarray]:
    """The models take turns on each hundred sentences, so that a busy machine slows them alike."""
    outputs: dict[str, list[str]] = {name: [] for name in models}
    seconds = dict.fromkeys(models, 0.0)
    order = np.argsort([*map(len, test.sources)])
    for rows in np.array_split(order, max(1, len(test) // 100)):
        for name, fitted in models.items():
            found, took = timed(partial(fitted.scored, test, rows))
            outputs[name] += found.texts
            seconds[name] += took
    references = test.take(order.tolist()).targets
    values = {f"{label}, {name}": bleu_values(texts, references) for name, texts in outputs.items()}
    for (name, own), texts, took in zip(values.items(), outputs.values(), seconds.values(), strict=True):
        written = sacrebleu.corpus_bleu(texts, [references], force=True).score
        print(
            f"{name}: BLEU {own.mean():.1f} ({written:.1f} as written), decoded in {took:.1f} s", flush=True
        )
    return values


def tenfold(memory: Memory) -> Memory:
    """For its speed alone: ten copies of each entry, each moved a little."""
    store, size = memory.datastore, memory.datastore.keys.shape[1]
    parts = (
        Entries(store.keys + 3 * torch.randn(store.keys.shape), store.tokens, store.pairs) for _ in range(10)
    )
    larger = Datastore.of(parts, Projection(torch.zeros(size), torch.eye(size)))
    return replace(memory, datastore=replace(larger, projection=store.projection))


class Subset:
    """Stands in for a datastore, and compares a state with every entry of some pairs."""

    def __init__(self, store: Datastore, pairs: np.ndarray) -> None:
        kept = torch.isin(store.pairs, torch.from_numpy(pairs))
        self.keys, self.tokens, self.pairs = store.keys[kept] / 127, store.tokens[kept], store.pairs[kept]
        self.projection = store.projection

    def nearest(self, states: Tensor) -> Any:
        return (self.projection(states) @ self.keys.T).topk(NEIGHBOURS)


def scopes(fitted: Fitted, store: Datastore, dev: Corpus) -> Iterator[tuple[str, Callable[[int], Any]]]:
    """Each way to search, which gives a dev sentence its datastore."""
    train, latent = (fitted.backbone.encode(pairs.sources).after for pairs in (fitted.train, dev))
    yield "the nearest cells", lambda row: store
    everything = Subset(store, np.arange(len(train)))
    yield "everything", lambda row: everything
    for count in (2, 8):
        partition = fit_partition(train, replace(fitted.config, filters=count))
        labels = partition.router.log_probabilities(latent, np.arange(len(dev))).argmax(axis=1)
        clusters = [Subset(store, np.flatnonzero(partition.labels == label)) for label in range(count)]
        yield f"its own cluster of {count}", [clusters[label] for label in labels].__getitem__
    nearest = np.argsort(-directions(latent - train.mean(0)) @ directions(train - train.mean(0)).T)
    for count in (32, 128):
        yield (
            f"its {count} nearest sentences",
            partial(lambda count, row: Subset(store, nearest[row, :count]), count),
        )


def searches(fitted: Fitted, memory: Memory, dev: Corpus) -> None:
    """The share of dev's tokens that are predicted rightly, given the reference's tokens before them."""
    sentences = []
    for (states, tokens, rows), scores in fitted.backbone.decoder_states(fitted.filters[0], dev, scored=True):
        assert scores is not None
        sentences += [
            (row, states[rows == row], tokens[rows == row], scores[rows == row])
            for row in rows.unique().tolist()
        ]
    total = sum(len(tokens) for _, _, tokens, _ in sentences)
    alone = sum(int((scores.argmax(1) == tokens).sum()) for _, _, tokens, scores in sentences)
    print(f"no memory: {alone / total:.1%} of {total:,} tokens")
    for name, store_of in scopes(fitted, memory.datastore, dev):
        right, keys, seconds = 0, 0, 0.0
        for row, states, tokens, scores in sentences:
            store = store_of(row)
            votes, took = timed(partial(replace(memory, datastore=store).votes, states))
            votes.mix_into(mixed := scores.clone())
            right, keys, seconds = (
                right + int((mixed.argmax(1) == tokens).sum()),
                keys + len(store.keys),
                seconds + took,
            )
        print(
            f"{name}: {right / total:.1%}, from {keys // len(sentences):,} entries, "
            f"in {1000 * seconds / total:.2f} ms a token",
            flush=True,
        )


def trained(preset: str, data: Dataset, encoding: float, **settings: Any) -> Fitted:
    model = LEMS(LEMSConfig.preset(preset, model=NAME, prompt=PROMPT, **settings), "cpu")
    started: dict[str, float] = {}

    def note(progress: Progress) -> None:
        started.setdefault(progress.task, time.process_time())

    monitor = Monitor(report=note)
    _, took = timed(partial(model.fit, data.train, data.dev, monitor=monitor))
    memory = next(iter(model.fitted.memories), None)
    held = f"{len(memory.datastore.keys):,} tokens at a weight of {memory.weight}" if memory else "none"
    share = time.process_time() - started.get("Filling the memory", time.process_time())
    print(
        f"{preset}: adapted in {encoding + took:.0f} s, {share:.0f} s of it for the memory: {held}",
        flush=True,
    )
    return model.fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="medical-en-fr")
    parser.add_argument("--presets", nargs="+", default=["memory"])
    parser.add_argument(
        "--searches", action="store_true", help="Also compare searches, and time a larger memory."
    )
    for name, default in {"train": 3_000, "dev": 200, "test": 400}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    data = load_dataset([given.data], limit=given.train)
    data = replace(data, dev=sample(data.dev, given.dev), test=sample(data.test, given.test))
    backbone = (
        LEMS(LEMSConfig.preset("frozen", model=NAME, prompt=PROMPT), "cpu").fit(data.dev).fitted.backbone
    )
    # Every model shares the encoder's states, so each is charged for them.
    _, encoding = timed(partial(backbone.encode, data.train.sources))
    backbone.encode(data.test.sources)
    values: dict[str, np.ndarray] = {}
    for preset in given.presets:
        fitted = trained(preset, data, encoding)
        models = {"no memory": replace(fitted, memories=[])} | (
            {"memory": fitted} if any(fitted.memories) else {}
        )
        values |= compare(preset, models, data.test)
        if given.searches and preset == "memory" and (memory := fitted.memories[0]):
            searches(fitted, memory, sample(data.dev, 120))
            larger = replace(fitted, memories=[tenfold(memory)] * len(fitted.filters))
            compare("speed", models | {"ten times the entries": larger}, sample(data.test, 200))
    names = list(values)
    for number, name in enumerate(names):
        for other in names[:number]:
            gain = difference(values[name], values[other])
            print(f"{name} against {other}: {quoted(gain)}")


if __name__ == "__main__":
    main()
