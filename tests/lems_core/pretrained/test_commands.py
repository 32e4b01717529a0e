"""A pretrained model as a user meets it: trained, stored, downloaded, and refused."""

import json
import shutil
import socket
import sys
import threading
from pathlib import Path
from subprocess import CompletedProcess

import huggingface_hub.constants
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from typer.testing import CliRunner

from bitext import InputError
from fitting import Monitor
from lems_app.cli import app
from lems_app.experiments.runs import Run
from lems_app.experiments.study.request import StudyRequest
from lems_app.jobs import slurm
from lems_app.store import Store
from lems_core import LEMS, LEMSConfig, model_files
from lems_core import config as configs
from lems_core.pretrained import codec, network, outline
from tests.tiny import PAIRS, tiny_dataset
from tests.tiny_hub import COMMIT, serving
from tests.tiny_models import BRIEF, tiny_model

DATA = tiny_dataset()
SET_BRIEF = [f"--set={name}={value}" for name, value in (BRIEF | {"beam": 1}).items()]


def lems(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed)


def refusal(*arguments):
    result = lems(*arguments)
    assert result.exit_code and isinstance(result.exception, SystemExit), result.exception
    assert not [run for run in Store().manifests() if not Store().is_shipped(run.id)]
    return " ".join(result.stderr.split())


