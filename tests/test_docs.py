"""The docs' examples run, their commands parse, and their links lead somewhere."""

import json
import re
import shlex
from itertools import permutations
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from bitext.datasets import load_dataset
from lems_app.cli import app
from tests.made_up_outputs import made_up_outputs
from tests.tiny import PAIRS, WORDS
from tests.tiny_models import tiny_model

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """Each `lems` line's input, its arguments, and the file that takes its output."""
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    pattern = r"""^(?:echo "(.*)" \| )?lems ((?:'[^']*'|[^#><|])*)(?:> (\S+))?"""
    return [found.groups() for line in lines if (found := re.match(pattern, line))]


@each_page
def test_commands_parse(page):
    for _, line, _ in commands(page):
        command, words = get_command(app), shlex.split(line)
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        assert not (hasattr(command, "commands") and words and not words[0].startswith("-")), line
        command.make_context("lems", words)


# The examples run on small stand-ins, and train briefly.
STAND_INS = {
    "--facts geoquery": "--facts demo-geography",
    "geoquery": "pairs.tsv",
    "telugu": "pairs.tsv",
    "wmt22-en-de": "outputs.tsv",
    "wmt22-en-zh": "outputs.tsv",
    "google-t5/t5-small": "my-checkpoint",
    "RUN": "demo-tasks",
    "length>20": "length>3",
    "tuning_trials=60": "tuning_trials=2",
    'preset="quick"': 'preset="quick", epochs=1, filter_epochs=1, beam=1',
    "range(1, 7)": "[2], seeds=1, workers=1, variants=['lems']",
    "seeds=3": "seeds=1, workers=1",
    "TRAAMConfig(seed=1)": "TRAAMConfig(seed=1, steps=5)",
}
BRIEFLY = "--set epochs=1 --set filter_epochs=1 --set beam=1 --set tuning_trials=3"
ADDED = {
    "train ": BRIEFLY,
    "study ": f"{BRIEFLY} --filters 2 --seeds 1 --workers 1 --variants lems",
    "traam train ": "--set steps=5",
}
NEEDS_OTHER_PROCESSES = re.compile(r"^app|^jobs (follow|cancel|resume)|--detach")


def stood_in(text):
    return re.sub("|".join(map(re.escape, STAND_INS)), lambda found: STAND_INS[found[0]], text)


def logs(made):
    """The lines of other tools' files."""
    rows = [*enumerate(zip(made["source"], made["first"], made["good"], strict=True))]
    records = {
        "test.jsonl": [{"id": f"s{row}", "source": src, "reference": ref} for row, (src, ref, _) in rows],
        "batch_output.jsonl": [
            {"custom_id": f"s{row}", "response": {"body": {"choices": [{"text": output}]}}}
            for row, (_, _, output) in rows
        ],
        "comet.json": [{"gpt": [{"src": src, "mt": mt, "COMET": 1 / len(mt)} for _, (src, _, mt) in rows]}],
    }
    for folder, system in {"old": "faulty", "new": "good"}.items():
        records[f"{folder}/samples_wmt.jsonl"] = [
            {"doc_id": row, "doc": {"source": src}, "target": ref, "filtered_resps": [made[system][row]]}
            for row, (src, ref, _) in rows
        ]
    return {name: [*map(json.dumps, each)] for name, each in records.items()}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder with the files that the examples name, and the variables that they take for granted."""
    folder = tmp_path_factory.mktemp("examples")
    longer = [(" ".join(words), " ".join(words[::-1]).upper()) for words in permutations(WORDS, 4)][::3]
    made, domains = made_up_outputs(), ["news"] * len(PAIRS) + ["chat"] * len(longer)
    pairs = ["\t".join([*pair, domain]) for pair, domain in zip([*PAIRS, *longer], domains, strict=True)]
    questions = [*map("\t".join, load_dataset(["demo-geography"], limit=30).train)]
    systems = map("\t".join, zip(made["source"], made["first"], made["good"], strict=True))

    files = {
        "pairs.tsv corpus.tsv test.tsv other-test.tsv": ["source\ttarget\tdomain", *pairs],
        "questions.tsv more-questions.tsv": questions,
        "outputs.tsv": ["source\treference\tprediction", *systems],
        "train.en": [f"{source} again" for source in PAIRS.sources],
        "train.fr": [f"AGAIN {target}" for target in PAIRS.targets],
        "dev.en": PAIRS.sources,
        "dev.fr": PAIRS.targets,
        "gold.txt": ["0-2 1-1 2?0"],
        "test.en": made["source"],
        "test.de": made["first"],
        "old.de": made["faulty"],
        "new.de": made["good"],
        "test.docs": made["document"],
    } | logs(made)
    for names, lines in files.items():
        for name in names.split():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    tiny_model("t5", folder / "my-checkpoint")
    texts = {
        "sources": made["source"],
        "references": made["first"],
        "old": made["faulty"],
        "new": made["good"],
    }
    return folder, texts | {"domains": made["document"], "pairs": list(PAIRS), "folder": "traam"}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda p: p.name
)
def test_examples_run(page, examples, capsys, monkeypatch):
    folder, variables = examples
    monkeypatch.chdir(folder)
    for typed, line, output in commands(page):
        if not NEEDS_OTHER_PROCESSES.search(line):
            added = "".join(flags for start, flags in ADDED.items() if line.startswith(start))
            result = CliRunner().invoke(app, f"{stood_in(line)} {added}", input=typed)
            assert result.exit_code == 0, (line, result.stderr, result.exception)
            if output:
                Path(output).write_text(result.stdout, "utf-8")
    for example in blocks(page, "python"):
        exec(stood_in(example), variables | {"__name__": "__main__"})
    if page.name == "library.md":
        assert capsys.readouterr().out.startswith("['ball rouge']")


@each_page
def test_links_and_pictures_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
