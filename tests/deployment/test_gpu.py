"""Every kind of model trains, resumes and predicts on a device, and agrees with the CPU: `make test-gpu`."""

import json
import random
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

from bitext import Corpus
from bitext.datasets import load_dataset
from fitting import Monitor
from fitting.devices import native_precision
from lems_core import LEMS, LEMSConfig
from lems_core.config import ALL_VARIANTS
from tests.tiny import PAIRS, tiny_dataset
from tests.tiny_models import BRIEF, FAMILIES, tiny_model
from traam_core import TRAAM, BracketingITG, TRAAMConfig

pytestmark = pytest.mark.cuda
DATA = tiny_dataset()
SMALL = {
    "hidden": 32,
    "embedding": 16,
    "epochs": 40,
    "filter_epochs": 3,
    "learning_rate": 0.02,
    "dropout": 0.1,
}
KINDS = [
    *({"variant": variant} for variant in ALL_VARIANTS),
    {"precision": "bfloat16"},
    {"architecture": "paper", "copy": False, "batch_size": 16},
    {"tokens": "subwords"},
    {"router": "learnt"},
    {"tuning": "actor-critic", "tuning_trials": 10},
    {"filter_start": "scratch", "filter_epochs": 80, "filter_learning_rate": 0.02},
]


def resumed(fit, folder):
    """What `fit(monitor)` gives after it was stopped at the end of its third epoch."""

    def stop(progress):
        if progress.epoch == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(Monitor(report=stop, checkpoints=folder, checkpoint_seconds=0))
    seen = []
    model = fit(Monitor(report=seen.append, checkpoints=folder))
    assert next(progress.epoch for progress in seen if progress.epoch) == 3
    return model


def assert_same_on_the_cpu(model, sentences, folder):
    model.save(folder)
    on_cpu = LEMS.load(folder, "cpu")
    np.testing.assert_allclose(on_cpu.transform(sentences), model.transform(sentences), atol=2e-2)
    # A near tie may fall either way.
    assert np.mean(np.equal(on_cpu.predict(sentences), model.predict(sentences))) >= 0.95
    assert model.explain(sentences[0]).output == model.predict(sentences[:1])[0]


@pytest.mark.parametrize("settings", KINDS, ids=lambda kind: "{}={}".format(*next(iter(kind.items()))))
def test_a_model_resumes_learns_and_predicts_as_on_the_cpu(device, settings, tmp_path):
    config = LEMSConfig(**SMALL | settings)
    model = resumed(lambda monitor: LEMS(config, device).fit(DATA.train, DATA.dev, monitor=monitor), tmp_path)
    assert next(model.fitted.filters[0].parameters()).device.type == torch.device(device).type
    assert model.evaluate(DATA.train)["exact"] >= 60
    assert_same_on_the_cpu(model, DATA.train.sources, tmp_path / "saved")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_of_pretrained_model_resumes_learns_and_predicts(device, family, precision, tmp_path):
    config = LEMSConfig(**tiny_model(family, tmp_path / family) | BRIEF | {"precision": precision}, beam=2)
    model = resumed(lambda monitor: LEMS(config, device).fit(DATA.train, DATA.dev, monitor=monitor), tmp_path)
    backbone = model.fitted.backbone
    assert next(backbone.q0.parameters()).device.type == torch.device(device).type
    untrained, trained = backbone.losses([backbone.new_filter(), backbone.q0], DATA.dev).mean(axis=0)
    assert trained < untrained
    assert_same_on_the_cpu(model, DATA.test.sources, tmp_path / "saved")


@pytest.mark.parametrize("family", ["t5", "chat"])
def test_a_memory_and_a_correction_give_the_cpus_outputs(device, family, tmp_path):
    config = LEMSConfig.preset("memory", **tiny_model(family, tmp_path / family), beam=2, precision="float32")
    fitted = LEMS(config, device).fit(PAIRS, DATA.dev).fitted
    assert fitted.memories[0].datastore.keys.device.type == torch.device(device).type
    model = LEMS.of(fitted.corrected("red ball", "CONE"))
    assert model.predict(["red ball"]) == ["CONE"] and model.explain(PAIRS.sources[0]).draws
    assert_same_on_the_cpu(model, DATA.test.sources, tmp_path / "saved")


