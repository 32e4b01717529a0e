"""The worked example runs, on a small sample of its data."""

import json
from pathlib import Path

import pytest

from bitext import Corpus, Dataset
from bitext.datasets import load_dataset

pytestmark = [pytest.mark.hub, pytest.mark.public_data]
NOTEBOOK = Path(__file__).parent.parent / "examples" / "medical.ipynb"


def short_pairs(pairs, count):
    """Half have up to 8 words, which is the notebook's group where no slice stands out."""
    chosen = [
        [pair for pair in pairs if len(pair[0].split()) in lengths][: count // 2]
        for lengths in (range(3, 7), range(11, 13))
    ]
    return Corpus.of(chosen[0] + chosen[1])


def test_the_notebook_goes_from_a_frozen_model_to_an_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole = load_dataset(["medical-en-fr"])
    splits = {"train": 64, "dev": 16, "test": 20}
    sample = Dataset(
        name="sample", **{name: short_pairs(whole.splits[name], size) for name, size in splits.items()}
    )
    names = {"sample": sample}
    for cell in json.loads(NOTEBOOK.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            code = "".join(cell["source"]).replace('"medical-en-fr"', "sample")
            exec(code.replace("(run, group,", "(run, group, epochs=1,"), names)
    fixed, sources = names["fixed"], sample.test.sources[::5]
    assert "Equal training without a group" in fixed.verdict
    assert names["lems"].open("medical-model/").predict(sources) == fixed.predict(sources)
