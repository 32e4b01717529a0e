"""The ways in which published models differ, each on a tiny model built from a config."""

import json
import re
import shutil

import pytest
import torch
import transformers

from bitext import Corpus, InputError
from lems_core import LEMS, LEMSConfig
from lems_core.pretrained import backbone as backbones
from tests.tiny import tiny_dataset
from tests.tiny_models import BRIEF, CHAT, tiny_model

PAIRS = tiny_dataset().dev
SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
GEMMA = SIZES | {
    "num_key_value_heads": 2,
    "head_dim": 16,
    "vocab_size": 266,
    "pad_token_id": 0,
    "eos_token_id": 2,
}


def frozen(pairs=PAIRS, **settings):
    return LEMS(LEMSConfig.preset("frozen", **settings, beam=1, filters=1), "cpu").fit(pairs)


def read(model, source):
    codec = model.fitted.backbone.codec
    return codec.tokeniser.decode(codec.sources([source])[0].ids)


def saved(config, folder, auto=transformers.AutoModelForCausalLM):
    """A model of another kind, beside the tiny chat model's tokeniser."""
    settings = tiny_model("chat", folder)
    (folder / "generation_config.json").unlink()
    torch.manual_seed(0)
    auto.from_config(config).save_pretrained(folder)
    return settings


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    return tiny_model("marian", tmp_path_factory.mktemp("marian"))


def test_a_model_with_several_targets_needs_a_tag_that_it_knows(marian):
    bare = {"model": marian["model"]}
    for wrong in ({}, {"target_language": "fr"}, {"prompt": ">>fr<<"}):
        with pytest.raises(InputError, match=r"target_language to be one of its 2 codes, such as fra"):
            frozen(**bare, **wrong)
    tagged = Corpus.of((f">>spa<< {source}", target) for source, target in PAIRS)
    ways = [
        read(frozen(**bare, target_language="spa"), "red"),
        read(frozen(**bare, prompt=">>spa<<"), "red"),
        read(frozen(tagged, **bare), ">>spa<< red"),
    ]
    assert len(set(ways)) == 1 and ways[0].startswith(">>spa<<")


def test_madlads_tags(t5, tmp_path):
    shutil.copytree(t5["model"], folder := tmp_path / "madlad")
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder)
    tokeniser.add_tokens(["<2fr>", "<2de>"])
    tokeniser.save_pretrained(folder)
    transformers.AutoModelForSeq2SeqLM.from_config(
        transformers.AutoConfig.from_pretrained(folder, vocab_size=len(tokeniser))
    ).save_pretrained(folder)
    with pytest.raises(InputError, match="such as de, fr"):
        frozen(model=str(folder))
    assert read(frozen(model=str(folder), target_language="fr"), "red").startswith("<2fr>")


def test_marians_prefix_is_spelt_by_the_targets_model(marian):
    assert frozen(**marian).explain("red", prefix="ÉTÉ").output.startswith("ÉTÉ")


def test_a_templates_date_is_pinned_also_in_an_export(tmp_path, monkeypatch):
    settings = tiny_model("chat", tmp_path / "model")
    (tmp_path / "model/chat_template.jinja").write_text("{{ strftime_now('%d %b %Y') }}" + CHAT)
    model = LEMS(LEMSConfig(**settings, **BRIEF | {"epochs": 1}, variant="enc-dec", beam=1), "cpu").fit(PAIRS)
    assert read(model, "red").startswith("26 Jul 2024")
    model.export_filter(0, tmp_path / "adapter")
    monkeypatch.chdir(tmp_path / "adapter")
    code = re.search(r"```python(.*)```", (tmp_path / "adapter/README.md").read_text(), re.DOTALL)[1]
    exec(
        code.partition("    ids = ")[0] + "    return tokenizer.decode(inputs['input_ids'][0])", defined := {}
    )
    assert defined["predict"]("red") == read(model, "red")


