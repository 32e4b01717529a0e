import errno
import os
import stat

import pytest

from bitext import InputError
from bitext.files import replacing, replacing_folder, require_unused

FULL = OSError(errno.ENOSPC, "No space left on device")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_dir() or path.read_text() for path in folder.rglob("*")
    }


def test_a_failed_write_leaves_the_old_file_or_none(tmp_path):
    (tmp_path / "old").write_text("good")
    for name in ("old", "new"):
        with pytest.raises(OSError, match="No space"), replacing(tmp_path / name) as draft:
            draft.write_text("half")
            raise FULL
    assert contents(tmp_path) == {"old": "good"}


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    with replacing(link) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
        draft.write_text("new")
    assert link.is_symlink() and file.read_text() == "new" and stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_pipe_and_a_stream_are_written_to_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as draft:
        draft.write_text("piped")
    assert os.read(reader, 10) == b"piped"
    os.close(reader)
    with (tmp_path / "redirected").open("w+") as stream:
        with replacing(tmp_path / f"/dev/fd/{stream.fileno()}") as draft:
            draft.write_text("streamed")
        assert stream.read() == "streamed"


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as raised, replacing(tmp_path / "no" / "file") as draft:
        draft.write_text("a")
    assert raised.value.filename == str(tmp_path / "no" / "file")


def test_a_folder_is_whole_or_as_it_was(tmp_path):
    def save(text, fails=False):
        with replacing_folder(tmp_path / "model") as draft:
            (draft / "part").mkdir()
            (draft / "part" / "weights").write_text(text)
            if fails:
                raise FULL

    with pytest.raises(OSError, match="No space"):
        save("half", fails=True)
    assert contents(tmp_path) == {}
    save("first")
    (tmp_path / "model" / "notes").write_text("mine")
    with pytest.raises(OSError, match="No space"):
        save("half", fails=True)
    assert contents(tmp_path / "model") == {"part": True, "part/weights": "first", "notes": "mine"}
    save("second")
    assert contents(tmp_path / "model") == {"part": True, "part/weights": "second", "notes": "mine"}


def test_the_draft_of_a_killed_process_does_not_block_the_next_try(tmp_path):
    killed = replacing_folder(tmp_path)
    killed.__enter__()
    require_unused(tmp_path)
    (tmp_path / "notes").touch()
    with pytest.raises(InputError, match="already in use"):
        require_unused(tmp_path)
