"""`lems inspect`, and what can be asked of any run's outputs: `slices`, `errors` and `report`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitext import InputError
from lems_app.cli import options as shared
from lems_app.cli.output import Json, print_json, print_table, say, show

if TYPE_CHECKING:
    from bitext.readers import ReadOptions
    from lems_analysis.headlines import Headline, View
    from lems_app.figures.errors import Table

System = Annotated[str | None, typer.Option(metavar="NAME", help="Which system.", show_default="the first")]
Against = Annotated[str | None, typer.Option(metavar="NAME", help="Another system, or another run.")]
Measure = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="chrf, exact or a column of scores; -NAME where lower is better."),
]


@shared.reads_files
def inspect(
    data: Annotated[
        str,
        typer.Argument(metavar="SOURCE", help="A file of sources, a table, WMT's XML or a data set's name."),
    ],
    ref: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="References, or their column.")
    ] = None,
    system: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="A system's outputs, or their column.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="A value for each sentence: its document, domain or score."),
    ] = None,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own sentence vectors, as .npy or Parquet.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A sentence encoder on the hub, or its folder.")
    ] = None,
    page: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Also write what `lems report` would.")
    ] = None,
    facts: shared.Facts = None,
    name: shared.Name = None,
    detach: shared.Detach = False,
    as_json: Json = False,
    *,
    options: "ReadOptions",
) -> None:
    """Score any systems' outputs, find where they fail, and keep that as a run. Options may be repeated."""
    from bitext.datasets import load_facts
    from bitext.outputs import read_outputs
    from lems_analysis.headlines import View
    from lems_analysis.outputs import read_vectors
    from lems_app.cli.jobs import carry_out
    from lems_app.experiments.inspection import Inspection, InspectionRequest
    from lems_app.figures.errors import systems_table
    from lems_app.store import Store

    if page and detach:
        raise InputError("--report waits for the result. After --detach, use `lems report`.")
    outputs = read_outputs(
        data,
        references=ref or (),
        systems=_named(system, "--system"),
        columns=_named(column, "--column"),
        options=options,
        report=say,
    )
    store, given = Store(), read_vectors(vectors) if vectors else None
    with store.in_use():
        request = InspectionRequest.of(
            store, outputs, vectors=given, encoder=encoder, facts=facts and load_facts(facts), name=name
        )
        if not (manifest := carry_out(store, request, detach, as_json)):
            return
    inspection = Inspection(store, manifest)
    if page:
        _write(View.opening(inspection.analysis), page)
    if as_json:
        details = {key: manifest.details[key] for key in ("systems", "signatures", "sentences")}
        print_json({"run": manifest.id, "name": manifest.name} | details)
    else:
        view = View.opening(inspection.analysis)
        if view.analysis.standings():
            _print(systems_table(view))
        _tell(view.headlines())
        show()
        for metric, signature in inspection.signatures.items():
            show(f"{metric}: {signature}")
    say(f"Kept as {manifest.name}. See it on the Errors page of `lems app`, or in a `lems report`.")


def slices(
    run: shared.Run,
    system: System = None,
    against: Against = None,
    measure: Measure = None,
    as_json: Json = False,
) -> None:
    """The slices where a system is weak, or where its gap to another stands out, beyond chance."""
    from lems_app.figures.errors import slices_table

    view = _view(run, system, against, measure)
    if not as_json:
        show(f"{view.system} minus {view.against}" if view.against else view.system)
        if not system and (count := len(view.analysis.evaluation.systems)) > 1:
            say(f"This is the first of {count} systems. Choose another with --system.")
        _print(slices_table(view))
        for each in view.slices.slices:
            if each.query:
                show(f"Query for “{each.label}”: {each.query}")
        return
    found = view.slices
    records = [
        {
            "label": each.label,
            "query": each.query,
            "rows": _input_rows(view, each.rows),
            "delta": each.delta.value,
            "interval": each.delta.interval,
            "p_value": each.p_value,
            "inside": each.inside.value,
            "outside": each.outside,
        }
        for each in found.slices
    ]
    visible = found.visible and dict(zip(["sentences", "gap"], found.visible, strict=True))
    about = {"system": view.system, "against": view.against, "measure": view.measure.name}
    print_json({"slices": records, **about, "searched": found.searched, "visible": visible})


