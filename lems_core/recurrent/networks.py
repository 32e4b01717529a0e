"""The encoder R with its transform T, and the decoder that Q0 and every filter are (paper, section 3)."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bitext.vocabulary import END, PAD, UNKNOWN
from fitting.devices import native_precision, send
from lems_core.backbone import Vectors
from lems_core.recurrent.attention import ForwardAttention
from lems_core.recurrent.batches import Examples, like_lengths
from lems_core.recurrent.options import RecurrentConfig

READING_BATCH = 128


class State(NamedTuple):
    """Of the decoder, with a row for each path of each sentence."""

    hidden: Tensor
    cell: Tensor
    attention: Tensor  # (paths, source_length)

    def take(self, rows: Tensor) -> "State":
        return State(*(part[rows] for part in self))


class Encoding(NamedTuple):
    memory: Tensor  # (sentences, source_length, hidden)
    real: Tensor  # (sentences, source_length); False at padding
    latent: Tensor  # (sentences, hidden); T(h)

    def take(self, rows: Tensor) -> "Encoding":
        return Encoding(*(part[rows] for part in self))


class Dropout(nn.Module):
    """On a CPU, torch's dropout draws a number for each unit. A byte for each is several times faster."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(rate * 256)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return values
        if values.device.type != "cpu":
            return functional.dropout(values, self.dropped / 256)
        words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.uint8)[: values.numel()].view(values.shape) >= self.dropped
        return values * kept.to(values.dtype).mul_(256 / (256 - self.dropped))


class LSTM(nn.LSTM):
    """Under autocast it stays in float32, except on a CPU that has bfloat16.

    cuDNN's would run in float16, whose gradients underflow, and other CPUs have no kernel for it.
    """

    def forward(self, inputs: Any, state: Any = None) -> Any:
        kind = inputs.device.type
        if not torch.is_autocast_enabled(kind) or (
            kind == "cpu" and native_precision(inputs.device) == "bfloat16"
        ):
            return super().forward(inputs, state)
        with torch.autocast(kind, enabled=False):
            return super().forward(inputs.float(), state and tuple(part.float() for part in state))


class Transform(nn.Module):
    """T: two linear layers with a ReLU between. The tuned one adds its input back and normalises."""

    def __init__(self, size: int, residual: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size))
        self.norm = nn.LayerNorm(size, elementwise_affine=False) if residual else None

    def forward(self, summary: Tensor) -> Tensor:
        changed = self.layers(summary)
        return self.norm(summary + changed) if self.norm else changed


class Embedding(nn.Embedding):
    """Stored small and scaled up when read, so that the same weights can serve as the output layer."""

    def __init__(self, tokens: int, size: int, scaled: bool) -> None:
        super().__init__(tokens, size)
        self.scale = size**0.5 if scaled else 1.0
        nn.init.normal_(self.weight, std=(0.5 if scaled else 1.0) / self.scale)

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids) * self.scale


