"""`lems study`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import lems_app as lems
from bitext import InputError
from lems_app.cli import options as shared
from lems_app.cli.jobs import JobRunner
from lems_app.cli.output import Json, print_frame, print_json, show, write_table
from lems_app.experiments.study.design import (
    DEFAULT_COUNTS,
    DEFAULT_SEEDS,
    parse_counts,
)
from lems_core.config import VARIANTS

if TYPE_CHECKING:
    from lems_app.experiments.study.stored import Study

_ALL_VARIANTS = ",".join(VARIANTS)
Counts = Annotated[str, typer.Option("--filters", help="Filter counts, such as 1-6 or 1,2,4.")]
Seeds = Annotated[int, typer.Option("--seeds", help="How many times each model is trained.")]
Variants = Annotated[
    str, typer.Option("--variants", help="Which to train; lems and single always are. wide is also offered.")
]
Compare = Annotated[
    list[str] | None,
    typer.Option(
        "--compare",
        metavar="NAME=VALUE[,NAME=VALUE]",
        help="Add an arm with these settings changed, and its own controls. May be repeated.",
    ),
]
Measure = Annotated[
    str | None,
    typer.Option(
        "--measure",
        metavar="NAME",
        help="The metric in the table of --by, such as wer.",
        show_default="the main one",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", help="Models trained at once.", show_default="one for each core; 1 on a GPU"),
]
Slurm = Annotated[bool, typer.Option("--slurm", help="Train on a Slurm cluster, over a shared LEMS_HOME.")]
Sbatch = Annotated[
    list[str] | None,
    typer.Option("--sbatch", metavar="NAME=VALUE", help="An option of sbatch, such as partition=gpu."),
]


@shared.trains
def study(
    *,
    filters: Counts = f"{DEFAULT_COUNTS[0]}-{DEFAULT_COUNTS[-1]}",
    seeds: Seeds = DEFAULT_SEEDS,
    variants: Variants = _ALL_VARIANTS,
    compare: Compare = None,
    by: shared.By = None,
    measure: Measure = None,
    table: shared.TableFile = None,
    training: shared.Training,
    workers: Workers = None,
    slurm: Slurm = False,
    sbatch: Sbatch = None,
    detach: shared.Detach = False,
    as_json: Json = False,
) -> None:
    """Find how many filters help, against baselines and controls. Only what is new is trained."""
    from lems_analysis.metrics import METRICS
    from lems_app.experiments.study import tables
    from lems_app.jobs.slurm import Cluster

    arguments = training.arguments()
    if arguments.keys() & {"filters", "variant"}:
        raise InputError("A study tries several counts and variants: use --filters and --variants.")
    if measure and not by:
        raise InputError("--measure chooses the metric for the table of --by. Give --by too.")
    if measure and measure not in METRICS:
        raise InputError(f"There is no metric {measure!r}. Choose from: {', '.join(METRICS)}.")
    found = lems.study(
        **arguments,
        filters=parse_counts(filters),
        seeds=seeds,
        variants=[*filter(None, map(str.strip, variants.split(",")))],
        compare=[shared.parse_settings(text.split(",")) for text in compare or []],
        by=by,
        workers=workers,
        cluster=Cluster.of(sbatch or (), training.device) if slurm or sbatch else None,
        runner=JobRunner(detach, as_json),
    )
    report = found.report
    scores = found.table(measure=measure)
    caption = tables.by_column_caption(report, by, measure or report.metric) if by else tables.caption(report)
    if as_json:
        print_json(_record(found))
    else:
        print_frame(tables.summary(report))
        show(f"\n{tables.caption(report)}\n")
        if by:
            print_frame(scores)
            show(f"\n{caption}\n")
        show("\n".join(found.verdict.lines))
        show(f"\nStored as {found.manifest.name} ({found.manifest.id}). Explore it with `lems app`.")
    if table:
        write_table(
            scores if by or table.suffix.lower() == ".csv" else tables.summary(report), caption, table
        )


def _record(found: "Study") -> dict[str, Any]:
    report, best = found.report, found.report.best()
    record: dict[str, Any] = {
        "study": found.manifest.id,
        "name": found.manifest.name,
        "split": report.split,
    } | report.to_json()
    for row, shown in zip(report.rows, record["rows"], strict=True):
        del shown["breakdowns"]
        shown |= row.breakdowns[found.by].to_json() if found.by else {}
    if found.by:
        record |= (best or report.rows_of("lems")[0]).breakdowns[found.by].to_json()
    record |= {"best_filters": best and best.filters, "recommended_filters": report.recommended_filters}
    return record | {"verdict": str(found.verdict), "warnings": found.verdict.warnings}
