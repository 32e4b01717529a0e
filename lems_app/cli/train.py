"""`lems train`, `lems train-filter` and `lems settings`."""

from typing import Annotated

import typer

import lems_app as lems
from lems_app.cli import options as shared
from lems_app.cli.jobs import JobRunner
from lems_app.cli.output import (
    Json,
    print_json,
    print_scores,
    print_settings,
    print_unseen,
    say,
    show,
    unseen_record,
)
from lems_core.config import ALL_VARIANTS, EXPERIMENTAL, LEMSConfig


@shared.trains
def train(
    *,
    filters: Annotated[
        int | None,
        typer.Option(help="Clusters, each with its own decoder.", show_default=str(LEMSConfig.filters)),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Decides every random choice.", show_default=str(LEMSConfig.seed))
    ] = None,
    variant: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(ALL_VARIANTS)}.", show_default=LEMSConfig.variant)
    ] = None,
    training: shared.Training,
    detach: shared.Detach = False,
    as_json: Json = False,
) -> None:
    """Train a LEMS model and score it. A run that is already trained returns at once."""
    from lems_analysis.vectors import COLLAPSED_RANK
    from lems_app.experiments.summaries import describe_groups

    arguments = training.arguments(filters=filters, seed=seed, variant=variant)
    run = lems.train(**arguments, runner=JobRunner(detach, as_json))
    manifest = run.manifest
    rank, silhouette, sizes = (run.latent[key] for key in ("effective_rank", "silhouette", "cluster_sizes"))
    if rank < COLLAPSED_RANK:
        say(f"The latent space has collapsed (effective rank {rank:.1f}), so its clusters say little.")
    if not all(sizes):
        say("A cluster is empty, so its filter was not trained. Ask for fewer filters.")
    for finding in manifest.details.get("findings", []):
        say(finding)
    held_out = run.test_scores
    if as_json:
        shown = {key: manifest.details[key] for key in ("metric", "metrics", "latent", "signatures")}
        print_json({"run": manifest.id, "name": manifest.name} | shown | unseen_record(held_out))
        return
    print_scores(run.scores)
    print_unseen(held_out)
    separation = "" if silhouette is None else f", silhouette {silhouette:.2f}"
    show(f"Clusters of {', '.join(f'{size:,}' for size in sizes)}{separation}, effective rank {rank:.1f}.")
    if groups := run.latent.get("groups"):
        show(describe_groups(groups))
    show(f"Stored as {manifest.name} ({manifest.id}). Explore it with `lems app`.")


def train_filter(
    run: shared.Run,
    query: Annotated[
        str,
        typer.Argument(
            metavar="QUERY", help="A search of the sources, such as length>20, or a slice's label."
        ),
    ],
    planned: Annotated[
        bool, typer.Option("--planned", help="The group was chosen without looking at held-out scores.")
    ] = False,
    epochs: Annotated[
        int | None,
        typer.Option(min=1, help="In each round of the new filter's training.", show_default="from the data"),
    ] = None,
    name: shared.Name = None,
    detach: shared.Detach = False,
    as_json: Json = False,
) -> None:
    """Add a filter for some sentences, and say whether the run is better for it. The others do not change."""
    runner = JobRunner(detach, as_json)
    manifest = lems.train_filter(
        run, query, planned=planned, epochs=epochs, name=name, runner=runner
    ).manifest
    verdict = manifest.details["findings"]
    if as_json:
        print_json(
            {"run": manifest.id, "name": manifest.name, **manifest.details["group"], "verdict": verdict}
        )
    else:
        show("\n".join([*verdict, f"Stored as {manifest.name} ({manifest.id})."]))


def settings() -> None:
    """List the settings that --set can change."""
    print_settings(LEMSConfig, lambda name: name not in EXPERIMENTAL)
    show("\nOther mixtures, and tuning T. None of these has beaten one decoder in our studies.\n")
    print_settings(LEMSConfig, lambda name: name in EXPERIMENTAL)
