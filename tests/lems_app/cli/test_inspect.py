import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from typer.testing import CliRunner

from bitext import InputError
from bitext.outputs import read_outputs
from fitting import Monitor
from lems_analysis.outputs import scorer_for, statistics_of
from lems_analysis.scores import corpus_scores
from lems_app.cli import app
from lems_app.experiments.inspection import Inspection, inspect
from lems_app.jobs import Job
from lems_app.store import Store
from tests.made_up_outputs import COPIED, COUNT, EMPTY, made_up_outputs, written
from tests.tiny import tiny_dataset, tiny_request

QUESTIONS = list(range(0, COUNT, 6))


def lems(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def printed(*arguments):
    result = lems(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def files(tmp_path):
    return written(tmp_path)


@pytest.fixture
def command(files):
    systems = [f"--system={name}={files[name]}" for name in ("faulty", "good")]
    return ["inspect", files["source"], *systems, "--ref", files["first"], "--ref", files["second"]]


def test_scores_are_those_of_sacrebleus_own_command(files, command):
    ours = printed(*command)
    for system in ("faulty", "good"):
        theirs = [sys.executable, "-m", "sacrebleu", files["first"], files["second"], "-i", files[system]]
        found = json.loads(subprocess.check_output([*theirs, "-m", "bleu", "chrf", "-w", "6"]))
        for metric, expected in zip(["bleu", "chrf"], found, strict=True):
            assert ours["systems"][system][metric] == pytest.approx(expected["score"], abs=1e-5)
            assert ours["signatures"][metric] == expected["signature"]


@pytest.mark.public_data
def test_chinese_is_scored_as_sacrebleu_scores_it():
    data = read_outputs("wmt22-en-zh", systems={"DLUT": "DLUT"})
    ours = corpus_scores(statistics_of(data, scorer_for(data))["DLUT"])["bleu"]
    assert ours == pytest.approx(
        sacrebleu.corpus_bleu(data.systems["DLUT"], data.references, tokenize="zh").score
    )


def test_planted_faults_survive_an_export(files, command, tmp_path, monkeypatch):
    printed(*command, "--column", f"document={files['document']}", "--name", "mine")
    lems("export", "mine", tmp_path / "mine.lems")
    monkeypatch.setenv("LEMS_HOME", str(tmp_path / "another home"))
    lems("import", tmp_path / "mine.lems")
    for against in ([], ["--against", "good"]):
        [found] = printed("slices", "mine", "--system", "faulty", *against)["slices"]
        assert (found["rows"], found["query"]) == (QUESTIONS, '"?"')
        assert found["interval"][0] < found["delta"] < found["interval"][1] < 0 < found["p_value"] < 0.05
    assert printed("slices", "mine").items() >= {"system": "good", "slices": []}.items()
    assert f": {found['query']}\n" in lems("slices", "mine", "--system", "faulty", *against).stdout
    assert "None was found" in lems("slices", "mine", "--system", "good").stdout
    kinds = printed("errors", "mine", "--system", "faulty")["kinds"]
    assert (kinds["empty"], kinds["untranslated"], kinds["repeated"]) == ([EMPTY], [COPIED], [])
    assert set(QUESTIONS) >= set(kinds["too_short"]) and len(kinds["too_short"]) > 0.9 * len(QUESTIONS)
    assert re.search(r"Empty +1", lems("errors", "mine", "--system", "faulty").stdout)
    assert "It has faulty" in lems("errors", "mine", "--system", "other").stderr

    lems("report", "mine", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.search("good (gains on faulty|leads faulty by more) where the source has “[?]”", page)
    assert not re.search(r"<b>b</b>|<script|src=|href=|url\(", page)
    assert "not a web page" in lems("report", "mine", files["good"]).stderr


def test_a_detached_job_without_references(files, tmp_path):
    started = printed("inspect", files["source"], "--system", files["faulty"], "--detach")
    run = Job(Store(), started["job"]).wait(lambda status: None).result
    assert printed("errors", run)["kinds"]["untranslated"] == [COPIED]
    told = lems("inspect", files["source"], "--system", files["faulty"], "--report", tmp_path / "r.html")
    for text in (told.stdout, (tmp_path / "r.html").read_text("utf-8")):
        assert "faulty.txt is weaker where" in text


def test_own_vectors(command, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(COUNT, 5)) * 1e6
    np.save(tmp_path / "v.npy", vectors)
    pd.DataFrame({"id": range(COUNT), "embedding": list(vectors)}).to_parquet(tmp_path / "v.parquet")
    [run] = {printed(*command, "--vectors", tmp_path / name)["run"] for name in ("v.npy", "v.parquet")}
    stored = Inspection(Store(), Store().find(run)).evaluation.vectors
    assert stored == pytest.approx(vectors / np.abs(vectors).max(), abs=1e-3)
    refused = {
        "239 vectors": vectors[1:],
        "NaN": vectors * np.nan,
        "shape": vectors[0],
        "cannot be read": [{}],
    }
    for message, bad in refused.items():
        np.save(tmp_path / "v.npy", bad)
        assert message in lems(*command, "--vectors", tmp_path / "v.npy").stderr


def test_the_python_call():
    lines = made_up_outputs()
    comet = [0.8 - 0.3 * (row % 2) + row / 1e4 for row in range(COUNT)]
    columns = {"comet": comet, "genre": ["a", "b"] * (COUNT // 2)}
    made = inspect(lines["source"], {"good": lines["good"]}, [lines["first"]], columns=columns, name="mine")
    assert made.scores["good"]["chrf"] == pytest.approx(
        sacrebleu.corpus_chrf(lines["good"], [lines["first"]]).score
    )
    assert printed("slices", "mine", "--measure", "comet")["slices"][0]["label"] == "genre is b"
    with pytest.raises(InputError, match="one string"):
        inspect(["a", "b"], {"good": "ab"})


def test_the_python_call_takes_a_frame_and_gives_whole_tables_without_references():
    frame = pd.DataFrame({"a": ["un chat", "un chien"], "b": ["un chat", ""]})
    made = inspect(["a cat", "a dog"], frame)
    assert made.table()["unflagged"].to_dict() == {"a": 100, "b": 50}
    assert made.slices()["label"].empty
    with pytest.raises(InputError, match="by name"):
        inspect(["a cat", "a dog"], ["un chat", "un chien"])


@pytest.mark.parametrize("outputs", [["eins"], [""], ["", "", ""], ["x y"] * 25])
def test_tiny_or_uniform_test_sets(outputs, tmp_path):
    sources = [f"one {row}" for row in range(len(outputs))]
    columns = {"document": ["only"] * len(outputs)}
    inspect(sources, {"a": outputs, "b": outputs, "c": sources}, [outputs], columns=columns, name="tiny")
    assert printed("slices", "tiny", "--against", "b")["slices"] == []
    assert lems("report", "tiny", tmp_path / "report.html").exit_code == 0


def test_a_trained_run_is_kept_on_a_new_test_set_and_outlives_its_run(tmp_path):
    store, pairs = Store(), tiny_dataset().test
    tiny_request(store, "trained").run(store, Monitor())
    sources = [f"{pairs.sources[0]} zebra", *pairs.sources[1:]]
    table = pd.DataFrame({"source": sources, "target": pairs.targets, "genre": "news"})
    table.to_csv(tmp_path / "new.tsv", sep="\t", index=False)
    plain = printed("evaluate", "trained", tmp_path / "new.tsv")
    kept = printed("evaluate", "trained", tmp_path / "new.tsv", "--keep", "kept")
    assert kept == plain | {"run": store.find("kept").id}
    assert (
        printed(
            "slices",
            "kept",
        )["system"]
        == "trained"
    )
    assert printed("slices", "kept", "--against", "trained")["against"] == store.find("trained").id
    store.delete("trained")
    opened = Inspection(store, store.find("kept"))
    assert opened.run.predict(sources) == opened.evaluation.systems["trained"].texts
    assert set(opened.evaluation.table["genre"]) == {"news"}
    assert opened.evaluation.table["unseen_word"].tolist()[:2] == ["yes", "no"]


def test_files_to_a_report_import_nothing_heavy(command, tmp_path):
    commands = [[*map(str, command), "--name", "x"], ["report", "x", str(tmp_path / "x.html")]]
    script = (
        f"import sys\nfrom lems_app.cli import app\n"
        f"for each in {commands!r}: app(each, standalone_mode=False)\n"
        "assert not {'torch', 'sklearn', 'umap', 'plotly', 'streamlit'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert (tmp_path / "x.html").exists()
