"""A random model of each family, with a tokeniser for the tiny corpus, saved as a checkpoint."""

import io
import json
import string

import sentencepiece
import torch
import transformers
from tokenizers import pre_tokenizers

from tests.tiny import PAIRS

TEXT = [*PAIRS.sources, *PAIRS.targets, string.ascii_letters + ":.?"]
CHAT = (
    "{% for turn in messages %}<|start|>{{ turn.role }}\n{{ turn.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
LAYERS = {"d_model": 32, "max_position_embeddings": 128, "init_std": 0.2} | {
    f"{side}_{size}": value
    for side in ("encoder", "decoder")
    for size, value in {"layers": 2, "attention_heads": 2, "ffn_dim": 32}.items()
}
LANGUAGES = {
    "mbart": {"source_language": "en_XX", "target_language": "fr_XX"},
    "mbart-50": {"source_language": "en_XX", "target_language": "fr_XX"},
    "nllb": {"source_language": "eng_Latn", "target_language": "fra_Latn"},
}
BRIEF = {"epochs": 3, "filter_epochs": 1, "batch_size": 20, "learning_rate": 0.03, "precision": "float32"}
FAMILIES = ["t5", "marian", "bart", *LANGUAGES, "chat", "gpt2"]


def tiny_model(family, folder):
    """Saves it, and returns the settings that choose it."""
    folder.mkdir(parents=True, exist_ok=True)
    tokeniser = _tokeniser(family, folder)
    shared = {name: getattr(tokeniser, name) for name in ("pad_token_id", "bos_token_id", "eos_token_id")}
    config = _config(family, tokeniser, vocab_size=len(tokeniser), **shared)
    auto = (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )
    torch.manual_seed(0)
    model = auto.from_config(config)
    if family in ("marian", "bart"):  # so that some beams end early
        model.final_logits_bias[0, tokeniser.eos_token_id] = 2.0
    model.generation_config.update(
        **{
            "marian": {"bad_words_ids": [[tokeniser.pad_token_id]], "renormalize_logits": True},
            "bart": {
                "forced_bos_token_id": 0,
                "no_repeat_ngram_size": 2,
                "early_stopping": True,
                "num_beams": 4,
                "min_length": 5,
            },
            "chat": {"repetition_penalty": 1.3, "do_sample": True, "eos_token_id": [2, 0]},
        }.get(family, {})
    )
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    tag = {"target_language": "fra"} if family == "marian" else {}
    return {"model": str(folder), "prompt": "Say: ", **LANGUAGES.get(family, tag)}


def _config(family, tokeniser, **shared):
    if family == "t5":
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 2, "num_heads": 2}
        return transformers.T5Config(**sizes, **shared, decoder_start_token_id=0)
    if family == "marian":
        return transformers.MarianConfig(**LAYERS, **shared, decoder_start_token_id=tokeniser.pad_token_id)
    if family == "chat":
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        return transformers.LlamaConfig(**sizes, **shared, max_position_embeddings=160, initializer_range=0.2)
    if family == "gpt2":
        return transformers.GPT2Config(
            n_embd=32, n_layer=2, n_head=2, n_positions=160, initializer_range=0.2, **shared
        )
    kind = {"bart": transformers.BartConfig, "nllb": transformers.M2M100Config}.get(
        family, transformers.MBartConfig
    )
    return kind(**LAYERS, **shared, decoder_start_token_id=tokeniser.eos_token_id)


def _tokeniser(family, folder):
    if family in ("bart", "chat", "gpt2"):
        special = (
            ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
            if family == "bart"
            else ["<|stop|>", "<|start|>", "<|end|>"]
        )
        merges = [("r", "e"), ("re", "d"), ("C", "O"), ("N", "E"), ("Ġ", "B"), ("Ġ", "c"), ("L", "L")]
        vocab = _numbered([*special, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)])
        if family == "bart":
            return transformers.BartTokenizer(vocab=vocab, merges=merges)
        ends = dict.fromkeys(("unk_token", "bos_token", "eos_token"), "<|end|>")
        tokeniser = transformers.GPT2Tokenizer(
            vocab=vocab, merges=merges, extra_special_tokens=special[:2], **ends
        )
        tokeniser.chat_template = CHAT if family == "chat" else None
        return tokeniser
    spm, scored = _sentencepiece(TEXT)
    pieces = [piece for piece, _ in scored]
    if family == "marian":
        # As in OPUS-MT, each side has its own model, and they share a vocabulary.
        target, written = _sentencepiece(
            [text.replace("z", "").replace("q", "") + " ÉTÉ" for text in TEXT], 64
        )
        (folder / "source.spm").write_bytes(spm)
        (folder / "target.spm").write_bytes(target)
        pieces = [*dict.fromkeys([*pieces, *(piece for piece, _ in written)]), ">>fra<<", ">>spa<<"]
        (folder / "vocab.json").write_text(json.dumps(_numbered(["</s>", "<unk>", *pieces, "<pad>"])))
        return transformers.MarianTokenizer(
            *(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
        )
    if family == "t5":
        return transformers.T5Tokenizer(
            vocab=[("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *scored], extra_ids=0
        )
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    if family == "nllb":
        letters = sorted(set("".join(pieces)))
        return transformers.NllbTokenizer(
            vocab=_numbered([*special, *letters]),
            merges=[],
            extra_special_tokens=["eng_Latn", "fra_Latn", "deu_Latn"],
        )
    kind = transformers.MBartTokenizer if family == "mbart" else transformers.MBart50Tokenizer
    return kind(vocab=[*((token, 0.0) for token in special), *scored])


def _sentencepiece(texts, size=70):
    spm = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=spm, vocab_size=size, character_coverage=1, minloglevel=2
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=spm.getvalue())
    return spm.getvalue(), [
        (processor.id_to_piece(id), processor.get_score(id)) for id in range(3, len(processor))
    ]


def _numbered(tokens):
    return {token: number for number, token in enumerate(tokens)}