def test_a_template_can_be_left_out_and_then_an_output_ends_with_its_line(tmp_path):
    settings = tiny_model("chat", tmp_path) | {"chat_template": False}
    lines = Corpus(["red ball"], ["\nBALL RED\nAND MORE"])
    model = LEMS(LEMSConfig.preset("memory", **settings, filters=1), "cpu").fit(lines, lines)
    assert read(model, "red") == "Say: red\n"
    for beam in (1, 3):
        assert model.predict(lines.sources, beam=beam) == ["BALL RED"]
    [best] = model.explain(lines.sources[0]).best
    assert best.finished and model.fitted.backbone.codec.tokeniser.decode(best.ids).endswith("\n")


def test_a_model_that_transformers_knows_loads_without_the_code_that_it_names(tmp_path):
    tokens = {"vocab_size": 266, "pad_token_id": 0, "eos_token_id": 2}
    settings = saved(transformers.Phi3Config(**SIZES, **tokens), tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    record = json.loads((tmp_path / "config.json").read_text())
    own = {"auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(record | own))
    assert frozen(**settings).predict(["red"]) and not (tmp_path / "ran").exists()


def test_byt5_has_no_vocabulary_file(tmp_path):
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "vocab_size": 384}
    config = transformers.T5Config(**sizes, decoder_start_token_id=0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(tmp_path)
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    assert frozen(model=str(tmp_path)).explain("red", prefix="řeč").output.startswith("řeč")


def test_t5gemma_writes_what_generate_does(tmp_path):
    config = transformers.T5GemmaConfig(
        encoder=GEMMA, decoder=GEMMA, vocab_size=266, pad_token_id=0, eos_token_id=2, bos_token_id=1
    )
    model = frozen(**saved(config, tmp_path, transformers.AutoModelForSeq2SeqLM))
    found, codec = model.explain("red ball").best[0], model.fitted.backbone.codec
    plain = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    wanted = plain.generate(torch.tensor([codec.sources(["red ball"])[0].ids]), max_new_tokens=len(found.ids))
    assert found.ids == wanted[0, 1:].tolist()
    assert len(model.predict(["red", "blue ball cube"], beam=2)) == 2


def test_gemma_3_states_its_length_in_its_text_config(tmp_path):
    vision = SIZES | {"image_size": 8, "patch_size": 4}
    config = transformers.Gemma3Config(
        text_config=GEMMA | {"max_position_embeddings": 2_048}, vision_config=vision, mm_tokens_per_image=4
    )
    model = frozen(**saved(config, tmp_path))
    assert model.fitted.backbone.codec.length == 2_048 and model.predict(["red"])


@pytest.mark.parametrize("family", ["t5", "marian", "bart", "chat"])
def test_a_literal_end_token_does_not_end_a_target(family, tmp_path):
    codec = frozen(**tiny_model(family, tmp_path)).fitted.backbone.codec
    [ids] = codec.targets([target := f"RED {codec.tokeniser.eos_token} CUBE"])
    assert not set(ids[:-1]) & set(codec.ends)
    assert codec.text(ids) == target if family in ("bart", "chat") else codec.unknowns(ids)


def test_a_batch_is_halved_when_memory_runs_out(t5, monkeypatch):
    model, search, sizes = frozen(**t5), backbones.beam_search, []
    wanted = model.predict(PAIRS.sources)

    def limited(network, codec, sources, *others):
        sizes.append(len(sources))
        if len(sources) > 6:
            raise torch.OutOfMemoryError
        return search(network, codec, sources, *others)

    monkeypatch.setattr(backbones, "beam_search", limited)
    assert model.predict(PAIRS.sources) == wanted and sizes[:3] == [20, 10, 5]


def test_a_gpus_batch_follows_its_free_memory(t5, monkeypatch):
    network = frozen(**t5).fitted.backbone.network
    monkeypatch.setattr(network, "device", torch.device("cuda"))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda device: 0)

    def room(free):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free, 10**11))
        return network.decoding_room()

    assert room(10**6) == pytest.approx(room(10**7) / 10, abs=1) and room(10**11) == 40_000
