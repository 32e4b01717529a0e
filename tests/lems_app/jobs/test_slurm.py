"""Slurm's executor against a stand-in scheduler. tests/deployment has the real one."""

import shlex
from collections import Counter
from pathlib import Path
from subprocess import CompletedProcess

import pytest

from bitext import InputError
from fitting import Monitor
from lems_app.experiments.study.request import StudyRequest
from lems_app.jobs import slurm
from lems_app.store import Store
from tests.tiny import tiny_request


class Stale(Store):
    """As an NFS client, it goes on for a while saying that a new stage is absent."""

    def __init__(self):
        super().__init__(shipped=None)
        self.hidden = Counter()

    def has(self, stage):
        self.hidden[stage] -= 1
        return self.hidden[stage] < 0 and super().has(stage)


def test_a_stage_that_nfs_shows_late_is_waited_for_and_made_once(monkeypatch):
    login, node, sent, made = Stale(), Stale(), [], Counter()
    make = node._make
    monkeypatch.setattr(node, "_make", lambda stage, how: (made.update([stage]), make(stage, how)))

    def call(program, *flags):
        if program != "sbatch":
            return CompletedProcess(program, 0, "", "")
        sent.append(flags)
        before = set(made)
        slurm.work_on_node(node, Path(shlex.split(flags[-1])[-1]))
        for stage in made.keys() - before:
            login.hidden[stage] = 5
            node.hidden[stage] = 5 * stage.startswith("backbone")
        return CompletedProcess(program, 0, f"{len(sent)};cluster\n", "")

    monkeypatch.setattr(slurm, "_call", call)
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0)
    study = StudyRequest(tiny_request(login).recipe, (1,), 1, ("lems", "single"))
    slurm.SlurmStudy(study, {"exclusive": True, "cpus_per_task": "4"}).run(login, Monitor())
    assert study.finished(login)
    assert len(sent) == len(study.tasks()) and set(made.values()) == {1}
    assert {"--exclusive", "--cpus-per-task=4", "--time=120"} <= set(sent[0])


class Scheduler:
    """Runs a job on the cluster `far` at the third time that it is listed."""

    def __init__(self, monkeypatch, lists=True, answers=10**6):
        self.store, self.jobs, self.calls = Store(shipped=None), {}, []
        self.lists, self.answers, self.asked = lists, answers, Counter()
        monkeypatch.setattr(slurm.subprocess, "run", self.run)
        monkeypatch.setattr(slurm, "POLL_SECONDS", 0)
        monkeypatch.setattr(slurm, "NFS_SECONDS", 0)
        self.study = StudyRequest(tiny_request(self.store).recipe, (1,), 1, ("lems", "single"))

    def run(self, command, env, **options):
        self.calls.append(command)
        if command[0] == "sbatch":
            self.jobs[len(self.jobs)] = Path(shlex.split(command[-1])[-1])
            return CompletedProcess(command, 0, f"{len(self.jobs) - 1};far\n", "")
        self.answers -= 1
        shown = self.lists and "--clusters=far" in command and "SQUEUE_PARTITION" not in env
        lines = ["CLUSTER: far"]
        for job, folder in self.jobs.items() if shown and command[0] == "squeue" else ():
            self.asked[job] += 1
            if self.asked[job] == 3:
                slurm.work_on_node(self.store, folder)
            lines.append(f"{job} {'RUNNING' if self.asked[job] < 3 else 'COMPLETED'} name")
        return CompletedProcess(command, int(self.answers < 0), "\n".join(lines), "Unable to contact")

    def start(self):
        return slurm.SlurmStudy(self.study, {"clusters": "far"}).run(self.store, Monitor())


def test_jobs_on_another_cluster_are_followed_whatever_the_profile_says(monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    (scheduler := Scheduler(monkeypatch)).start()
    assert scheduler.study.finished(scheduler.store) and len(scheduler.jobs) == len(scheduler.study.tasks())


@pytest.mark.parametrize(
    "fault, message, jobs",
    [
        ({"lists": False}, "does not list", 1),
        ({"answers": 0}, "3 times in a row: Unable", 0),
        ({"answers": 1}, "120 times", 1),
    ],
)
def test_a_job_that_cannot_be_followed_stops_the_study_and_is_not_sent_again(
    monkeypatch, fault, message, jobs
):
    scheduler = Scheduler(monkeypatch, **fault)
    with pytest.raises(InputError, match=message):
        scheduler.start()
    assert len(scheduler.jobs) == scheduler.calls.count(("scancel", "--clusters=far", "0")) == jobs
