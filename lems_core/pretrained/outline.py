"""All that is known of a model before its weights are fetched: its shape, tokeniser and way of generating."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto as kinds

from bitext import InputError
from lems_core.model_files import VOCABULARIES, ModelFiles

_GENERATING = ("ForConditionalGeneration", "ForCausalLM")


@dataclass(frozen=True, kw_only=True)
class Outline:
    files: ModelFiles
    config: Any
    loader: Any  # transformers' Auto class
    generation: Any
    parameters: int
    encoder_parameters: int  # those that multiply a source token
    decoder_parameters: int  # those that multiply a target token

    def tokeniser(self) -> Any:
        """A new one, since it holds a choice of languages."""
        files, folder = self.files, self.files.folder()
        reads_bytes = files.record("tokenizer_config.json").get("tokenizer_class") == "ByT5Tokenizer"
        if not reads_bytes and not any(map(files.has, VOCABULARIES)):
            raise InputError(f"{files.name} has no tokeniser. Save one beside it with save_pretrained.")
        with reading(files):
            return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


@lru_cache(maxsize=8)
def outline_of(files: ModelFiles) -> Outline:
    """Refuses a model that cannot generate text, or that needs code of its own."""
    record = files.record("config.json")
    if "auto_map" in record and record.get("model_type") not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"{files.name} asks to run its own code, which is never allowed here. "
            "Choose a model that transformers itself supports."
        )
    if record.get("quantization_config"):
        raise InputError(f"{files.name} is quantised. Choose the model that it was made from.")
    if record.get("model_type") not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"transformers {transformers.__version__} knows no model of the kind of {files.name}."
        )
    with reading(files):
        config = transformers.CONFIG_MAPPING[record["model_type"]].from_dict(record)
        loader = _loader(files, config)
        with torch.device("meta"):
            model = loader.from_config(config)
        stated = files.record("generation_config.json")
        generation = transformers.GenerationConfig.from_dict(stated or record)
    decoder = _multiplying(model.get_decoder())
    return Outline(
        files=files,
        config=config,
        loader=loader,
        generation=generation,
        parameters=model.num_parameters(),
        encoder_parameters=_multiplying(model.get_encoder()) if config.is_encoder_decoder else decoder,
        decoder_parameters=decoder + model.get_output_embeddings().weight.numel(),
    )


def dtype_of(weights: str) -> torch.dtype:
    """In which a model is loaded. 8-bit weights are a copy, since adapters train on the model's own."""
    return torch.bfloat16 if weights == "bfloat16" else torch.float32


@contextmanager
def reading(files: ModelFiles) -> Iterator[None]:
    """Keeps transformers quiet, and words its many kinds of complaint about a file as one."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"transformers cannot read {files.name}: {reason}") from error


def _loader(files: ModelFiles, config: Any) -> Any:
    kind, [architecture, *_] = config.model_type, config.architectures or [""]
    if "For" not in architecture or architecture.endswith(_GENERATING):
        if config.is_encoder_decoder and kind in kinds.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
            return transformers.AutoModelForSeq2SeqLM
        encoder = config.is_encoder_decoder or kind in kinds.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        if not encoder and kind in kinds.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
            return transformers.AutoModelForCausalLM
    raise InputError(
        f"{files.name} is a {architecture or kind}, which cannot generate text from text. Choose an "
        "encoder-decoder, such as T5, Marian, BART or NLLB, or a chat model."
    )


def _multiplying(module: torch.nn.Module) -> int:
    parts = (part for part in module.modules() if not isinstance(part, torch.nn.Embedding))
    return sum(weights.numel() for part in parts for weights in part.parameters(recurse=False))
