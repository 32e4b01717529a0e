"""The docs' examples run, their commands parse, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from lems_app.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_librarys_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in blocks(ROOT / "docs" / "library.md", "python"):
        exec(example, {})
    assert capsys.readouterr().out.startswith("['ball rouge']")


@each_page
def test_commands_parse(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    for line in filter(None, (re.search(r"(?:^|\| )lems ((?:'[^']*'|[^#><|])*)", line) for line in lines)):
        command, words = get_command(app), shlex.split(line[1])
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        assert not (hasattr(command, "commands") and words and not words[0].startswith("-")), line[0]
        command.make_context("lems", words)


@each_page
def test_links_and_pictures_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
