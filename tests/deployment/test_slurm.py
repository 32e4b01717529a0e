"""A real study on a real Slurm, which `make test-slurm` starts."""

import json
import subprocess
import sys

import pytest

from tests.lems_app.jobs.counting import until
from tests.tiny import PAIRS, SETTINGS

pytestmark = pytest.mark.slurm
LEMS = [sys.executable, "-m", "lems_app.cli"]


@pytest.fixture
def study(tmp_path):
    corpus = tmp_path / "reversed.tsv"
    corpus.write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS))
    settings = [f"--set={name}={value}" for name, value in SETTINGS.items()]
    design = ["--filters=1,2", "--seeds=2", "--variants=lems,single"]
    return [*LEMS, "study", corpus, *design, *settings, "--json"]


def run(command):
    return subprocess.run(command, capture_output=True, text=True)


def queue(states, field="%i"):
    return run(["squeue", "--noheader", f"--states={states}", f"--format={field}"]).stdout.split()


def test_a_study_survives_a_cancelled_job_and_a_killed_command(study, lems_home, tmp_path, monkeypatch):
    with subprocess.Popen([*study, "--slurm"], stderr=subprocess.PIPE, text=True) as first:
        victim = until(lambda: queue("running"))[0]
        run(["scancel", victim])
        said = first.communicate()[1]
    assert first.returncode == 1
    assert f"Slurm job {victim}" in said and "was cancelled" in said and "Traceback" not in said
    until(lambda: not queue("pending,running,completing"))

    with subprocess.Popen([*study, "--slurm"]) as second:
        until(lambda: queue("running"))
        second.kill()
    on_slurm = run([*study, "--slurm"])
    assert on_slurm.returncode == 0, on_slurm.stderr
    completed = queue("completed", "%j")
    assert len(completed) == len(set(completed)) == 7  # two backbones, four models, one set of vectors
    assert not list(lems_home.rglob("*.pkl"))

    monkeypatch.setenv("LEMS_HOME", str(tmp_path / "one machine"))
    assert json.loads(run([*study, "--workers=1", "--device=cpu"]).stdout) == json.loads(on_slurm.stdout)


def test_cancelling_a_study_takes_its_jobs_out_of_the_queue(study):
    job = json.loads(run([*study, "--slurm", "--sbatch=hold", "--detach"]).stdout)["job"]
    until(lambda: len(queue("pending")) == 2)
    assert "Cancelled" in run([*LEMS, "jobs", "cancel", job]).stderr
    until(lambda: not queue("pending"))


def test_what_slurm_refuses_is_passed_on(study):
    refused = run([*study, "--slurm", "--sbatch=partition=nowhere"])
    assert refused.returncode == 1
    assert "invalid partition" in refused.stderr.lower() and "Traceback" not in refused.stderr
