"""A made-up pair of languages that translate word for word, and encoders that know its dictionary."""

import re
from itertools import product

import numpy as np

from bitext.outputs import SystemOutputs
from lems_analysis.meaning import Encoded

STEMS = ["".join(letters) for letters in product("bdfgklmn", "aeiou", "prst", "aeiou")]
MEANINGS = np.random.default_rng(0).normal(size=(len(STEMS), 64))
INDEX = {stem + ending: at for at, stem in enumerate(STEMS) for ending in ("ka", "zu")}
DETACHED, ADDED, OMITTED = 3, 5, 7  # rows


def said(stems, ending):
    return " ".join(stem + ending for stem in stems)


def made_up_test_set(count=40):
    """The system `faulty` has an unrelated output, one with eight words added, and one with six left out."""
    rng = np.random.default_rng(1)
    rows = [
        rng.choice(STEMS[20:], 60 if row == ADDED else 14, replace=False).tolist() for row in range(count)
    ]
    faulty = dict(enumerate(rows)) | {
        DETACHED: STEMS[:12],
        ADDED: rows[ADDED][:30] + STEMS[12:20] + rows[ADDED][30:],
        OMITTED: rows[OMITTED][:4] + rows[OMITTED][10:],
    }
    systems = {"faulty": faulty.values(), "good": [stems[::-1] for stems in rows]}
    return SystemOutputs(
        name="made-up",
        sources=[said(stems, "ka") for stems in rows],
        systems={name: [said(stems, "zu") for stems in outputs] for name, outputs in systems.items()},
    )


def dictionary_encoder(shared=0.0, knows=("ka", "zu")):
    """A word is two tokens. With `shared`, all vectors lean one way, as some real encoders' do."""

    def unit(vectors):
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)

    def meaning(word):
        own = np.random.default_rng([*word.encode()]).normal(size=64)
        return shared + (MEANINGS[INDEX[word]] + 0.3 * own if word in INDEX and word[-2:] in knows else own)

    def encoded(text):
        words = list(re.finditer(r"\w\w+", text))
        places = [part for w in words for part in ((w.start(), w.start() + 1), (w.start() + 1, w.end()))]
        tokens = unit(np.reshape([meaning(word[0]) for word in words], (-1, 64))).repeat(2, axis=0)
        return Encoded(places=np.reshape(places, (-1, 2)), tokens=tokens, vector=unit(tokens.sum(axis=0)))

    return lambda texts: [*map(encoded, texts)]


def save_bert(folder, positions=32):
    """Its layer adds nothing, so a token's state is its word's meaning."""
    import torch
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *INDEX]
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=positions, **sizes)
    model = transformers.BertModel(config).eval()
    model.embeddings.word_embeddings.weight.data[5:] = torch.tensor(MEANINGS[list(INDEX.values())])
    tokeniser = transformers.BertTokenizer({word: at for at, word in enumerate(words)})
    for part in (tokeniser, model):
        part.save_pretrained(folder)
    return tokeniser, model