def write(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


def forget_models():
    model_files._ASKED_FOR.clear()
    for cached in (network.network_of, outline.outline_of, codec._codec):
        cached.cache_clear()


@pytest.fixture
def pairs(tmp_path):
    return write(tmp_path / "pairs.tsv", PAIRS)


@pytest.fixture
def folder(t5, tmp_path):
    return Path(shutil.copytree(t5["model"], tmp_path / "my model"))


@pytest.fixture
def faults():
    return []


@pytest.fixture
def hub(folder, faults, tmp_path, monkeypatch):
    """The files fetched from it. Nothing is cached at first."""
    with serving(folder, faults) as (address, fetched):
        point_at(address, monkeypatch)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        forget_models()
        yield fetched


def point_at(address, monkeypatch):
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


def test_a_folder_is_trained_on_exported_and_noticed_if_it_changes(pairs, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    training = ["train", pairs, "--model", "my model", "--prompt", "Say {}.", *SET_BRIEF, "--json"]
    first = json.loads(lems(*training).stdout)
    run = Run(Store(), Store().find(first["run"]))
    assert first["name"] == "pairs-my-model-k2" and run.config.model == str(folder.resolve())
    stored = run.store.path(run.manifest.stages["backbone"]) / "backbone.safetensors"
    assert b"embed" not in stored.read_bytes()
    test = run.sentences.query("split == 'test'")
    printed = lems("predict", first["run"], typed="\n".join(test["source"])).stdout
    assert printed.splitlines() == test["output"].tolist()

    assert lems("export", first["run"], "adapter", "--filter", 1).exit_code == 0
    assert json.loads(Path("adapter/adapter_config.json").read_text())["r"] == 8
    assert "already in use" in lems("export", first["run"], "adapter", "--filter", 0).stderr
    assert "Only a pretrained" in lems("export", "demo-geography", "other", "--filter", 0).stderr

    (folder / "trainer_state.json").write_text("{}")
    assert json.loads(lems(*training).stdout) == first
    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-3] ^= 1
    (folder / "model.safetensors").write_bytes(weights)
    assert "has changed since" in lems("predict", first["run"], typed="red").stderr
    assert json.loads(lems(*training).stdout)["run"] != first["run"]


def test_a_study_has_every_variant(pairs, t5):
    options = ["--model", t5["model"], *SET_BRIEF, "--set=epochs=1", "--workers=1", "--json"]
    result = lems("study", pairs, "--filters=1,2", "--seeds=1", *options)
    assert json.loads(result.stdout)["verdict"]
    assert all(variant in result.stdout for variant in configs.VARIANTS)


def test_a_download_is_announced_made_once_and_pinned(hub, pairs, tmp_path, monkeypatch):
    monkeypatch.setattr("lems_core.pretrained.options.FROZEN_SAMPLE", 40)
    result = lems("train", pairs, "--model", "maker/tiny", "--preset", "frozen", "--name", "look")
    assert "This downloads maker/tiny (" in result.stderr and "Kept a sample of 40" in result.stderr
    assert Run(Store(), Store().find("look")).config.model_revision == COMMIT
    assert "no adapter" in lems("export", "look", tmp_path / "adapter", "--filter", 0).stderr
    before = lems("predict", "look", typed="red ball")
    assert "downloads" not in before.stderr and hub.count("model.safetensors") == 1

    with monkeypatch.context() as offline:
        offline.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        forget_models()
        assert lems("predict", "look", typed="red ball").stdout == before.stdout
        assert lems("train", pairs, "--model", "maker/tiny", "--preset", "frozen").exit_code == 0

    shutil.rmtree(tmp_path / "cache")
    forget_models()
    after = lems("predict", "look", typed="red ball")
    assert "This downloads maker/tiny" in after.stderr and after.stdout == before.stdout


def test_settings_that_a_cache_lacks_are_fetched_beside_its_weights(hub):
    for file in ("config.json", "model.safetensors", "tokenizer.json"):
        huggingface_hub.hf_hub_download("maker/tiny", file)
    LEMS(LEMSConfig(model="maker/tiny", frozen=True), "cpu").fit(DATA.dev)
    assert "generation_config.json" in hub and hub.count("model.safetensors") == 1


def test_a_login_node_without_a_gpu_plans_a_study_for_one_and_fetches_the_weights(hub, monkeypatch):
    store, config = Store(), LEMSConfig(model="maker/tiny")
    recipe = slurm.Cluster("cuda", {}).recipe(store, store.put_dataset(DATA), config)
    monkeypatch.setattr(
        slurm, "_call", lambda *command: CompletedProcess(command, command[0] == "sbatch", "", "No.")
    )
    with pytest.raises(InputError, match="Slurm refused"):
        slurm.SlurmStudy(StudyRequest(recipe, (1,), 1, ()), {}).run(store, Monitor())
    assert recipe.device == "cuda" and "model.safetensors" in hub


@pytest.mark.parametrize("fault", ["fails", "is cancelled"])
def test_a_download_that_stops_half_way_leaves_nothing_that_passes_for_the_model(
    hub, faults, monkeypatch, fault
):
    def cancel(progress):
        if progress.task == "Downloading the model" and 0 < progress.done < progress.total:
            raise KeyboardInterrupt

    def fit(monitor):
        return LEMS(LEMSConfig(model="maker/tiny", frozen=True, beam=1), "cpu").fit(DATA.dev, monitor=monitor)

    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    monkeypatch.setattr(huggingface_hub.constants, "DOWNLOAD_CHUNK_SIZE", 10_000)
    if fault == "fails":
        faults.append("model.safetensors")
    with pytest.raises(
        InputError if faults else KeyboardInterrupt, match="no whole copy" if faults else None
    ):
        fit(Monitor() if faults else Monitor(report=cancel))
    assert "model.safetensors" in model_files.ModelFiles("maker/tiny", COMMIT).missing()
    faults.clear()
    assert fit(Monitor()).predict(["red"])


def test_weights_in_a_bin_file_are_read_with_no_request_to_convert_them(hub, folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert LEMS(LEMSConfig(model="maker/tiny", frozen=True, beam=1), "cpu").fit(DATA.dev).predict(["red"])
    assert "pytorch_model.bin" in hub and not [path for path in hub if "/" in path and "/tree/" not in path]
    assert not [thread for thread in threading.enumerate() if "conversion" in thread.name]


@pytest.mark.parametrize("place", ["hub", "folder"])
def test_an_imported_run_opens_without_its_model_and_says_what_it_needs(
    hub, pairs, folder, tmp_path, monkeypatch, place
):
    lems(
        "train",
        pairs,
        "--model",
        "maker/tiny" if place == "hub" else folder,
        "--preset=memory",
        "--name=sent",
    )
    wanted = lems("predict", "sent", typed="red ball").stdout
    lems("export", "sent", tmp_path / "run.lems")
    monkeypatch.setenv("LEMS_HOME", str(tmp_path / "elsewhere"))
    with monkeypatch.context() as offline:
        offline.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        moved = folder.rename(tmp_path / "moved")
        forget_models()
        assert lems("import", tmp_path / "run.lems").exit_code == lems("errors", "sent").exit_code == 0
        said = " ".join(lems("predict", "sent", typed="red ball").stderr.split())
        assert ("no whole copy of maker/tiny" if place == "hub" else "which is not there") in said
    moved.rename(folder)
    assert lems("predict", "sent", typed="red ball").stdout == wanted != ""


def test_a_download_reports_its_progress(hub, t5):
    seen = []
    LEMS(LEMSConfig(model="maker/tiny", frozen=True), "cpu").fit(
        DATA.train, monitor=Monitor(report=seen.append)
    )
    last = [progress for progress in seen if progress.task == "Downloading the model"][-1]
    assert last.done == last.total == Path(t5["model"], "model.safetensors").stat().st_size


@pytest.mark.parametrize(
    "name, message",
    [
        ("maker/typo", "offers no model of that name"),
        ("maker/gated", "is gated"),
        ("./my/own/model", "no folder"),
    ],
)
def test_a_name_that_gives_no_model_is_explained(hub, pairs, name, message):
    assert message in refusal("train", pairs, "--model", name)


def test_no_network_and_no_copy(hub, pairs, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(f"http://127.0.0.1:{deaf.getsockname()[1]}", monkeypatch)
        assert "The hub cannot be reached" in refusal("train", pairs, "--model", "maker/tiny")


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"auto_map": {"AutoConfig": "own.Config"}, "model_type": "own"}, "asks to run its own code"),
        (
            {"model_type": "bert", "architectures": ["BertModel"], "is_encoder_decoder": False},
            "cannot generate",
        ),
        ({"architectures": ["T5ForSequenceClassification"]}, "cannot generate"),
        ({"model_type": "unheard-of"}, "knows no model"),
        ({"d_model": 2**20, "d_ff": 2**20}, "Choose a smaller model"),
        ({"num_decoder_layers": 3}, "its weights lack"),
    ],
)
def test_an_unfit_model_is_refused(pairs, folder, changes, message):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_text()) | changes)
    )
    assert message in refusal("train", pairs, "--model", folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "file, left, message",
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "not a JSON object"),
        ("tokenizer.json", None, "has no tokeniser"),
        ("model.safetensors", None, "has no weights"),
        ("model.safetensors", "cut short", "transformers cannot read"),
    ],
)
def test_a_damaged_folder_is_explained(pairs, folder, file, left, message):
    (folder / file).write_text(left) if left else (folder / file).unlink()
    assert message in refusal("train", pairs, "--model", folder)


