"""Each family of model, against transformers and peft themselves."""

import re

import numpy as np
import pytest
import torch
import transformers

from lems_core import LEMS, LEMSConfig
from lems_core.backbone import Decoding
from tests.tiny import tiny_dataset
from tests.tiny_models import BRIEF, FAMILIES, tiny_model

DATA = tiny_dataset()
SOURCES = ["red ball", "green cube cone ball red blue", "Blue?", *DATA.test.sources[:2]]


class Plain:
    """The model as its own documentation would use it."""

    def __init__(self, family, settings):
        self.family, folder = family, settings["model"]
        self.causal = family in ("chat", "gpt2")
        auto = transformers.AutoModelForCausalLM if self.causal else transformers.AutoModelForSeq2SeqLM
        self.model, self.start = auto.from_pretrained(folder), {}
        self.tokeniser = transformers.AutoTokenizer.from_pretrained(folder)
        if family != "marian" and (target := settings.get("target_language")):
            self.tokeniser.src_lang, self.tokeniser.tgt_lang = settings["source_language"], target
            name = "decoder_start_token_id" if family == "mbart" else "forced_bos_token_id"
            self.start = {name: self.tokeniser.convert_tokens_to_ids(target)}

    def inputs(self, source):
        if self.family == "chat":
            turns = [{"role": "user", "content": f"Say: {source}"}]
            return self.tokeniser.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
        around = {"marian": ">>fra<< Say: {}", "gpt2": "Say: {}\n"}.get(self.family, "Say: {}")
        return self.tokeniser(around.format(source), return_tensors="pt")

    def generate(self, source, **settings):
        inputs = self.inputs(source)
        found = self.model.generate(
            **inputs, **self.start, **settings, do_sample=False, forced_eos_token_id=None
        )
        written = found[:, inputs["input_ids"].shape[1] :] if self.causal else found
        return [
            " ".join(text.strip().splitlines())
            for text in self.tokeniser.batch_decode(written, skip_special_tokens=True)
        ]


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def settings(family, tmp_path_factory):
    return tiny_model(family, tmp_path_factory.mktemp(family))


@pytest.fixture(scope="module")
def frozen(settings):
    return LEMS(LEMSConfig.preset("frozen", **settings), "cpu").fit(DATA.train)


@pytest.fixture(scope="module")
def trained(settings):
    return LEMS(LEMSConfig(**settings, **BRIEF, beam=1, bag_of_words=0), "cpu").fit(DATA.train)


@pytest.mark.parametrize("beam", [1, 3])
def test_a_frozen_model_writes_what_generate_does(family, settings, frozen, beam):
    # With a penalty, `generate` can prefer a cut-off output to one that ended. `decode` never does.
    penalty = 0.5 if family in ("marian", "bart") else 0.0
    backbone, plain = frozen.fitted.backbone, Plain(family, settings)
    backbone.output_ratio, sources = 0.0, SOURCES[:3]  # random models seldom stop
    found = backbone.decode(
        backbone.q0, sources, Decoding(beam=beam, length_penalty=penalty, no_repeat_ngram=0)
    )
    most = 20 + 5 * (family == "bart") + (family in ("bart", "mbart-50", "nllb"))  # with a forced first token
    search = {"num_beams": beam, "num_return_sequences": beam, "length_penalty": penalty}
    for source, ranked in zip(sources, found, strict=True):
        assert sorted(one.text for one in ranked) == sorted(
            plain.generate(source, max_new_tokens=most, **search)
        )
    assert sum(weights.numel() for one in frozen.fitted.filters for weights in one.parameters()) == 0


def test_losses_are_those_of_transformers(family, settings, frozen):
    plain, pairs = Plain(family, settings), DATA.dev.take(range(4))
    wanted = []
    for source, target in pairs:
        inputs = plain.inputs(source)
        if plain.causal:
            answer = plain.tokeniser(target + "<|end|>", return_tensors="pt").input_ids
            ids = torch.cat([inputs["input_ids"], answer], dim=1)
            logits, labels = plain.model(ids).logits[0, -answer.shape[1] - 1 : -1], answer[0]
        else:
            labels = plain.tokeniser(text_target=target, return_tensors="pt").input_ids
            logits, labels = plain.model(**inputs, labels=labels).logits[0], labels[0]
        each = torch.nn.functional.cross_entropy(logits, labels, reduction="none").tolist()
        # A forced token costs nothing.
        wanted.append(sum(each[:-1] if family == "mbart" else each[family in ("bart", "mbart-50", "nllb") :]))
    np.testing.assert_allclose(
        frozen.fitted.backbone.losses(frozen.fitted.filters[:1], pairs)[:, 0], wanted, rtol=1e-3
    )


def test_an_exported_filter_gives_the_same_outputs_by_its_own_instructions(
    trained, frozen, tmp_path, monkeypatch
):
    trained.export_filter(1, tmp_path / "adapter")
    monkeypatch.chdir(tmp_path / "adapter")
    code = re.search(r"```python(.*)```", (tmp_path / "adapter/README.md").read_text(), re.DOTALL)[1]
    backbone = trained.fitted.backbone
    monkeypatch.setattr(backbone, "output_ratio", 0.0)
    most = 20 + len(backbone.codec.opening[1:])
    exec(re.sub(r"('max_new_tokens': )\d+", rf"\g<1>{most}", code), defined := {})
    outputs = trained.predict(SOURCES, filter=1)
    assert [" ".join(defined["predict"](source).splitlines()) for source in SOURCES] == outputs
    assert outputs != frozen.predict(SOURCES, beam=1)


def test_a_sentence_is_explained_in_its_own_letters(trained):
    typed = "  Red   bäll, 猫"
    found = trained.explain(typed, prefix="CONE")
    assert "".join(found.source_tokens) == typed and len(found.source_tokens) > 3
    assert "".join(found.output_tokens) == found.output and found.output.startswith("CONE")
    np.testing.assert_allclose(found.attention.sum(axis=1), 1, atol=1e-3)
    backbone = trained.fitted.backbone
    greedy = Decoding(beam=1, length_penalty=1, no_repeat_ngram=0)
    [[best]] = backbone.decode(backbone.q0, ["red ball"], greedy, "CONE")
    with backbone.network.using(backbone.q0):
        sources = backbone.codec.sources(["red ball"])
        losses = backbone.network.forced(sources, backbone.codec.opening, [best.ids]).losses
    assert best.log_probability == pytest.approx(-losses.sum().item(), rel=0.05)