@pytest.mark.parametrize("family", ["t5", "chat"])
def test_int8_stays_near_float32(device, family, tmp_path):
    settings = tiny_model(family, tmp_path) | BRIEF
    exact, rounded = (
        LEMS(LEMSConfig(**settings, weights=weights, beam=2), device).fit(DATA.train)
        for weights in ("float32", "int8")
    )
    losses = [
        model.fitted.backbone.losses(model.fitted.filters, DATA.dev).mean() for model in (exact, rounded)
    ]
    assert losses[1] == pytest.approx(losses[0], rel=0.1) and all(rounded.predict(DATA.test.sources[:3]))


@pytest.mark.hub
@pytest.mark.parametrize("name", ["google-t5/t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_real_model_learns_and_predicts_as_on_the_cpu(device, name, tmp_path):
    config = LEMSConfig(model=name, prompt="Reverse:", epochs=10, batch_size=8, beam=2)
    model = LEMS(config, device).fit(DATA.train, DATA.dev)
    backbone = model.fitted.backbone
    untrained, trained = backbone.losses([backbone.new_filter(), backbone.q0], DATA.dev).mean(axis=0)
    assert trained < untrained / 2
    assert_same_on_the_cpu(model, DATA.test.sources, tmp_path)


def test_a_parser_with_facts_gives_the_cpus_answers(device, tmp_path):
    data = load_dataset(["demo-geography"], limit=200)
    model = LEMS(LEMSConfig(**SMALL | {"epochs": 8}), device).fit(data.train, facts=data.facts)
    assert model.evaluate(data.train)["denotation"] > 10
    assert_same_on_the_cpu(model, data.train.sources[:60], tmp_path)


def test_training_in_bfloat16_computes_nothing_in_float16(device):
    kinds = set()

    def note(module, given, made):
        if isinstance(module, torch.nn.LSTM | torch.nn.Linear):
            kinds.add((made[0] if isinstance(made, tuple) else made).dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        LEMS(LEMSConfig(**SMALL | {"epochs": 1}, precision="bfloat16"), device).fit(DATA.train)
    assert torch.bfloat16 in kinds and torch.float16 not in kinds


def test_traam_resumes_and_gives_the_cpus_vectors(device, tmp_path):
    trees, config = BracketingITG().fit(PAIRS).parse(PAIRS), TRAAMConfig(steps=150)
    model = resumed(lambda monitor: TRAAM(config, device).fit(trees, monitor), tmp_path)
    model.save(tmp_path / "saved")
    assert model.transform(trees) == pytest.approx(
        TRAAM.load(tmp_path / "saved", "cpu").transform(trees), abs=1e-3
    )


def test_a_detached_study_ends_with_a_verdict(device, tmp_path):
    def lems(*arguments):
        command = [sys.executable, "-m", "lems_app.cli", *arguments, "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    (tmp_path / "a.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS))
    settings = [f"--set={name}={value}" for name, value in (SMALL | {"epochs": 5}).items()]
    study = ["study", tmp_path / "a.tsv", "--filters=1,2", "--seeds=1", f"--device={device}", *settings]
    status = lems("jobs", "follow", lems(*study, "--detach")["job"])
    assert (status["state"], status["device"]) == ("done", device)
    assert lems(*study)["verdict"]


def test_the_default_sizes_reach_the_cpus_loss_and_print_their_speeds(device, capsys):
    rng, words = random.Random(0), [f"w{number}" for number in range(4_000)]
    odds = [1 / rank for rank in range(1, len(words) + 1)]
    sources = [" ".join(rng.choices(words, odds, k=rng.randint(5, 25))) for _ in range(2_000)]
    pairs, losses = Corpus(sources, [source.upper() for source in sources]), []
    tokens = sum(len(target.split()) + 1 for target in pairs.targets)
    sizes = {"hidden": 256, "embedding": 192, "batch_size": 64, "sampled_softmax": False, "copy": False}
    native = native_precision(torch.device(device))
    for place, precision in dict.fromkeys([("cpu", "float32"), (device, "float32"), (device, native)]):
        config = LEMSConfig(**sizes, tokens="words", epochs=2, variant="enc-dec", precision=precision)
        epochs = []
        monitor = Monitor(
            report=lambda at, ends=epochs: at.epoch and ends.append((time.monotonic(), at.loss))
        )
        model = LEMS(config, place).fit(pairs, monitor=monitor)
        losses.append(epochs[1][1])
        started = time.monotonic()
        model.predict(sources[:200])
        training, decoding = tokens / (epochs[1][0] - epochs[0][0]), 200 / (time.monotonic() - started)
        with capsys.disabled():
            print(f"\n{place}, {precision}: {training:,.0f} target tokens/s, {decoding:,.0f} outputs/s")
    assert losses == pytest.approx([losses[0]] * len(losses), rel=0.1)
