"""`lems study`."""

from typing import TYPE_CHECKING, Annotated

import typer

import lems_app as lems
from bitext import InputError
from lems_app.cli import options as shared
from lems_app.cli.jobs import JobRunner
from lems_app.cli.output import Json, print_json, print_table, show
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
    training: shared.Training,
    workers: Workers = None,
    slurm: Slurm = False,
    sbatch: Sbatch = None,
    detach: shared.Detach = False,
    as_json: Json = False,
) -> None:
    """Find how many filters help, against baselines and controls. Only what is new is trained."""
    from lems_app.jobs.slurm import Cluster

    arguments = training.arguments()
    if arguments.keys() & {"filters", "variant"}:
        raise InputError("A study tries several counts and variants: use --filters and --variants.")
    found = lems.study(
        **arguments,
        filters=parse_counts(filters),
        seeds=seeds,
        variants=[*filter(None, map(str.strip, variants.split(",")))],
        compare=[shared.parse_settings(text.split(",")) for text in compare or []],
        workers=workers,
        cluster=Cluster.of(sbatch or (), training.device) if slurm or sbatch else None,
        runner=JobRunner(detach, as_json),
    )
    (_print_json if as_json else _print_for_people)(found)


def _print_json(found: "Study") -> None:
    report, best = found.report, found.report.best()
    print_json(
        {"study": found.manifest.id, "name": found.manifest.name, "split": report.split}
        | report.to_json()
        | {"best_filters": best and best.filters, "recommended_filters": report.recommended_filters}
        | {"verdict": str(found.verdict), "warnings": found.verdict.warnings}
    )


def _print_for_people(found: "Study") -> None:
    from lems_app.experiments.study.tables import caption, summary

    rows, verdict = summary(found.report), found.verdict
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    show(f"\n{caption(found.report)}\n")
    show("\n".join([verdict.headline, verdict.advice, *verdict.findings, *verdict.arms, *verdict.warnings]))
    show(f"\nStored as {found.manifest.name} ({found.manifest.id}). Explore it with `lems app`.")
