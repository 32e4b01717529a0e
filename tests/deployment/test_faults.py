"""Kills, full disks and read-only homes lose nothing."""

import multiprocessing
import random
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lems_app.jobs import statuses
from lems_app.store import Store
from lems_app.store.stages import damage
from tests.tiny import tiny_request

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and namespaces")
ROOT = Path(__file__).parents[2]
KILLS = 25


def start(root, **arguments):
    from tests.deployment.faulty import train

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([train.__module__])
    process = context.Process(target=train, args=[root], kwargs=arguments)
    process.start()
    return process


def finish(root, **arguments):
    process = start(root, **arguments)
    process.join()
    return process.exitcode


def every_stage(root):
    folders = list((root / "stages").glob("*"))
    assert not any(map(damage, folders))
    return {folder.name: (folder / "checksums.json").read_text() for folder in folders}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The stages of a training that nothing disturbed, and how long it took."""
    root = tmp_path_factory.mktemp("unbroken")
    process = start(root)
    began = time.monotonic()
    process.join()
    assert process.exitcode == 0
    return every_stage(root), time.monotonic() - began


def test_a_job_killed_again_and_again_gives_the_same_bytes(unbroken, tmp_path):
    stages, seconds = unbroken
    rng, kills, rounds = random.Random(0), 0, 0
    while kills < KILLS:
        rounds += 1
        root = tmp_path / f"round {rounds}"
        for attempt in range(1, 1000):
            process = start(root)
            process.join(rng.uniform(0, seconds * attempt / 25))
            process.kill()
            process.join()
            if process.exitcode == 0:
                break
            assert process.exitcode == -9
            kills += 1
            assert every_stage(root).items() <= stages.items()
            assert not any(status.active for status in statuses(Store(root)))
            assert not Store(root).unreadable()
        assert every_stage(root) == stages
        assert len(Store(root, shipped=None).manifests()) == 1


def test_a_write_that_fails_part_way_is_explained_and_resumed(unbroken, tmp_path):
    store = Store(tmp_path, shipped=None)
    assert finish(tmp_path, largest_file=150_000, hidden=64) == 1
    [status] = statuses(store)
    assert status.state == "failed" and "The disk is full" in status.summary
    assert not store.manifests()
    assert finish(tmp_path, hidden=64) == 0
    assert tiny_request(store, hidden=64).finished(store)


def with_mount(mount, script, home):
    """Runs Python with a mount at `home` that no other process can see."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    home.mkdir(exist_ok=True)
    mounting = f"{mount} {shlex.quote(str(home))}"
    if subprocess.run(f"{shlex.join([*unshare, 'sh', '-c', mounting])}", shell=True).returncode:
        pytest.skip("this machine does not allow private mounts")
    command = f"{mounting} && {shlex.join([sys.executable, *script])}"
    return subprocess.run([*unshare, "sh", "-c", command], cwd=ROOT, capture_output=True, text=True)


FILL_THE_DISK = """
from lems_app.jobs import submit
from lems_app.store import Store
from tests.lems_app.jobs.counting import Counting

store = Store(shipped=None)
submit(store, Counting("earlier")).wait()
submit(store, Counting("spare")).wait()
request = Counting("large", trouble="disk")
print(submit(store, request).wait().summary)
with open(store.root / "filler", "wb", buffering=0) as filler:
    filler.write(bytes(8 << 20))
store.delete("spare")
assert [run.name for run in store.manifests()] == ["earlier"] and store.has("count-earlier")
store.clean()
request.release(store)
assert submit(store, request).wait().state == "done"
"""


def test_a_disk_that_is_really_full_is_explained_and_can_be_cleared(lems_home):
    ended = with_mount("mount -t tmpfs -o size=2m tmpfs", ["-c", FILL_THE_DISK], lems_home)
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.startswith("The disk is full. Stored runs are unharmed.")


def test_a_read_only_home_can_be_read_and_refuses_writes_plainly(unbroken, lems_home, tmp_path):
    assert finish(lems_home, name="mine") == 0
    read_only = f"mount --bind -o ro {shlex.quote(str(lems_home))}"

    def lems(*arguments):
        return with_mount(read_only, ["-m", "lems_app.cli", *arguments], lems_home)

    assert "mine" in lems("runs").stdout
    assert "done" in lems("jobs").stdout
    assert lems("export", "mine", str(tmp_path / "mine.lems")).returncode == 0
    for refused in (lems("runs", "delete", "mine"), lems("import", str(tmp_path / "mine.lems"))):
        assert refused.returncode == 1
        assert "set LEMS_HOME" in refused.stderr and len(refused.stderr.splitlines()) == 1
    assert every_stage(lems_home) == unbroken[0]
