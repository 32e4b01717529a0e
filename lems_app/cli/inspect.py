"""`lems inspect`, and what can be asked of any run's outputs: `slices`, `errors` and `report`."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import lems_app as lems
from bitext import InputError
from bitext.wording import counted
from lems_app.cli import options as shared
from lems_app.cli.jobs import JobRunner
from lems_app.cli.output import Json, print_json, print_table, say, show

if TYPE_CHECKING:
    from bitext.readers import ReadOptions
    from lems_analysis.headlines import Headline
    from lems_analysis.regressions import Verdict
    from lems_app.experiments.explorable import Explorable
    from lems_app.figures.errors import TitledTable

REGRESSED = 3  # the exit status of a check that fails
_EXAMPLES = 3

System = Annotated[str | None, typer.Option(metavar="NAME", help="Which system.", show_default="the best")]
Against = Annotated[str | None, typer.Option(metavar="NAME", help="Another system, or another run.")]
Measure = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A metric, or a column of scores; -NAME where lower is better."),
]
Split = Annotated[str | None, typer.Option(help="Of a trained run: test, dev or both.", show_default="test")]


@shared.reads_files
def inspect(
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE", help="A file of sources, a table, one or more logs, or a data set's name."
        ),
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
    measure: Measure = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="SYSTEM", help="Say whether each other system is worse than this.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help=f"Exit with {REGRESSED} if one is, overall or in a slice.")
    ] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Score the outputs with their reasoning and special tokens.")
    ] = False,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own sentence vectors, as .npy or Parquet.")
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="Flag hallucinations and omissions with LaBSE, or another sentence encoder or its folder.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Have a model at this OpenAI-style endpoint mark errors. Its key goes in LEMS_JUDGE_KEY.",
        ),
    ] = None,
    judge_model: Annotated[str | None, typer.Option(metavar="NAME", help="The judge's model.")] = None,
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
    from lems_analysis.user_vectors import read_vectors

    if detach and (page or baseline):
        raise InputError(f"{'--report' if page else '--baseline'} waits for the result. Leave out --detach.")
    if check and not baseline:
        raise InputError("--check compares with a baseline. Name it with --baseline SYSTEM.")
    outputs = read_outputs(
        data if data[1:] else data[0],
        references=ref or (),
        systems=_named(system, "--system"),
        columns=_named(column, "--column"),
        options=options,
        verbatim=verbatim,
        report=say,
    )
    if baseline and baseline not in outputs.systems:
        raise InputError(f"The baseline {baseline} is not one of the systems: {', '.join(outputs.systems)}.")
    found = lems.inspect(
        outputs,
        vectors=read_vectors(vectors) if vectors else None,
        encoder=encoder,
        judge=judge,
        judge_model=judge_model,
        facts=facts and load_facts(facts),
        name=name,
        analyse=not baseline,
        runner=JobRunner(detach, as_json),
    )
    metric = found.analysis.metric(measure)
    verdicts = found.verdicts(baseline, measure) if baseline else {}
    if page:
        found.report(page, against=baseline, measure=measure)
        say(f"Wrote {page}.")
    if as_json:
        record: dict[str, Any] = {
            "run": found.manifest.id,
            "name": found.name,
            "systems": found.scores,
            "measure": metric.key,
        }
        record |= {
            "signatures": found.evaluation.signatures,
            "sentences": len(outputs),
            "notes": found.evaluation.notes,
        }
        judged = {name: _verdict_record(found, verdict) for name, verdict in verdicts.items()}
        print_json(record | {"verdicts": judged} if baseline else record)
    elif baseline:
        for verdict in verdicts.values():
            _print_verdict(verdict)
        if len(verdicts) > 1:
            show(f"\nThe overall 95% intervals are widened to allow for {len(verdicts)} comparisons.")
    else:
        _print_summary(found, measure)
    say(f"Kept as {found.name}. See it on the Errors page of `lems app`, or in a `lems report`.")
    if check and any(verdict.regressed for verdict in verdicts.values()):
        raise typer.Exit(REGRESSED)


def slices(
    run: shared.Run,
    system: System = None,
    against: Against = None,
    measure: Measure = None,
    split: Split = None,
    as_json: Json = False,
) -> None:
    """The slices where a system is weak, or where its gap to another stands out, beyond chance."""
    from lems_app.figures.errors import gaps_table, slices_table

    opened = _opened(run)
    view = opened.view(system, _other(opened, against), measure, split)
    found = view.findings
    if as_json:
        print_json(
            {
                "slices": [*map(opened.slice_record, found.slices)],
                "test_set": [*map(opened.slice_record, found.test_set)],
                "system": view.system,
                "against": view.against,
                "measure": view.measure.name,
                "split": view.evaluation.split,
                "searched": found.searched,
                "visible": found.minimum_detectable_effect
                and dict(zip(["sentences", "gap"], found.minimum_detectable_effect, strict=True)),
            }
        )
        return
    show(f"{view.system} minus {view.against}" if view.against else view.system)
    if not system and (count := len(view.evaluation.own_systems)) > 1:
        say(f"This is the best of {count} systems. Choose another with --system.")
    _print(slices_table(view))
    if found.test_set:
        _print(gaps_table(view))
    for each in (*found.slices, *found.test_set):
        show(f"\n{each.label}. {each.reason}".rstrip())
        if each.query:
            show(f"  Its query: {each.query}")


def errors(run: shared.Run, system: System = None, split: Split = None, as_json: Json = False) -> None:
    """A system's kinds of error, the words that it misses or overuses, and its accuracy by word frequency."""
    from lems_analysis.kinds import KINDS
    from lems_app.figures import errors as tables

    opened = _opened(run)
    view = opened.view(system, split=split)
    if not as_json:
        show(view.system)
        makers = tables.kinds_table, tables.categories_table, tables.edits_table, tables.usage_table
        for table in [make(view) for make in (*makers, tables.frequency_table)]:
            if len(table.frame):
                _print(table)
        return
    # A rule that does not apply to this task flags nothing.
    kinds: dict[str, list[int]] = {
        key: [] for key, kind in KINDS.items() if kind.tasks
    } | view.analysis.kinds(view.system)
    spans = [asdict(span) for span in view.analysis.spans(view.system) if view.evaluation.tested[span.row]]
    phrases = {
        side: [{"text": each.text, "made": each.in_outputs, "wanted": each.in_references} for each in found]
        for side, found in vars(view.usage).items()
    }
    print_json(
        {"system": view.system, "kinds": {kind: opened.input_rows(rows) for kind, rows in kinds.items()}}
        | phrases
        | {
            "frequencies": [*map(asdict, view.frequencies)],
            "edits": [asdict(edit) | {"rows": opened.input_rows([*edit.rows])} for edit in view.edits()],
            "spans": [span | {"row": opened.input_rows([span["row"]])[0]} for span in spans],
        }
    )