def errors(run: shared.Run, system: System = None, as_json: Json = False) -> None:
    """A system's kinds of error, the words that it misses or overuses, and its accuracy by word frequency."""
    from lems_app.figures.errors import frequency_table, kinds_table, usage_table

    view = _view(run, system)
    analysis = view.analysis
    if as_json:
        kinds = {kind: _input_rows(view, rows) for kind, rows in analysis.kinds(view.system).items()}
        record: dict[str, Any] = {"kinds": kinds, "system": view.system}
        frequencies = [asdict(band) for band in analysis.frequencies(view.system)]
        print_json(record | asdict(analysis.usage(view.system)) | {"frequencies": frequencies})
        return
    for table in [kinds_table, *[usage_table, frequency_table] * bool(analysis.standings())]:
        _print(table(view))


def report(
    run: shared.Run,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write, such as report.html.")],
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which system.", show_default="the best")
    ] = None,
    against: Against = None,
    measure: Measure = None,
    as_json: Json = False,
) -> None:
    """Write the Errors page as one HTML file that opens offline. It holds example sentences."""
    from lems_analysis.headlines import View
    from lems_app.experiments.summaries import group_verdict
    from lems_app.store import Store

    view, verdict = _view(run, system, against, measure), group_verdict(Store().find(run))
    _write(view if against else View.opening(view.analysis, system, measure), file, verdict)
    if as_json:
        print_json({"file": str(file)})


def _input_rows(view: "View", rows: list[int]) -> list[int]:
    from lems_analysis.evaluation import USER_COLUMN

    column = view.analysis.evaluation.table.get(USER_COLUMN + shared.INPUT_ROW)
    return rows if column is None else [*map(int, column.iloc[rows])]


def _write(view: "View", file: Path, verdict: Sequence[str] = ()) -> None:
    from lems_app.figures.report import report

    if file.suffix.lower() not in (".html", ".htm") and file.is_file():
        raise InputError(f"{file} exists, and is not a web page. Give a name that ends in .html.")
    file.write_text(report(view, verdict), "utf-8", "backslashreplace")
    say(f"Wrote {file}.")


def _named(assignments: list[str] | None, flag: str) -> dict[str, str]:
    """A file alone is named after itself."""
    named: dict[str, str] = {}
    for assignment in assignments or []:
        name, equals, file = assignment.partition("=")
        if not equals or Path(assignment[:255]).is_file():
            name, file = Path(assignment).name, assignment
        if not name.strip() or not file:
            raise InputError(f"Write {flag} NAME=FILE, not {assignment!r}.")
        if name in named:
            raise InputError(f"{flag} {name} is given twice. Give each its own name, as {flag} NAME=FILE.")
        # A shell leaves the ~ in NAME=~/FILE as it is.
        named[name] = str(Path(file).expanduser()) if file.startswith("~/") else file
    return named


def _view(run: str, system: str | None, against: str | None = None, measure: str | None = None) -> "View":
    from lems_analysis.atlas import Atlas
    from lems_analysis.headlines import View
    from lems_app.experiments.inspection import analysis_of, open_evaluation
    from lems_app.store import Store

    store = Store()
    analysis = analysis_of(open_evaluation(store, store.find(run)))
    if not analysis.atlas(system).held_out.any():
        raise InputError(
            f"{run} has no dev or test split. Try it on one: lems evaluate RUN FILE --keep NAME."
        )
    known = {key for manifest in store.manifests() for key in (manifest.id, manifest.name)}
    if against in known and against not in analysis.evaluation.systems:
        analysis.guests[str(against)] = Atlas(open_evaluation(store, store.find(str(against))))
    return View(analysis, analysis.atlas(system).system, against, measure)


def _print(table: "Table") -> None:
    show(f"\n{table.title}")
    if len(table.frame):
        print_table(list(table.frame), table.frame.itertuples(index=False))
    show(f"{'None stands out from chance. ' * table.frame.empty}{table.about}")


def _tell(headlines: list["Headline"]) -> None:
    topics = [each.topic for each in headlines]
    for at, each in enumerate(headlines):
        show(f"\n{each.topic}\n" * (topics.index(each.topic) == at) + f"  {each.text} {each.detail}".rstrip())
