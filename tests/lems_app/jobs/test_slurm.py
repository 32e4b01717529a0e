"""Slurm's executor against a stand-in scheduler. tests/deployment has the real one."""

import shlex
from collections import Counter
from pathlib import Path
from subprocess import CompletedProcess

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