def report(
    run: shared.Run,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write, such as report.html.")],
    system: System = None,
    against: Against = None,
    measure: Measure = None,
    split: Split = None,
    as_json: Json = False,
) -> None:
    """Write the Errors page as one HTML file that opens offline. It holds example sentences."""
    opened = _opened(run)
    opened.report(file, system, against=_other(opened, against), measure=measure, split=split)
    say(f"Wrote {file}.")
    if as_json:
        print_json({"file": str(file)})


def _opened(run: str) -> "Explorable":
    opened = lems.open(run)
    if opened.manifest.kind != "evaluation":
        opened.store.find(opened.manifest.id, "run")  # says what it is instead
    return opened


def _other(opened: "Explorable", against: str | None) -> "str | Explorable | None":
    """A name that is not of a second system may be another run's. A run's only system has the run's name."""
    runs = {key for manifest in opened.store.manifests() for key in (manifest.id, manifest.name)}
    if len(opened.evaluation.systems) > 1:
        runs -= set(opened.evaluation.systems)
    return _opened(against) if against and against in runs - {opened.name} else against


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


def _verdict_record(opened: "Explorable", verdict: "Verdict") -> dict[str, Any]:
    gain = verdict.overall.gain
    plain = verdict.view.gap_without_typography if verdict.overall.favours else None
    return {
        "measure": verdict.overall.metric,
        "delta": gain.value,
        "interval": gain.interval,
        "p_value": gain.p_value,
        "outcome": verdict.outcome,
        "without_typography": plain and {"delta": plain.gain.value, "interval": plain.gain.interval},
        "slices": [*map(opened.slice_record, verdict.slices)],
        "broken": opened.input_rows(verdict.broken),
        "fixed": opened.input_rows(verdict.fixed),
    }


def _print_summary(opened: "Explorable", measure: str | None) -> None:
    from lems_analysis.headlines import headlines
    from lems_app.figures.errors import systems_table

    view = opened.view(measure=measure).against_best
    _print(systems_table(view))
    _tell(headlines(view))
    show()
    for metric, signature in view.evaluation.signatures.items():
        show(f"{metric}: {signature}")


def _print_verdict(verdict: "Verdict") -> None:
    from lems_analysis import headlines
    from lems_app.figures.markup import shortened

    view, baseline = verdict.view, str(verdict.view.against)
    behind = f", and it fell behind in {counted(len(verdict.slices), 'slice')}" if verdict.slices else ""
    outcome = {"better": "is better than", "worse": "is worse than", "tie": "ties with"}[verdict.outcome]
    show(f"\n{view.system} {outcome} {baseline} overall{behind}.")
    show("  " + " ".join(headlines.verdict(view, baseline, view.system, verdict.overall)))
    _tell(headlines.slice_headline(view, each, "Where it fell behind") for each in verdict.slices)
    changes = {"From right to wrong": verdict.broken, "From wrong to right": verdict.fixed}
    if view.evaluation.scorer.prose and not view.measure.right_or_wrong:  # another wording need not be wrong
        changes = {
            f"Worse by {view.measure.name}": verdict.fallen,
            "No longer the same as a reference": verdict.broken,
            "Now the same as a reference": verdict.fixed,
        }
    old, new = (view.analysis.sentences(system) for system in (baseline, view.system))
    texts = [("reference", new["reference"]), (baseline, old["output"]), (view.system, new["output"])]
    for change, rows in changes.items():
        show(f"\n{change}: {counted(len(rows), 'output')}.")
        for row in rows[:_EXAMPLES]:
            for label, side in [(f"row {row}", new["source"]), *texts]:
                show(f"  {label}: {shortened(' '.join(side.iloc[row].split()), 200) or '(none)'}")


def _print(table: "TitledTable") -> None:
    show(f"\n{table.title}")
    if len(table.frame):
        print_table(list(table.frame), table.frame.itertuples(index=False))
    show(table.about if len(table.frame) else f"None was found. {table.about}")


def _tell(headlines: Iterable["Headline"]) -> None:
    topic = None
    for each in headlines:
        if each.topic != topic:
            show(f"\n{(topic := each.topic)}")
        show(f"  {each.text} {each.detail}".rstrip())
