"""The fourth stage: the datastore of the training pairs, and the weight that dev gives it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from bitext import Corpus
from bitext.splits import sample_rows
from fitting import Monitor, Progress
from lems_core.backbone import Backbone, Filter
from lems_core.config import LEAST_DEV, LEMSConfig
from lems_core.memory.datastore import Datastore, Entries
from lems_core.memory.mixing import Memory
from lems_core.training import is_gain

_PAIRS_AT_A_TIME = 512
_DEV_SAMPLE = 300
_WEIGHTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_USUAL_WEIGHT = 0.5  # without dev pairs


def fit_memory(
    backbone: Backbone,
    keyed_by: Filter,
    pairs: Corpus,
    judges: Iterable[tuple[Filter, Corpus]],
    config: LEMSConfig,
    monitor: Monitor,
) -> Memory | None:
    """None where dev is left to decide and shows no gain.

    The keys are the states of `keyed_by`. `judges` are the filters that will use it, each with its dev pairs.
    """
    datastore = Datastore.of(_parts(backbone, keyed_by, pairs, config.memory_tokens, monitor))
    monitor.report(Progress(task="Weighing the memory", done=0, total=1))
    judges = list(judges)
    total = sum(len(dev) for _, dev in judges)
    judged = [
        _judged(
            backbone,
            filter,
            dev.take(sample_rows(len(dev), -(-_DEV_SAMPLE * len(dev) // total)).tolist()),
            datastore,
        )
        for filter, dev in judges
        if len(dev)
    ]
    if not judged:
        return Memory(datastore, _USUAL_WEIGHT) if config.memory else None
    losses, right = (np.vstack(parts) for parts in zip(*judged, strict=True))
    best = int(losses[:, 1:].sum(axis=0).argmin())
    # A little memory nearly always lowers the loss, so it must also get more tokens right.
    helps = len(right) >= LEAST_DEV and is_gain(right[:, 1 + best] - right[:, 0])
    return Memory(datastore, _WEIGHTS[best]) if helps or config.memory else None


def entries_of(backbone: Backbone, filter: Filter, pairs: Corpus) -> Entries:
    batches = (batch for batch, _ in backbone.decoder_states(filter, pairs))
    return Entries(*map(torch.cat, zip(*batches, strict=True)))


def _parts(
    backbone: Backbone, filter: Filter, pairs: Corpus, room: int, monitor: Monitor
) -> Iterator[Entries]:
    """In a random order, so that the first part, and all that there is room for, are fair samples."""
    order = torch.from_numpy(np.random.default_rng(0).permutation(len(pairs)))
    held = 0
    for number, rows in enumerate(order.split(_PAIRS_AT_A_TIME)):
        done = max(number * _PAIRS_AT_A_TIME, len(pairs) * held // room)
        monitor.report(Progress(task="Filling the memory", done=done, total=len(pairs)))
        states, tokens, own = entries_of(backbone, filter, pairs.take(rows.tolist()))
        kept = own.argsort(stable=True)[: room - held]
        yield Entries(states[kept], tokens[kept], rows.to(own.device)[own[kept]])
        if (held := held + len(kept)) == room:
            return


def _judged(backbone: Backbone, filter: Filter, dev: Corpus, datastore: Datastore) -> tuple[Tensor, Tensor]:
    """Each pair's loss and its count of right tokens, as (pairs, no memory and then each weight)."""
    losses, right = torch.zeros(2, len(dev), 1 + len(_WEIGHTS))
    for (states, tokens, rows), scores in backbone.decoder_states(filter, dev, scored=True):
        assert scores is not None
        votes = Memory(datastore, 1.0).votes(states)
        # Only the model's favourite or a token with votes can come first.
        rivals = torch.column_stack([tokens, scores.argmax(1), votes.tokens])
        own = scores.gather(1, rivals).exp()
        for column, weight in enumerate((0, *_WEIGHTS)):
            mixed = votes._replace(shares=weight * votes.shares).mixed(rivals, own).cpu()
            losses[:, column].index_add_(0, rows.cpu(), -mixed[:, 0].clamp(min=1e-30).log())
            right[:, column].index_add_(0, rows.cpu(), (mixed[:, 0] >= mixed.amax(1)).float())
    return losses, right


def save_memories(memories: Sequence[Memory | None], folder: Path) -> None:
    """One for each filter. A datastore that filters share is written once."""
    stores = list({id(memory.datastore): memory.datastore for memory in memories if memory}.values())
    for number, store in enumerate(stores):
        tensors = {name: tensor.cpu().contiguous() for name, tensor in store.tensors().items()}
        (folder / f"memory-{number}.safetensors").write_bytes(save(tensors))
    numbers = {id(store): number for number, store in enumerate(stores)}
    record = [
        memory
        and {
            "datastore": numbers[id(memory.datastore)],
            "weight": memory.weight,
            "tokens": len(memory.datastore.keys),
        }
        for memory in memories
    ]
    (folder / "memory.json").write_text(json.dumps(record), encoding="utf-8")


def load_memories(folder: Path, device: torch.device) -> list[Memory | None]:
    record = json.loads((folder / "memory.json").read_bytes())
    stores = {
        number: Datastore.from_tensors(**load_file(folder / f"memory-{number:d}.safetensors", str(device)))
        for number in {entry["datastore"] for entry in record if entry}
    }
    return [entry and Memory(stores[entry["datastore"]], entry["weight"]) for entry in record]