class Encoder(nn.Module):
    def __init__(self, tokens: int, config: RecurrentConfig) -> None:
        super().__init__()
        embedding, hidden = config.embedding, config.hidden
        self.tuned = config.architecture == "tuned"
        direction = config.encoder_size
        self.embedding = Embedding(tokens, embedding, scaled=self.tuned)
        # Two plain LSTMs over padded input stay on the fused kernel, which packed sequences leave.
        self.rightward = LSTM(embedding, direction, batch_first=True)
        self.leftward = LSTM(embedding, direction, batch_first=True)
        self.upper_layers: Any = nn.ModuleList(
            nn.ModuleList(LSTM(2 * direction, direction, batch_first=True) for _ in ("rightward", "leftward"))
            for _ in range(config.encoder_layers - 1)
        )
        projected = self.tuned or direction != hidden
        self.to_memory = nn.Linear(2 * direction + embedding, hidden) if projected else None
        self.to_summary = nn.Linear(2 * direction, hidden)
        self.transform = Transform(hidden, residual=self.tuned) if config.has_transform else nn.Identity()
        self.dropout = Dropout(config.dropout)

    def forward(self, ids: Tensor) -> tuple[Encoding, Tensor]:
        """The encoding, and the summary h from before T."""
        real = ids != PAD  # (sentences, length)
        last = real.sum(1, keepdim=True) - 1  # (sentences, 1)
        steps = torch.arange(ids.shape[1], device=ids.device)
        first = torch.arange(ids.shape[0], device=ids.device)[:, None] * ids.shape[1]
        mirrored = (first + torch.where(real, last - steps, steps)).flatten()

        def mirror(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirrored).view(values.shape)

        words = self.dropout(self.embedding(ids))  # (sentences, length, embedding)
        rightward = self.rightward(words)[0]
        leftward = mirror(self.leftward(mirror(words))[0])
        for to_right, to_left in self.upper_layers:
            below = self.dropout(torch.cat([rightward, leftward], dim=-1))
            rightward, leftward = to_right(below)[0], mirror(to_left(mirror(below))[0])
        ends = rightward.flatten(0, 1).index_select(0, (first + last).flatten())
        summary = self.to_summary(torch.cat([ends, leftward[:, 0]], dim=-1))
        if self.to_memory:
            memory = self.to_memory(torch.cat([rightward, leftward, words], dim=-1))
        else:
            memory = rightward + leftward
        return Encoding(memory, real, self.transform(summary)), summary


