"""The frozen encoder's outputs, worked out once for all the filters and all their epochs."""

import numpy as np
import torch

from lems_core.backbone import Backbone
from lems_core.batches import Examples
from lems_core.losses import send
from lems_core.networks import Encoding

_MOST_BYTES = 2**30  # past this, encoding each batch again costs less than the memory is worth


class FrozenEncodings:
    def __init__(self, backbone: Backbone, examples: Examples) -> None:
        self.backbone, self.examples = backbone, examples
        tokens, hidden, device = (
            len(examples.sources.values),
            backbone.decoder.lstm.hidden_size,
            backbone.device,
        )
        self.kept = 4 * tokens * hidden <= _MOST_BYTES
        if not self.kept:
            return
        self.memory = torch.empty(tokens, hidden, device=device)
        self.latent = torch.empty(len(examples), hidden, device=device)
        for rows, encoding, _ in backbone.encodings(examples):
            positions, real = examples.sources.positions(rows)
            self.memory[send(positions[real], device)] = encoding.memory[encoding.real]
            self.latent[send(rows, device)] = encoding.latent

    @torch.no_grad()
    def of(self, rows: np.ndarray) -> Encoding:
        device = self.backbone.device
        if not self.kept:
            return self.backbone.encoder(send(self.examples.sources.padded(rows), device))[0]
        positions, real = self.examples.sources.positions(rows)
        return Encoding(
            self.memory[send(positions, device)], send(real, device), self.latent[send(rows, device)]
        )
