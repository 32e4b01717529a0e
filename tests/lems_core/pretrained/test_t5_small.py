"""The real t5-small, from the command line to a stored run."""

import json

import pytest
import transformers
from typer.testing import CliRunner

from lems_app.cli import app
from lems_app.experiments.runs import Run
from lems_app.store import Store

pytestmark = pytest.mark.hub
NAME, PROMPT = "google-t5/t5-small", "translate English to French: "
THINGS = {
    "house": "la maison",
    "car": "la voiture",
    "table": "la table",
    "door": "la porte",
    "city": "la ville",
}
TRAITS = {"big": "grande", "small": "petite", "red": "rouge", "green": "verte"}
# Model-written, and spelt as a prepared corpus is.
PAIRS = [
    (f"The {thing} is {trait}.", f"{le} est {que} .")
    for thing, le in THINGS.items()
    for trait, que in TRAITS.items()
]


def train(tmp_path, *options):
    for split, pairs in {"train": PAIRS[4:], "dev": PAIRS[:1], "test": PAIRS[1:4]}.items():
        (tmp_path / split).write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    files = [tmp_path / "train", "--dev", tmp_path / "dev", "--test", tmp_path / "test"]
    arguments = ["train", *files, "--model", NAME, "--prompt", PROMPT, "--device=cpu", "--json", *options]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.stderr
    return Run(Store(), Store().find(json.loads(result.stdout)["run"]))


def test_frozen_it_writes_what_generate_does_and_is_scored_in_the_corpuss_spelling(tmp_path):
    run = train(tmp_path, "--preset=frozen", "--set=beam=3")
    typed = ["Two young dogs are playing in the snow, near an old house.", "Hello!"]
    tokeniser = transformers.AutoTokenizer.from_pretrained(NAME)
    inputs = tokeniser([PROMPT + text for text in typed], return_tensors="pt", padding=True)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(NAME)
    found = model.generate(**inputs, num_beams=3, num_return_sequences=3, max_new_tokens=60)
    wanted = tokeniser.batch_decode(found, skip_special_tokens=True)
    assert run.model.predict(typed) == wanted[::3]
    assert [one.text for one in run.model.explain(typed[0]).best] == wanted[:3]
    assert run.model.predict(["The house is red."]) == ["La maison est rouge."]
    assert run.scores["test"]["exact"] > 50


def test_an_adapter_learns_the_corpuss_spelling(tmp_path):
    brief = ["--set=epochs=5", "--set=batch_size=4", "--set=learning_rate=0.003"]
    run = train(tmp_path, "--preset=quick", *brief, "--set=precision=float32")
    assert run.model.predict(["The house is red."]) == ["la maison est rouge ."]