class Decoder(nn.Module):
    """An LSTM with masked dot attention. Attention is not fed back, so training needs one fused call."""

    def __init__(self, tokens: int, config: RecurrentConfig, scale: float = 1.0) -> None:
        """`scale` makes its layers wider than the encoder's."""
        super().__init__()
        embedding, hidden, memory = (
            round(scale * config.embedding),
            round(scale * config.hidden),
            config.hidden,
        )
        self.tuned = config.architecture == "tuned"
        self.embedding = Embedding(tokens, embedding, scaled=self.tuned)
        self.lstm = LSTM(embedding, hidden, batch_first=True)
        self.from_latent = nn.Identity() if hidden == memory else nn.Linear(memory, hidden)
        self.to_query = nn.Identity() if hidden == memory else nn.Linear(hidden, memory)
        features = embedding if self.tuned else hidden + memory
        self.readout = (
            nn.Sequential(nn.Linear(hidden + memory, features), nn.GELU(), nn.LayerNorm(features))
            if self.tuned
            else nn.Identity()
        )
        # Unscaled, the tuned encoder's attention saturates early and stops learning.
        self.sharpness = memory**-0.25 if self.tuned else 1.0
        self.forward_attention = ForwardAttention(hidden, memory) if config.attention == "forward" else None
        if self.forward_attention:  # Scores multiply from step to step.
            self.sharpness = memory**-0.5
        self.untied = None if self.tuned else nn.Linear(features, tokens, bias=False)
        self.bias = nn.Parameter(torch.zeros(tokens))
        self.to_pointer = nn.Linear(features, memory) if config.copy else None
        self.dropout = Dropout(config.dropout)

    @classmethod
    def sized(cls, tokens: int, config: RecurrentConfig) -> Self:
        """The narrowest with the weights of `config.width` ordinary ones."""

        def weights(hidden: int) -> int:
            with torch.device("meta"):
                return sum(part.numel() for part in cls(tokens, config, hidden / config.hidden).parameters())

        if config.width == 1:
            return cls(tokens, config)
        sizes = range(config.hidden, (config.width + 1) * config.hidden)
        hidden = sizes[bisect_left(sizes, config.width * weights(config.hidden), key=weights)]
        return cls(tokens, config, hidden / config.hidden)

    @property
    def output_weight(self) -> Tensor:
        return (self.untied or self.embedding).weight

    def start(self, encoding: Encoding) -> State:
        cell, attention = (
            self.from_latent(encoding.latent.float()).float(),
            torch.zeros_like(encoding.real).float(),
        )
        attention[:, 0] = 1
        return State(torch.tanh(cell), cell, attention)

    def embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(ids.masked_fill(ids >= len(self.bias), UNKNOWN)))

    def forward(self, previous: Tensor, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """Features and attention at every step of known outputs; `previous` is (sentences, steps)."""
        hidden, cell, attention = self.start(encoding)
        states = self.lstm(self.embed(previous), (hidden[None], cell[None]))[0]
        return self.attend(states[:, None], encoding, attention[:, None])

    def step(self, previous: Tensor, state: State, encoding: Encoding) -> tuple[Tensor, State]:
        """One step for `previous` of shape (sentences, beam)."""
        hidden, cell = torch.lstm_cell(self.embed(previous.flatten()), state[:2], *self.lstm.all_weights[0])
        states, before = (
            hidden.unflatten(0, (*previous.shape, 1)),
            state.attention.unflatten(0, previous.shape),
        )
        features, attention = self.attend(states, encoding, before)
        return features, State(hidden, cell, attention.flatten(0, 1))

    def attend(self, states: Tensor, encoding: Encoding, before: Tensor) -> tuple[Tensor, Tensor]:
        """`states` is (sentences, paths, steps, hidden). In the results, paths and steps share one axis."""
        flat = states.flatten(1, 2)
        scores = (
            self.to_query(flat) @ encoding.memory.mT * self.sharpness
        )  # (sentences, steps, source_length)
        scores = scores.masked_fill(~encoding.real[:, None], -torch.inf)
        if self.forward_attention:
            by_path = scores.unflatten(1, states.shape[1:3])
            attention = self.forward_attention(by_path, states, encoding.memory, before).flatten(1, 2)
        else:
            attention = scores.softmax(-1)
        both = torch.cat([flat, attention @ encoding.memory], dim=-1)
        return self.readout(self.dropout(both)), attention

    def copy_logits(self, features: Tensor, encoding: Encoding, copies: Tensor) -> Tensor | None:
        """Scores for copying each source token, which share one softmax with the vocabulary's."""
        if self.to_pointer is None:
            return None
        scores = self.to_pointer(features) @ encoding.memory.mT  # (sentences, steps, source_length)
        return (scores * encoding.memory.shape[-1] ** -0.5).masked_fill(copies[:, None] <= END, -1e4)

    def log_probabilities(self, features: Tensor, encoding: Encoding, copies: Tensor) -> Tensor:
        """(sentences, steps, vocabulary), and with copying one more column for each source position."""
        logits = functional.linear(features, self.output_weight, self.bias)
        copying = self.copy_logits(features, encoding, copies)
        if copying is None:
            return logits.log_softmax(-1)
        joint = torch.cat([logits, copying], dim=-1).softmax(-1)
        copied = joint[..., len(self.bias) :].clone()
        joint[..., len(self.bias) :] = 0
        return joint.scatter_add_(-1, copies[:, None].expand_as(copied), copied).log_()


class EncoderDecoder(nn.Module):
    """The encoder with Q0."""

    def __init__(self, source_tokens: int, target_tokens: int, config: RecurrentConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder, self.decoder = Encoder(source_tokens, config), Decoder.sized(target_tokens, config)

    @property
    def device(self) -> torch.device:
        return self.decoder.bias.device

    def encodings(self, examples: Examples) -> Iterator[tuple[np.ndarray, Encoding, Tensor]]:
        """For each batch: its rows, their encoding and their summaries from before T."""
        for rows in like_lengths(np.arange(len(examples)), examples.sources.lengths, READING_BATCH):
            with torch.no_grad():
                encoding, summary = self.encoder(send(examples.sources.padded(rows), self.device))
            yield rows, encoding, summary

    def vectors(self, examples: Examples, dtype: type = np.float32) -> Vectors:
        before: np.ndarray = np.empty((len(examples), self.config.hidden), dtype)
        after = np.empty_like(before)
        for rows, encoding, summary in self.encodings(examples):
            before[rows], after[rows] = summary.cpu().numpy(), encoding.latent.cpu().numpy()
        return Vectors(before, after, examples.sources.fingerprints())