def test_a_corpus_that_the_model_cannot_spell_or_hold_is_refused(t5, tmp_path):
    def train(pairs):
        return ["train", write(tmp_path / "own.tsv", pairs), "--model", t5["model"], "--preset=frozen"]

    czech = [(source, f"{target} řeč") for source, target in PAIRS]
    assert "cannot spell 100% of the targets: it lacks ř č" in refusal(*train(czech))
    assert "of the sources' tokens: it lacks 猫" in refusal(*train((f"{a} 猫 猫 猫", b) for a, b in PAIRS))
    long = [(source + " zq" * 300, target) for source, target in PAIRS]
    assert "100% of the pairs are longer than the 512 tokens" in refusal(*train(long))
    result = lems(*train([*PAIRS, long[0], *czech[:3]]), "--name=few", "--set=beam=1")
    assert "1 pair will be cut short" in result.stderr and "cannot write: ř č" in result.stderr
    with pytest.raises(InputError, match="longer than the 512 tokens"):
        Run(Store(), Store().find("few")).model.predict([long[0][0]])


def test_a_damaged_target_is_left_out_of_training(t5, tmp_path):
    damaged = [("red", "řeč"), ("blue", "BLUE ř"), ("green", " zq" * 300), ("cube" + " zq" * 300, "CUBE")]
    config = LEMSConfig(**t5, **BRIEF | {"epochs": 1}, variant="single", bag_of_words=0, filter_pull=0)
    clean, mixed = (LEMS(config, "cpu").fit([*DATA.train, *more]).fitted for more in ([], damaged))
    np.testing.assert_allclose(
        *(one.backbone.losses(one.filters, DATA.dev) for one in (clean, mixed)), rtol=1e-3
    )
    said = " ".join(mixed.backbone.cautions(mixed.config, [mixed.train]))
    assert "2 pairs will be left out" in said and "2 targets will be left out" in said and "ř č" in said


