"""`lems runs`, `lems correct`, `lems export` and `lems import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lems_app.cli.options import Name, Run
from lems_app.cli.output import Json, print_json, print_table, say, show

if TYPE_CHECKING:
    from lems_app.experiments.runs import Run as StoredRun
    from lems_app.store import Manifest, Store

app = typer.Typer(help="List, rename, compare and delete stored runs and studies.")


@app.callback(invoke_without_command=True)
def runs(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_runs(as_json)


@app.command("list")
def list_runs(as_json: Json = False) -> None:
    """Every run and study, newest first. `lems runs` alone does the same."""
    from rich.filesize import decimal

    from lems_app.store import Store

    store = Store()
    manifests = store.manifests()
    for fault in store.unreadable().values():
        say(fault)
    if as_json:
        print_json([_record(store, manifest) for manifest in manifests])
    elif manifests:
        rows = [
            (
                run.name,
                run.kind,
                run.id,
                "demo" if store.is_shipped(run.id) else run.when,
                decimal(store.size(run)),
            )
            for run in manifests
        ]
        print_table(["Name", "Kind", "Id", "Made", "Size"], rows)
    else:
        say("There are no runs yet. Try `lems train demo-geography --preset quick`.")


@app.command()
def rename(run: Run, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Give a run another name."""
    from lems_app.store import Store

    renamed = Store().rename(run, name)
    say(f"{renamed.id} is now called {renamed.name}.")


@app.command()
def delete(run: Run) -> None:
    """Delete a run, and the stages that no other run or study shares."""
    from lems_app.store import Store

    Store().delete(run)
    say(f"Deleted {run}.")


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A LEMS run.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another, with held-out sentences in common.")],
    split: Annotated[str | None, typer.Option(help="test or dev.", show_default="test if shared")] = None,
    as_json: Json = False,
) -> None:
    """The settings that differ, and the scores with their significance. --json adds the sentences."""
    from dataclasses import asdict

    from lems_analysis.exports import disagreements
    from lems_analysis.headlines import verdict
    from lems_app.experiments.runs import differing_settings
    from lems_app.figures.errors import scores_table

    first, second = _trained(a), _trained(b)
    shared = (
        each
        for each in second.evaluation.splits
        if second.analysis.on(each).with_run(first.evaluation, a).evaluation.decoded(a).any()
    )
    view = second.view(against=first, split=split or next(shared, None))
    settings, outcome = differing_settings(first, second), " ".join(verdict(view, "A", "B"))
    if as_json:
        print_json(
            {
                "split": view.evaluation.split,
                "sentences": int(view.compared.sum()),
                "settings": settings,
                "scores": [*map(asdict, view.gaps)],
                "verdict": outcome,
                "disagreements": disagreements(view).to_dict("records"),
            }
        )
        return
    print_table(["Setting", "A", "B"], [(name, *values) for name, values in settings.items()])
    show()
    scores = scores_table(view).frame.iloc[:, [0, 2, 1, 3, 4, 5]]
    print_table(["Metric", "A", "B", "B − A", *scores.columns[4:]], scores.itertuples(index=False))
    show(f"\n{outcome} Each run is one seed; a study allows for seeds too.")


@app.command()
def clean() -> None:
    """Free the checkpoints and stages of stopped jobs, which would then start afresh."""
    from rich.filesize import decimal

    from lems_app.store import Store

    say(f"Freed {decimal(Store().clean())}.")


def export(
    run: Run,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Where to write: a file such as run.lems, or a FOLDER/.")
    ],
    filter: Annotated[
        int | None,
        typer.Option(help="Write only this filter, counting from 0, as a PEFT adapter in the folder FILE."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run or a study, with its data, to one file. A folder also gets a README and PEFT adapters."""
    from lems_app import api
    from lems_app.cli.jobs import JobRunner
    from lems_app.experiments.summaries import has_memory
    from lems_app.store import Store

    store, path = Store(), Path(file)
    manifest = store.find(run)
    holds = "its sentences and its memory" if has_memory(manifest) else "its sentences"
    if filter is not None:
        api.open_model(run, "cpu", store, JobRunner()).export_filter(filter, path)
        say(f"Wrote filter {filter} of {manifest.name} to {path}. Its README.md shows how to use it.")
    else:
        api.export(run, file)
        say(f"Wrote {manifest.name}, with {holds}, to {path}.")
        if path.is_dir():
            say("Its README.md shows how to use it.")
        elif manifest.kind == "run" and _trained(run).adapters:
            say("For PEFT adapters, give a FOLDER/. For one alone, with no sentences, add --filter N.")
    if as_json:
        print_json({"run": manifest.id, "file": str(path)})


def correct(
    run: Run,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A sentence.")],
    output: Annotated[str, typer.Argument(metavar="OUTPUT", help="What the model should write for it.")],
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Make a new run of a pretrained model that follows a correction, with no training."""
    from lems_app.experiments.correction import corrected_run

    manifest = corrected_run(_trained(run), source, output, name)
    say(*manifest.details["findings"])
    if as_json:
        print_json({"run": manifest.id, "name": manifest.name, "metrics": manifest.details["metrics"]})
    else:
        show(f"Stored as {manifest.name} ({manifest.id}).")


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `lems export` wrote.")],
    as_json: Json = False,
) -> None:
    """Add an exported run or study, and print its id."""
    from lems_app.store import Store
    from lems_app.store.archive import import_run

    store = Store()
    with file.open("rb") as opened:
        manifest = import_run(store, opened, str(file))
    say(f"Imported {manifest.name}.")
    if as_json:
        print_json(_record(store, manifest))
    else:
        show(manifest.id)


def _trained(run: str) -> "StoredRun":
    from lems_app.experiments.runs import Run as StoredRun
    from lems_app.store import Store

    store = Store()
    return StoredRun(store, store.find(run, "run"))


def _record(store: "Store", manifest: "Manifest") -> dict[str, Any]:
    return {
        "run": manifest.id,
        "name": manifest.name,
        "kind": manifest.kind,
        "created": manifest.created,
        "bytes": store.size(manifest),
        "demo": store.is_shipped(manifest.id),
        "folder": str(store.folder(manifest)),
    }
