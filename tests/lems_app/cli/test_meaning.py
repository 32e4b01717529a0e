import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from typer.testing import CliRunner

from lems_analysis.judge import KEY_VARIABLE
from lems_analysis.judge.chat import CONCURRENT_REQUESTS
from lems_app.cli import app
from tests.tiny_judge import marks_wrong, tiny_judge
from tests.word_for_word import ADDED, DETACHED, OMITTED, made_up_test_set, save_bert

KEY = "made-up-key-0123456789"
DATA = made_up_test_set()


def lems(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def printed(*arguments):
    result = lems(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def inspecting(folder, systems):
    for name, lines in {"source": DATA.sources, **systems}.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    return ["inspect", folder / "source.txt", *(f"--system={name}={folder / name}.txt" for name in systems)]


@pytest.fixture
def judge(tmp_path):
    good = DATA.systems["good"]
    bad = [f"wrong {text}" if row % 2 else text for row, text in enumerate(good)]
    with tiny_judge() as server:
        server.unjudged = inspecting(tmp_path, {"bad": bad, "good": good})
        server.command = [*server.unjudged, "--judge", server.url, "--judge-model", "tiny"]
        yield server


def test_an_encoder_adds_its_two_kinds(tmp_path):
    pytest.importorskip("sentence_transformers")
    save_bert(tmp_path / "encoder")
    command = inspecting(tmp_path, DATA.systems)
    run = printed(*command, "--encoder", tmp_path / "encoder")["run"]
    faulty, good = (printed("errors", run, "--system", system) for system in DATA.systems)
    assert (faulty["kinds"]["unsupported"], faulty["kinds"]["omission"]) == ([DETACHED, ADDED], [OMITTED])
    assert good["kinds"]["unsupported"] == good["kinds"]["omission"] == []
    assert sum(span["origin"] == "encoder" for span in faulty["spans"]) == 3
    assert "omission" not in printed("errors", printed(*command)["run"])["kinds"]


def test_a_judge_adds_a_metric_and_spans_and_its_key_is_not_stored(judge, lems_home, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert "judge" not in printed(*judge.unjudged)["systems"]["bad"] and not judge.requests
    result = lems(*judge.command, "--json")
    found = json.loads(result.stdout)
    assert f"60 requests to {judge.url}" in result.stderr and KEY not in result.output
    assert [found["systems"][system]["judge"] for system in ("bad", "good")] == [-2.5, 0]
    assert found["measure"] == "judge"
    spans = printed("errors", found["run"], "--system", "bad")["spans"]
    assert [span["row"] for span in spans if span["origin"] == "judge"] == list(range(1, 40, 2))
    assert lems(*judge.command, "--baseline", "good", "--check", "--name", "again").exit_code == 3
    assert len(judge.requests) == 60
    assert not any(KEY.encode() in path.read_bytes() for path in lems_home.rglob("*") if path.is_file())


def test_asking_again_fills_the_gaps(judge):
    lost = DATA.systems["good"][0]
    judge.reply = lambda request: (500, {}, {}) if request.output == lost else marks_wrong(request)
    first = printed(*judge.command)
    assert "no score to 2 of 80 outputs" in first["notes"][-1]
    assert first["systems"]["bad"]["judge"] == pytest.approx(-100 / 39, abs=0.01)
    judge.reply, judge.requests = marks_wrong, []
    second = printed(*judge.command)
    assert (second["run"], second["systems"]["bad"]["judge"], len(judge.requests)) == (first["run"], -2.5, 1)


def test_a_judge_that_is_never_understood_gives_no_score(judge):
    judge.reply = lambda request: "Fine."
    found = printed(*judge.command)
    assert "judge" not in found["systems"]["bad"] and "80 of 80" in found["notes"][-1]


def test_a_killed_judge_is_not_asked_twice(judge):
    enough, killed = threading.Event(), threading.Event()

    def reply(request):
        if request in judge.requests[30:]:
            # Once every thread waits here, each earlier answer has been stored.
            if len(judge.requests) == 30 + CONCURRENT_REQUESTS:
                enough.set()
            killed.wait(60)
        return marks_wrong(request)

    judge.reply = reply
    with subprocess.Popen([sys.executable, "-m", "lems_app.cli", *judge.command]) as process:
        assert enough.wait(120)
        os.kill(process.pid, signal.SIGKILL)
    killed.set()
    judge.reply, judge.requests = marks_wrong, []
    assert printed(*judge.command)["systems"]["bad"]["judge"] == -2.5
    assert len(judge.requests) == 30


def test_refusals_store_no_password(judge, lems_home):
    with_password = judge.url.replace("//", "//me:hunter2@")
    for options in (
        ["--judge", with_password, "--judge-model=m"],
        ["--judge", judge.url],
        ["--judge-model=m"],
    ):
        result = lems(*judge.unjudged, *options)
        assert result.exit_code != 0 and "judge" in result.stderr and "hunter2" not in result.output
    assert not judge.requests and not list(lems_home.rglob("*.json"))
