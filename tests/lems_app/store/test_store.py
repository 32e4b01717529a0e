import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from bitext import Corpus, Dataset, InputError
from lems_app.store import Store, stage_id


def test_an_id_depends_on_every_input_but_not_on_their_order():
    assert stage_id("x", a=1, b=[2]) == stage_id("x", b=(2,), a=1)
    assert len({stage_id("x", a=1), stage_id("x", a=2), stage_id("x", b=1), stage_id("y", a=1)}) == 4


def test_a_dataset_comes_back_as_it_went_in(store):
    train = Corpus(["బంతి\u200c", "a\u2028b"], ["ball", "\\n"], {"z": ["1", "2"], "a": ["3", "4"]})
    dataset = Dataset(name="é.tsv", train=train, test=train.take([1]), facts="state(x).")
    stored = store.dataset(store.put_dataset(dataset))
    assert stored == dataset
    assert list(stored.train.columns) == ["z", "a"]


def test_many_who_ask_at_once_make_a_stage_once(store):
    made, together = [], threading.Barrier(8)

    def ask(number):
        together.wait()
        folder = Store(store.root).build("s", lambda out, _: made.append((out / "f").write_text(str(number))))
        return (folder / "f").read_text()

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ask, range(8)))) == 1
    assert len(made) == 1


def test_a_failed_stage_is_absent_and_keeps_only_its_work(store):
    def fail(out, work):
        (out / "half").touch()
        (work / "checkpoint").write_text("epoch 3")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.build("s", fail)
    assert not store.has("s")
    folder = store.build("s", lambda out, work: shutil.copy(work / "checkpoint", out / "resumed"))
    assert (folder / "resumed").read_text() == "epoch 3"
    assert not (folder / "half").exists()
    assert not list((store.root / "work").iterdir())


@pytest.mark.parametrize(
    "harm",
    [
        lambda folder: (folder / "weights.bin").write_text("a" * 7),
        lambda folder: (folder / "weights.bin").write_text("a" * 49 + "b"),
        lambda folder: (folder / "weights.bin").unlink(),
        lambda folder: (folder / "checksums.json").write_text("[1"),
    ],
    ids=["truncated", "edited", "missing", "unsealed"],
)
def test_a_damaged_stage_is_refused_and_made_again(store, add_run, harm):
    add_run(store, "one", "a")
    harm(store.path("a"))
    assert not store.has("a")
    with pytest.raises(InputError, match=r"is damaged.*Train it again"):
        store.path("a")
    add_run(store, "one", "a")
    assert (store.path("a") / "weights.bin").read_text() == "a" * 50


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace("1.5", "99.5"), "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format": "2"}), "damaged"),
        (lambda text: text.replace('"name": "one"', '"name": 1'), "damaged"),
        (lambda text: json.dumps({"format": 99, "parts": ["a"]}), "format 99.*Upgrade"),
    ],
)
def test_an_unreadable_manifest_is_explained_and_hides_no_other(store, add_run, edit, message):
    path = store.folder(add_run(store, "one", "a")) / "manifest.json"
    add_run(store, "two", "b")
    path.write_text(edit(path.read_text()))
    assert [manifest.name for manifest in store.manifests()] == ["two"]
    for asked in ("run-one", "one", path.parent):
        with pytest.raises(InputError, match=message):
            store.find(asked)
    store.delete("run-one")
    assert not store.unreadable()


def test_a_run_is_found_by_id_name_or_a_folder_in_another_store(store, add_run, tmp_path):
    run = add_run(store, "one", "a")
    assert store.find("one").id == store.find(run.id).id == run.id
    for folder in (store.folder(run), store.root):
        other = Store(tmp_path / "other", shipped=None)
        assert other.find(folder).id == run.id
        assert other.has("a")
    with pytest.raises(InputError, match="needs a study"):
        store.find("one", "study")


@pytest.mark.parametrize("asked", ["", "onne", "../runs/run-one", "x" * 100_000, "a\0b"], ids=range(5))
def test_an_unknown_run_is_refused(store, add_run, asked):
    add_run(store, "one", "a")
    with pytest.raises(InputError, match="There is no run") as refusal:
        store.find(asked)
    assert len(str(refusal.value)) < 200


def test_names_stay_distinct(store, add_run):
    one = add_run(store, "one", "a")
    assert store.save(replace(one, id="run-other")).name == "one-2"
    for bad in ("one", "run-one", " ", "x" * 101, "bell\a"):
        with pytest.raises(InputError):
            store.rename("one-2", bad)
    assert store.rename("one-2", "  తెలుగు\u200c  *run* ").name == "తెలుగు\u200c *run*"


def test_saving_again_keeps_what_was_attached(store, add_run):
    run = add_run(store, "one", "a")
    store.attach(run.id, "projection", "p")
    assert store.save(run).stages == {"role0": "a", "projection": "p"}


def test_deleting_removes_only_what_nothing_else_names(store, add_run):
    add_run(store, "one", "shared", "a")
    add_run(store, "two", "shared", "b", kind="study")
    newer = store.folder(add_run(store, "newer", "a")) / "manifest.json"
    newer.write_text(json.dumps({"format": 99, "parts": ["a"]}))
    store.delete("one")
    assert store.has("shared") and store.has("a")
    store.delete("two")
    assert [folder.name for folder in (store.root / "stages").iterdir()] == ["a"]


def test_stages_outlive_their_run_while_work_may_rest_on_them(store, add_run):
    add_run(store, "one", "backbone", "a")
    with store.in_use():
        store.delete("one")
        with pytest.raises(InputError, match="at work"):
            store.clean()
        assert not store.manifests()
        assert store.has("backbone")
        add_run(store, "two", "backbone")
    assert store.has("backbone")
    assert not store.has("a")


def test_cleaning_frees_only_what_no_run_names(store, add_run):
    add_run(store, "one", "a")
    store.build("loose", lambda out, work: (out / "f").write_bytes(bytes(1000)))
    assert store.clean() > 1000
    assert store.has("a") and not store.has("loose")


def test_demos_show_through_and_are_never_written(store, add_run, tmp_path):
    demo = add_run(store, "demo", "a")
    before = {path: path.read_bytes() for path in store.root.rglob("*") if path.is_file()}
    mine = Store(tmp_path / "mine", shipped=store.root)
    assert mine.has("a") and mine.find("demo").id == demo.id
    assert not mine.root.exists()
    add_run(mine, "own", "a")
    mine.delete("own")
    mine.attach(demo.id, "projection", "p")
    assert [manifest.stages.get("projection") for manifest in mine.manifests()] == ["p"]
    with pytest.raises(InputError, match="demo"):
        mine.delete("demo")
    assert {path: path.read_bytes() for path in store.root.rglob("*") if path.is_file()} == before


def test_a_demo_saved_under_another_name_is_the_users_until_it_is_deleted(store, add_run, tmp_path):
    demo = add_run(store, "demo", "a")
    mine = Store(tmp_path / "mine", shipped=store.root)
    mine.save(replace(demo, name="first"))
    assert mine.rename("first", "second").id == mine.find("demo").id
    mine.delete("second")
    assert [manifest.name for manifest in mine.manifests()] == ["demo"]
    assert mine.is_shipped(demo.id) and mine.has("a")