def test_a_model_that_knows_prompts_needs_one(pairs, folder):
    tasks = {
        "task_specific_params": {"french": {"prefix": "to French: "}, "german": {"prefix": "to German: "}}
    }
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | tasks))
    train = ["train", pairs, "--model", folder, "--preset=memory"]
    assert "'to French:', 'to German:'" in refusal(*train)
    assert lems(*train, "--prompt={}").exit_code == 0


def test_settings_that_do_not_apply_are_refused(pairs, t5, tmp_path):
    model = ["train", pairs, "--model", t5["model"]]
    assert "hidden is for the recurrent network" in refusal(*model, "--set=hidden=64")
    assert "tokens is for the recurrent network" in refusal(*model, "--preset=paper")
    assert "prompt is for a pretrained model" in refusal("train", pairs, "--prompt", "Say")
    assert "Choose a model" in refusal("train", pairs, "--preset=frozen")
    assert "has no language codes" in refusal(*model, "--set=target_language=fr")
    nllb = ["train", pairs, "--model", tiny_model("nllb", tmp_path / "nllb")["model"]]
    assert "such as fra_Latn" in refusal(*nllb, "--set=source_language=eng_Latn", "--set=target_language=fr")


def test_without_the_extra(pairs, t5, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("lems_core.pretrained.")]:
        monkeypatch.delitem(sys.modules, name)
    for name in ("backbone", "settings"):
        monkeypatch.delattr(f"lems_core.pretrained.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert "pip install '.[pretrained]'" in refusal("train", pairs, "--model", t5["model"])


def test_a_killed_training_resumes_to_the_same_model(t5, tmp_path):
    def stop(progress):
        if progress.epoch == 3:
            raise KeyboardInterrupt

    def fit(monitor):
        return LEMS(LEMSConfig(**t5, **BRIEF), "cpu").fit(DATA.train, monitor=monitor).fitted

    with pytest.raises(KeyboardInterrupt):
        fit(Monitor(report=stop, checkpoints=tmp_path, checkpoint_seconds=0))
    forget_models()
    seen = []
    resumed, whole = fit(Monitor(report=seen.append, checkpoints=tmp_path)), fit(Monitor())
    assert next(progress.epoch for progress in seen if progress.epoch) == 3
    losses = [one.backbone.losses(one.filters, DATA.dev) for one in (resumed, whole)]
    np.testing.assert_allclose(*losses, rtol=1e-3)


def test_seeds_share_the_weights_and_the_encoders_work_within_a_bound(t5, monkeypatch):
    def fit(seed):
        read = []
        hook = transformers.models.t5.modeling_t5.T5Stack.forward

        def counting(stack, input_ids=None, **others):
            read.append(len(input_ids) * (not stack.is_decoder))
            return hook(stack, input_ids=input_ids, **others)

        with monkeypatch.context() as patch:
            patch.setattr(transformers.models.t5.modeling_t5.T5Stack, "forward", counting)
            fitted = LEMS(LEMSConfig(**t5, **BRIEF, seed=seed), "cpu").fit(DATA.train).fitted
        return fitted, sum(read)

    forget_models()
    (first, once), (second, again) = fit(0), fit(1)
    assert (once, again) == (len(DATA.train), 0) and first.backbone.network is second.backbone.network
    forget_models()
    monkeypatch.setattr(network, "STATE_BYTES", 20_000)
    bounded, often = fit(0)
    assert often > 3 * once and 0 < bounded.backbone.network._kept_bytes <= 20_000
    losses = [one.backbone.losses([one.backbone.q0], DATA.dev) for one in (first, bounded)]
    np.testing.assert_allclose(*losses, rtol=1e-2)


@pytest.mark.parametrize("family", ["t5", "chat"])
def test_a_model_can_be_held_in_bfloat16(family, tmp_path):
    settings = (
        tiny_model(family, tmp_path) | BRIEF | {"epochs": 1, "precision": "bfloat16", "weights": "bfloat16"}
    )
    model = LEMS(LEMSConfig(**settings, beam=2), "cpu").fit(DATA.dev)
    assert model.fitted.backbone.network.model.dtype == torch.bfloat16
    assert {part.dtype for part in model.fitted.filters[0].parameters()} == {torch.float32}
    assert model.explain("red ball", prefix="CONE").output.startswith("CONE")
