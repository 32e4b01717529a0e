import json

import numpy as np
import pytest

from bitext import InputError
from fitting.monitor import SILENT
from lems_core.sentence_encoder import LABSE, EncoderVersion, SentenceEncoder
from tests.tiny_models import tiny_model
from tests.word_for_word import STEMS, said, save_bert

library = pytest.importorskip("sentence_transformers")
TEXTS = [said(STEMS[:3], "ka"), "", said(STEMS[5:30], "zu")]


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr("fitting.devices.native_precision", lambda device: "float32")


def opened(folder):
    return SentenceEncoder(EncoderVersion.find(str(folder)), SILENT)


def test_a_plain_model_gives_its_mean_state(tmp_path):
    tokeniser, model = save_bert(tmp_path)
    for text, vector in zip(TEXTS, opened(tmp_path).vectors(TEXTS, SILENT), strict=True):
        mean = model(**tokeniser(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach().numpy()
        assert vector == pytest.approx(mean / np.linalg.norm(mean), abs=1e-4)


def test_a_models_own_pooling_and_prompt_apply_and_are_part_of_its_version(tmp_path):
    save_bert(tmp_path / "plain")
    prompt = {"prompts": {"query": f"{STEMS[99]}ka "}, "default_prompt_name": "query"}
    library.SentenceTransformer(str(tmp_path / "plain"), **prompt).save(str(folder := tmp_path / "own"))
    before, pooling = EncoderVersion.find(str(folder)), folder / "1_Pooling" / "config.json"
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | {"pooling_mode": "max"}))
    with pytest.raises(InputError, match="has changed"):
        SentenceEncoder(before, SILENT)
    expected = library.SentenceTransformer(str(folder)).encode(TEXTS, normalize_embeddings=True)
    found = opened(folder).encode(TEXTS)
    assert np.stack([each.vector for each in found]) == pytest.approx(expected, abs=1e-4)
    assert found[0].places.tolist() == [[0, 6], [7, 13], [14, 20]]


def test_a_long_text_is_read_to_its_end(tmp_path):
    save_bert(tmp_path, positions=30)
    text = said(STEMS[:50], "ka") + ". " + said(STEMS[50:200], "ka") + "!" * 100
    [found] = opened(tmp_path).encode([text])
    assert "".join(text[start:end] for start, end in found.places) == text.replace(" ", "")
    assert found.tokens.shape == (301, 128)


@pytest.mark.parametrize("family", ["t5", "marian", "nllb"])
def test_a_translation_model_gives_its_encoders_mean_state(tmp_path, family):
    from transformers import AutoModel, AutoTokenizer

    folder = tiny_model(family, tmp_path / "model")["model"]
    batch = AutoTokenizer.from_pretrained(folder)("red ball", return_tensors="pt")
    mean = (
        AutoModel.from_pretrained(folder).get_encoder()(**batch).last_hidden_state[0].mean(0).detach().numpy()
    )
    found = opened(folder).vectors(["red ball", "a far longer text"], SILENT)
    assert found[0] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-4)


def test_labse_is_pinned():
    assert EncoderVersion.find("labse") == EncoderVersion.find(LABSE)
    assert len(EncoderVersion.find(LABSE).revision) == 40


def test_what_is_no_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no model's folder"):
        opened(tmp_path)
    save_bert(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be opened"):
        opened(tmp_path)
