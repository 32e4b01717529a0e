"""`lems data`: the named data sets, and a look at any corpus before training on it."""

import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from lems_app.cli import options as shared
from lems_app.cli.output import Json, json_line, print_json, print_table, say, show

if TYPE_CHECKING:
    from bitext.readers import ReadOptions

app = typer.Typer(no_args_is_help=True, help="List, fetch, check and print corpora.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the data sets that go by a name."""
    from bitext.named import NAMED_SETS

    sets = NAMED_SETS.values()
    if as_json:
        keys = ("name", "description", "credit", "ready")
        print_json([{key: getattr(named, key) for key in keys} for named in sets])
    else:
        rows = [(named.name, "yes" if named.ready else "no", named.description) for named in sets]
        print_table(["Name", "On this machine", "What"], rows)


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="A name from `lems data list`.")], as_json: Json = False
) -> None:
    """Download a data set, check it by sha256, and say where it is and whom to credit."""
    from bitext.named import named_set

    named = named_set(name)
    files = [str(path) for path in named.fetch(say)]
    pairs = {split: len(corpus) for split, corpus in named.load().splits.items()}
    if as_json:
        print_json({"name": named.name, "pairs": pairs, "files": files, "credit": named.credit})
    else:
        show("\n".join([f"{named.name}: {sum(pairs.values()):,} pairs.", named.credit, *files]))


@app.command()
@shared.reads_files
def check(
    data: shared.Data,
    dev: shared.Dev = None,
    test: shared.Test = None,
    as_json: Json = False,
    *,
    options: "ReadOptions",
) -> None:
    """Say how a corpus is read and split, what it is like, and what looks wrong in it."""
    from bitext.checks import summarise, summary_rows
    from bitext.datasets import load

    loaded = load(data, dev=dev or (), test=test or (), options=options, report=say if as_json else show)
    splits, findings = summarise(loaded.dataset), loaded.findings()
    if as_json:
        print_json(
            {
                "name": loaded.dataset.name,
                "pairs": sum(split.pairs for split in splits.values()),
                "read": {split: read.account() for split, read in loaded.readings.items()},
                "splits": {name: asdict(split) for name, split in splits.items()},
                "findings": [asdict(finding) for finding in findings],
            }
        )
        return
    show()
    print_table(["", *splits], summary_rows(splits))
    show()
    for finding in findings:
        show(f"{'Warning' if finding.serious else 'Note'}: {finding.message}")
    if any(finding.refused and finding.kind == "shifted" for finding in findings):
        show("Other commands refuse files that look shifted, unless you add --allow-shifted.")
    if not findings:
        show("No duplicates, misalignment or overlap with training found.")


@app.command()
@shared.reads_files
def cat(
    data: shared.Data,
    columns: Annotated[
        bool, typer.Option("--columns", help='Add the further columns, as "columns".')
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
    *,
    options: "ReadOptions",
) -> None:
    """Print each pair as it is read, before tokenising: a line of JSON with "source" and "target"."""
    from bitext.datasets import load_pairs

    corpus = load_pairs(data, replace(options, allow_shifted=True), say).corpus
    for row, pair in enumerate(corpus):
        record: dict[str, object] = {"source": pair[0], "target": pair[1]}
        if columns:
            record["columns"] = {name: cells[row] for name, cells in corpus.columns.items()}
        sys.stdout.write(json_line(record) + "\n")  # print_json would flush each line
