"""Scores as a table for people."""

import typer


def print_scores(scores: dict[str, dict[str, float]]) -> None:
    """`scores` holds a column of metrics for each split."""
    from lems_core.metrics import METRIC_NAMES

    if not scores:
        typer.echo("No pairs were held out, so there are no scores.")
        return
    typer.echo(" " * 20 + "".join(f"{split:>8}" for split in scores))
    for metric, name in METRIC_NAMES.items():
        if cells := [f"{column[metric]:>8.1f}" for column in scores.values() if metric in column]:
            typer.echo(f"{name:<20}{''.join(cells)}")
