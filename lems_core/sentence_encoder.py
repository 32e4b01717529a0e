"""A pretrained sentence encoder, for outputs that come with no model: vectors of sentences and of tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from safetensors import SafetensorError

from bitext import InputError
from fitting import Monitor, Progress
from lems_analysis.meaning import Encoded

if TYPE_CHECKING:
    from lems_core.model_files import ModelFiles

LABSE, _LABSE_COMMIT = "sentence-transformers/LaBSE", "836121a0533e5664b21c7aacc5d22951f2b8b25b"
LABSE_BYTES = 1_901_000_000
_LONGEST = 512  # tokens that are read at once, where the model allows as many
_BATCH_TOKENS, _PADDED_TO = 1024, 8  # few shapes, since oneDNN keeps a kernel for each
_TEXTS_AT_ONCE = 256
_DEPTHS = 2 / 3, 5 / 6  # words align best between the middle layer and the last, which serves the pooling
_BREAKS = re.compile(r"[.!?؟।]\s+|[。！？\n]"), re.compile(r"\s+")  # between sentences, or else words


@dataclass(frozen=True)
class EncoderVersion:
    name: str  # on the hub, or a folder's full path
    revision: str  # a commit, or the folder's checksums

    @classmethod
    def find(cls, name: str) -> Self:
        """The version that `name` stands for now. LaBSE's is fixed, so that its measured figures hold."""
        if not find_spec("sentence_transformers"):
            raise InputError(
                "An encoder needs an extra. In a clone of LEMS Explorer, run: pip install '.[pretrained]'"
            )
        if name.lower() in ("labse", LABSE.lower()) and not Path(name).is_dir():
            return cls(LABSE, _LABSE_COMMIT)
        from lems_core.model_files import ModelFiles

        files = ModelFiles.find(name)
        # Pooling and dense layers have folders of their own.
        modules = sorted(Path(files.name).glob("[0-9]_*/config.json")) if files.is_folder else []
        checksums = [ModelFiles.find(str(path.parent)).revision for path in modules]
        return cls(files.name, " ".join([files.revision, *checksums]))

    @property
    def title(self) -> str:
        files = self.files
        return files.title if files.is_folder else f"{files.title}, at commit {self.revision[:7]}"

    @property
    def files(self) -> "ModelFiles":
        from lems_core.model_files import ModelFiles

        return ModelFiles(self.name, self.revision)


