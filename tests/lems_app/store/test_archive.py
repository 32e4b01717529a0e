import json
import pickle
import random
import shutil
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import pytest

from bitext import InputError
from lems_app.store import Store
from lems_app.store.archive import export_run, import_run, write_archive

WEIGHTS = "stages/a/weights.bin"
MANIFEST = "runs/run-one/manifest.json"


@pytest.fixture
def exported(store, add_run):
    add_run(store, "unrelated", "c")
    file = BytesIO()
    write_archive(store, add_run(store, "one", "a", "b"), file)
    return file.getvalue()


@pytest.fixture
def other(tmp_path):
    return Store(tmp_path / "deep" / "other", shipped=None)


def repacked(data, changes, method=ZIP_STORED):
    """The archive with entries replaced or added; None removes one."""
    file = BytesIO()
    with ZipFile(BytesIO(data)) as old, ZipFile(file, "w", method) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return file.getvalue()


def assert_refused(store, data, message=None):
    with pytest.raises(InputError, match=message):
        import_run(store, BytesIO(data), "given.lems")
    left = [path for path in store.root.parent.rglob("*") if path.is_file() and path.suffix != ".lock"]
    assert not left


def test_a_run_arrives_whole_and_alone(store, exported, other):
    for data in (exported, repacked(exported, {}, ZIP_DEFLATED)):
        import_run(other, BytesIO(data), "given.lems")
        assert other.manifests() == [store.find("one")]
    assert sorted(folder.name for folder in (other.root / "stages").iterdir()) == ["a", "b"]
    assert (other.path("b") / "weights.bin").read_text() == "b" * 50


def test_importing_again_mends_a_run_and_keeps_its_name(exported, other):
    import_run(other, BytesIO(exported), "given.lems")
    other.rename("one", "mine")
    (other.path("a") / "weights.bin").write_text("oops")
    assert import_run(other, BytesIO(exported), "given.lems").name == "mine"
    assert other.has("a")


def test_only_a_study_travels_without_all_its_weights(store, add_run, other):
    run, study, file = (
        add_run(store, "one", "a", "b"),
        add_run(store, "all", "a", "b", kind="study"),
        BytesIO(),
    )
    shutil.rmtree(store.path("b"))
    write_archive(store, study, file)
    assert_refused(other, repacked(file.getvalue(), {WEIGHTS: None, "stages/a/checksums.json": None}))
    import_run(other, file, "given.lems")
    assert other.has("a") and not other.has("b")
    with pytest.raises(InputError, match="missing"):
        write_archive(store, run, BytesIO())


@pytest.mark.parametrize(
    "path",
    [
        "../escaped",
        "stages/a/../../../../escaped",
        "stages/../escaped",
        "stages/a/..\\..\\..\\..\\escaped",
        "stages/a/C:escaped",
        "{tmp}/deep/escaped",
        "jobs/x/request.json",
        f"{WEIGHTS}/inside",
    ],
)
def test_a_path_with_no_place_in_a_run_is_refused(exported, other, tmp_path, path):
    assert_refused(other, repacked(exported, {path.format(tmp=tmp_path): "x"}), "has no place")


def test_a_file_that_unpacks_far_past_its_size_is_refused(exported, other):
    bomb = repacked(exported, {WEIGHTS: bytes(20_000_000)}, ZIP_DEFLATED)
    assert_refused(other, bomb, "far more than its size")
    understated = bomb.replace((20_000_000).to_bytes(4, "little"), (50).to_bytes(4, "little"))
    assert_refused(other, understated, "damaged")
    assert_refused(other, repacked(exported, {}, ZIP_BZIP2), "damaged")


def test_foreign_edited_and_newer_files_are_refused(exported, other):
    for foreign in (b"", b"source\ttarget\n", pickle.dumps({"weights": 1})):
        assert_refused(other, foreign, "not an exported run")
    assert_refused(other, repacked(exported, {"lems-explorer.json": None}), "not a run exported")
    assert_refused(
        other, repacked(exported, {WEIGHTS: "a" * 49 + "b"}), "weights.bin was cut short or changed"
    )
    assert_refused(other, repacked(exported, {MANIFEST: None}), "damaged")
    newer = {MANIFEST: json.dumps({"format": 99}), "shards/new.bin": "x"}
    assert_refused(other, repacked(exported, newer), "format 99.*Upgrade")


def test_any_cut_or_changed_byte_is_refused_or_harmless(store, exported, other):
    rng = random.Random(0)
    for _ in range(80):
        at = rng.randrange(len(exported))
        assert_refused(other, exported[:at])
        try:
            changed = exported[:at] + bytes([exported[at] ^ 1 << rng.randrange(8)]) + exported[at + 1 :]
            arrived = import_run(other, BytesIO(changed), "given.lems")
        except InputError:
            assert not other.manifests()
        else:
            assert arrived == store.find("one")
            assert (other.path("a") / "weights.bin").read_text() == "a" * 50
            other.delete("one")


def test_an_export_overwrites_nothing_but_an_export(store, add_run, tmp_path):
    run, corpus = add_run(store, "one", "a"), tmp_path / "corpus.tsv"
    corpus.write_text("a\tb\n")
    for path in (corpus, tmp_path, tmp_path / "nowhere" / "run.lems"):
        with pytest.raises(InputError):
            export_run(store, run, path)
    assert corpus.read_text() == "a\tb\n"
    for _ in range(2):
        export_run(store, run, tmp_path / "run.lems")
    assert sorted(path.name for path in tmp_path.iterdir() if path.is_file()) == ["corpus.tsv", "run.lems"]


@pytest.mark.parametrize("kept", [0, 10, 40, 300, -1])
def test_an_export_that_was_cut_short_can_be_written_again(store, add_run, tmp_path, kept):
    run, path = add_run(store, "one", "a"), tmp_path / "run.lems"
    export_run(store, run, path)
    whole = path.read_bytes()
    path.write_bytes(whole[:kept])
    export_run(store, run, path)
    assert len(path.read_bytes()) == len(whole)
    path.write_bytes(whole[:300].replace(b"lems-explorer.json", b"someone-elses.json"))
    with pytest.raises(InputError, match="not an exported run"):
        export_run(store, run, path)
