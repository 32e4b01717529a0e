"""One frozen copy of a model's weights, into which adapters are swapped."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.modeling_outputs import BaseModelOutput
from transformers.pytorch_utils import Conv1D

from bitext import InputError
from fitting.monitor import SILENT
from lems_core.memory.mixing import Memory
from lems_core.model_files import ModelFiles
from lems_core.pretrained.codec import Source
from lems_core.pretrained.layers import FrozenLinear, TokenLosses
from lems_core.pretrained.outline import dtype_of, outline_of, reading

T = TypeVar("T")
STATE_BYTES = 2**30  # kept of encoder states, the most recently used
_ENCODED_TOKENS = 2_048  # in a batch
_DECODED_TOKENS, _MOST_DECODED_TOKENS = 6_000, 40_000  # in a batch: on a CPU, and on a GPU with room
_COPIED_UP_TO = 1e9  # parameters


class Adapter(nn.Module):
    """Adds `up @ down` to each linear layer of the decoder. At rank 0 it is the model itself."""

    memories: tuple[Memory, ...] = ()

    def __init__(self, shapes: Sequence[tuple[int, int]], rank: int) -> None:
        super().__init__()
        self.rank = rank
        self.down = nn.ParameterList((2 * torch.rand(rank, read) - 1) / math.sqrt(read) for read, _ in shapes)
        self.up = nn.ParameterList(torch.zeros(written, rank) for _, written in shapes)


class Forced(NamedTuple):
    """The model on given targets, with a row for each of their tokens."""

    states: Tensor  # what the output layer reads
    tokens: Tensor
    output: Any  # the model's own

    @property
    def logits(self) -> Tensor:
        return self.output.logits[0].float()

    @property
    def losses(self) -> Tensor:
        return TokenLosses.apply(self.output.logits.squeeze(0), self.tokens)


class FrozenModel:
    def __init__(self, files: ModelFiles, weights: str, device: torch.device) -> None:
        outline, folder, self.device = outline_of(files), files.fetch(SILENT), device
        with reading(files):
            self.model, found = outline.loader.from_pretrained(
                folder, dtype=dtype_of(weights), trust_remote_code=False, output_loading_info=True
            )
        if missing := sorted(found["missing_keys"]):
            raise InputError(f"{files.name} cannot generate text: its weights lack {missing[0]}.")
        self.has_encoder: bool = outline.config.is_encoder_decoder
        decoder = set(self.model.get_decoder().modules()) - {self.model.get_output_embeddings()}
        self.adapted = [
            name
            for name, part in self.model.named_modules()
            if part in decoder and type(part) in (nn.Linear, Conv1D)
        ]
        self.model.requires_grad_(False).to(device).eval()
        self._transposed = any(isinstance(part, Conv1D) for part in self.model.modules())
        for name, part in list(self.model.named_modules()):
            if type(part) in (nn.Linear, Conv1D):
                self.model.set_submodule(
                    name, FrozenLinear(part, outline.parameters < _COPIED_UP_TO, weights == "int8")
                )
        self._layers = [self.model.get_submodule(name) for name in self.adapted]
        self.shapes = [(layer.in_features, layer.out_features) for layer in self._layers]
        self.bare = Adapter(self.shapes, 0).to(device)
        self.width: int = self.model.get_output_embeddings().in_features
        self._lock = threading.RLock()  # the app's visitors share the model
        self._states: OrderedDict[Source, Tensor] = OrderedDict()  # the least recently used first
        self._kept_bytes = 0

    def decoding_room(self) -> int:
        """How many source tokens a batch may hold, over all its beams."""
        if self.device.type != "cuda":
            return _DECODED_TOKENS
        free, _ = torch.cuda.mem_get_info(self.device)
        free += torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        layers = self.model.config.get_text_config(decoder=True).num_hidden_layers
        # Keys and values, for the token and for two that are written; twice, while beams are reordered.
        token_bytes = 2 * 3 * 2 * layers * self.width * self.model.dtype.itemsize
        return max(1, min(free // token_bytes, _MOST_DECODED_TOKENS))

    def lora(self, rank: int, **settings: Any) -> Any:
        """PEFT's description of an adapter."""
        import peft

        return peft.LoraConfig(
            r=rank, lora_alpha=rank, target_modules=self.adapted, fan_in_fan_out=self._transposed, **settings
        )

    @contextmanager
    def using(self, adapter: Any) -> Iterator[None]:
        with self._lock:
            before = [layer.adapter for layer in self._layers]
            for layer, down, up in zip(self._layers, adapter.down, adapter.up, strict=True):
                layer.adapter = (down, up) if adapter.rank else None
            try:
                yield
            finally:
                for layer, earlier in zip(self._layers, before, strict=True):
                    layer.adapter = earlier

    def states(self, sources: Sequence[Source]) -> list[Tensor]:
        """The encoder's, (tokens, width), on the CPU. Of a model without one, only the sentence vector."""
        with self._lock:
            found = {source: self._states[source] for source in sources if source in self._states}
            fresh = [source for source in dict.fromkeys(sources) if source not in found]
            for rows in like_lengths([len(source.ids) for source in fresh], _ENCODED_TOKENS):
                batch = [fresh[row] for row in rows]
                found.update(zip(batch, self._encode(batch), strict=True))
            self._kept_bytes += sum(found[source].nbytes for source in fresh)
            for source, states in found.items():
                self._states[source] = states
                self._states.move_to_end(source)
            while self._kept_bytes > STATE_BYTES:
                self._kept_bytes -= self._states.popitem(last=False)[1].nbytes
        return [found[source] for source in sources]

    def forget_states(self) -> None:
        with self._lock:
            self._states.clear()
            self._kept_bytes = 0

    def vectors(self, sources: Sequence[Source]) -> Tensor:
        """h: the mean state of the sentence's tokens and those after them, (sentences, width)."""
        vectors = torch.empty(len(sources), self.width)
        for rows in like_lengths([len(source.ids) for source in sources], 8 * _ENCODED_TOKENS):
            for row, states in zip(rows, self.states([sources[row] for row in rows]), strict=True):
                vectors[row] = states[sources[row].start :].float().mean(0) if self.has_encoder else states
        return vectors

    def encoded(self, sources: Sequence[Source]) -> dict[str, Any]:
        """What an encoder-decoder's decoder attends to, as the model's arguments."""
        states = nn.utils.rnn.pad_sequence(self.states(sources), batch_first=True).to(self.device)
        _, real = self.padded([source.ids for source in sources])
        return {"encoder_outputs": BaseModelOutput(last_hidden_state=states), "attention_mask": real}

    def run(
        self, choose: Callable[[Tensor], Tensor], logits: bool = True, **inputs: Any
    ) -> tuple[Tensor, Any]:
        """The last states that `choose` picks, (rows, width), and the output with logits for those alone."""
        chosen = []

        def narrowed(_: nn.Module, given: tuple[Tensor]) -> Tensor:
            chosen.append(choose(given[0]))
            return chosen[0][None] if logits else chosen[0][None, :1]

        # The output layer is a third of the work.
        with self.model.get_output_embeddings().register_forward_pre_hook(narrowed):
            output = self.model(**inputs)
        return chosen[0], output

    def forced(
        self, sources: Sequence[Source], opening: list[int], targets: Sequence[list[int]], **wanted: bool
    ) -> Forced:
        starts = [opening if self.has_encoder else source.ids for source in sources]
        ids, real = self.padded(
            [[*start, *target[:-1]] for start, target in zip(starts, targets, strict=True)]
        )
        first = torch.tensor([len(start) - 1 for start in starts], device=self.device)
        scored = real & (torch.arange(ids.shape[1], device=self.device) >= first[:, None])
        # Padding comes last, where causal attention never sees it.
        inputs = (
            self.encoded(sources) | {"decoder_input_ids": ids} if self.has_encoder else {"input_ids": ids}
        )
        # On a CPU, the fused kernel's pass back takes four times as long in bfloat16.
        with sdpa_kernel(SDPBackend.MATH) if torch.is_autocast_enabled("cpu") else nullcontext():
            states, output = self.run(lambda states: states[scored], **inputs, use_cache=False, **wanted)
        tokens = torch.tensor([token for target in targets for token in target], device=self.device)
        return Forced(states, tokens, output)

    def attention(self, source: Source, opening: list[int], target: list[int]) -> tuple[Forced, Tensor]:
        """With the target's mean attention over layers and heads, (target, source tokens)."""
        usual = self.model.config._attn_implementation
        self.model.set_attn_implementation("eager")  # the fused kernels keep no weights
        try:
            forced = self.forced([source], opening, [target], output_attentions=True)
        finally:
            self.model.set_attn_implementation(usual)
        layers = forced.output.cross_attentions if self.has_encoder else forced.output.attentions
        return forced, torch.cat(layers).float().mean((0, 1))[-len(target) :, : len(source.ids)]

    def padded(self, rows: Sequence[Sequence[int]], left: bool = False) -> tuple[Tensor, Tensor]:
        """The ids, and where they are real. A row's own first token pads it, so no penalty changes."""
        longest = max(map(len, rows))
        ids, real = np.empty((len(rows), longest), np.int64), np.zeros((len(rows), longest), bool)
        for number, row in enumerate(rows):
            place = slice(longest - len(row), None) if left else slice(len(row))
            ids[number] = row[0]
            ids[number, place], real[number, place] = row, True
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(real).to(self.device)

    @torch.no_grad()
    def _encode(self, sources: Sequence[Source]) -> list[Tensor]:
        ids, real = self.padded([source.ids for source in sources])
        with torch.autocast(self.device.type, enabled=False):
            if self.has_encoder:
                states = self.model.get_encoder()(input_ids=ids, attention_mask=real)[0].cpu()
                return [own[: len(source.ids)].clone() for own, source in zip(states, sources, strict=True)]
            with self.using(self.bare):
                states = self.model.get_decoder()(input_ids=ids, use_cache=False)[0].float().cpu()
        return [own[one.start : len(one.ids)].mean(0) for own, one in zip(states, sources, strict=True)]


network_of = lru_cache(maxsize=1)(FrozenModel)  # every backbone, seed and filter of a model shares it


def like_lengths(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Rows in batches of about `tokens` with their padding, longest first."""
    rows = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    start = 0
    while start < len(rows):
        count = max(1, tokens // lengths[rows[start]])
        yield rows[start : start + count]
        start += count


def within_memory(
    work: Callable[[list[int]], T], lengths: Sequence[int], tokens: int
) -> Iterator[tuple[list[int], T]]:
    """`work` on batches of like lengths, each with its rows. They halve when a GPU runs out of memory."""
    rows = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    while rows:
        batch = rows[: max(1, tokens // lengths[rows[0]])]
        try:
            result = work(batch)
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
            tokens = len(batch) * lengths[rows[0]] // 2
            continue
        yield batch, result
        rows = rows[len(batch) :]