class SentenceEncoder:
    def __init__(self, version: EncoderVersion, monitor: Monitor) -> None:
        if version.files.is_folder and EncoderVersion.find(version.name) != version:
            raise InputError(f"The encoder in {version.name} has changed since it was chosen. Ask again.")
        version.files.fetch(monitor)
        monitor.report(Progress(task="Opening the encoder", done=0, total=1))
        try:
            self._open(version.files)
            self.encode(["A test."])
        except (OSError, ValueError, NotImplementedError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"The encoder {version.name} cannot be opened: {cause} "
                f"Give a model for sentence-transformers, such as {LABSE}, or its folder."
            ) from None

    def _open(self, files: "ModelFiles") -> None:
        import torch
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Pooling
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils.logging import disable_progress_bar

        from fitting.devices import native_precision, pick_device

        disable_progress_bar()
        self._device = device = pick_device("auto")
        dtype, config = getattr(torch, native_precision(device)), files.record("config.json")
        version = {"revision": None if files.is_folder else files.revision, "trust_remote_code": False}
        if config.get("is_encoder_decoder") and not config["model_type"].endswith("t5"):
            # sentence-transformers would give NLLB's encoder random weights, and only warn.
            network = AutoModel.from_pretrained(files.name, dtype=dtype, **version).get_encoder().to(device)
            self._tokeniser, self._prompt = AutoTokenizer.from_pretrained(files.name, **version), ""
            self._pooling, longest = (
                [Pooling(config["d_model"], "mean")],
                config.get("max_position_embeddings"),
            )
        else:
            model = SentenceTransformer(
                files.name, device=str(device), model_kwargs={"dtype": dtype}, **version
            )
            first, *self._pooling = model.eval()
            self._tokeniser, self._prompt = (
                model.tokenizer,
                model.prompts.get(model.default_prompt_name) or "",
            )
            network, longest = first.auto_model, model.max_seq_length
        self._network = network.eval()
        self._tokeniser.pad_token = self._tokeniser.pad_token or self._tokeniser.eos_token
        self._room = min(longest or _LONGEST, _LONGEST) - len(self._tokeniser(self._prompt).input_ids)

    def vectors(self, texts: Sequence[str], monitor: Monitor) -> np.ndarray:
        """By the model's own pooling, at unit length."""
        vectors = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            monitor.report(Progress(task="Encoding the sources", done=start, total=len(texts)))
            vectors += [each.vector for each in self.encode(texts[start : start + _TEXTS_AT_ONCE])]
        return np.stack(vectors)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """A text that is too long for the model is read in pieces, so none of it is lost."""
        texts = [text.encode(errors="replace").decode() for text in texts]  # half an emoji is no UTF-8
        pieces = {text: list(self._pieces(text, 0)) for text in texts}
        distinct = {piece: length for parts in pieces.values() for _, piece, length in parts}
        encoded: dict[str, Encoded] = {}
        for batch in _batches(distinct):
            encoded.update(zip(batch, self._encode_batch(batch, distinct[batch[0]]), strict=True))
        return [_joined([(start, encoded[piece]) for start, piece, _ in pieces[text]]) for text in texts]

    def _pieces(self, text: str, start: int) -> Iterator[tuple[int, str, int]]:
        """Each piece's place, its text, and its length in tokens."""
        length = len(self._tokeniser(text, add_special_tokens=False, verbose=False).input_ids)
        if length <= self._room or len(text) == 1:
            yield start, text, length
        else:
            middle = _break_near_middle(text)
            yield from self._pieces(text[:middle], start)
            yield from self._pieces(text[middle:], start + middle)

    def _encode_batch(self, texts: list[str], longest: int) -> Iterator[Encoded]:
        import torch

        batch = self._tokeniser(
            [self._prompt + (text or " ") for text in texts],
            padding=True,
            padding_side="right",
            pad_to_multiple_of=_PADDED_TO if longest + _PADDED_TO < self._room else None,
            return_offsets_mapping=self._tokeniser.is_fast,
            return_tensors="pt",
        )
        mask = batch.attention_mask.to(self._device)
        with torch.inference_mode():
            found = self._network(
                input_ids=batch.input_ids.to(self._device), attention_mask=mask, output_hidden_states=True
            )
            features = {"token_embeddings": found.last_hidden_state, "attention_mask": mask}
            for module in self._pooling:
                features = module(features)
        # (texts, tokens, 2). A tokeniser that cannot tell its tokens' places gives only sentence vectors.
        offsets = np.asarray(batch.get("offset_mapping", np.zeros((*mask.shape, 2), int))) - len(self._prompt)
        layers = found.hidden_states
        chosen = [layers[round(depth * (len(layers) - 1))].float() for depth in _DEPTHS]
        # Side by side, so that the product of two tokens is the mean of the layers' cosines.
        joined = torch.cat([torch.nn.functional.normalize(layer, dim=-1) for layer in chosen], dim=-1)
        states = (joined / len(chosen) ** 0.5).cpu().numpy()  # (texts, tokens, 2 * hidden)
        vectors = features["sentence_embedding"].float().cpu().numpy()  # (texts, dim)
        for places, tokens, vector in zip(offsets.clip(min=0), states, vectors, strict=True):
            in_text = places[:, 1] > places[:, 0]
            yield Encoded(places=places[in_text], tokens=tokens[in_text], vector=vector)


def _break_near_middle(text: str) -> int:
    middle = len(text) // 2
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text) if abs(match.end() - middle) < middle / 2]
        if ends:
            return min(ends, key=lambda end: abs(end - middle))
    return middle


def _batches(lengths: dict[str, int]) -> Iterator[list[str]]:
    """Texts of like length, which need little padding. Each batch's longest comes first."""
    waiting = sorted(lengths, key=lengths.__getitem__, reverse=True)
    while waiting:
        size = max(1, _BATCH_TOKENS // ((lengths[waiting[0]] // _PADDED_TO + 1) * _PADDED_TO))
        batch, waiting = waiting[:size], waiting[size:]
        yield batch


def _joined(pieces: list[tuple[int, Encoded]]) -> Encoded:
    vector = np.sum([max(len(piece.tokens), 1) * piece.vector for _, piece in pieces], axis=0)
    return Encoded(
        places=np.concatenate([start + piece.places for start, piece in pieces]),
        tokens=np.concatenate([piece.tokens for _, piece in pieces]),
        vector=vector / max(float(np.linalg.norm(vector)), 1e-30),
    )
