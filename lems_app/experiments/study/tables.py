"""A study's report as tables: a short one to read or to typeset, and a full one to compute with."""

from dataclasses import asdict
from itertools import zip_longest
from typing import Any

import pandas as pd

from bitext.wording import counted
from lems_analysis.breakdown import MACRO
from lems_analysis.metrics import METRICS
from lems_analysis.statistics import Estimate
from lems_app.experiments.study.report import Report
from lems_app.experiments.study.verdict import signed, span


def summary(report: Report) -> pd.DataFrame:
    held_out = [split for split in report.sentences if split != "train"]
    table = []
    for row, cost in zip_longest(report.rows, report.costs):
        is_control = row.filters == 1 and row.base in ("single", "lems")
        gain = None if is_control else row.against["single"]
        table.append(
            {"Variant": row.variant, "k": row.k}
            | {split.capitalize(): f"{row.metrics[split][report.metric]:.1f}" for split in held_out}
            | {
                "Gain": signed(gain.value) if gain else "",
                "Interval": span(gain) if gain else "",
                "p": p_in_words(gain) if gain else "",
                "Silhouette": "" if row.silhouette is None else f"{row.silhouette:z.2f}",
                "Rank": f"{row.effective_rank:.1f}",
            }
            | ({"ms": f"{cost.milliseconds:.1f}", "Weights": f"{cost.weights / 1e6:.2f}M"} if cost else {})
        )
    return pd.DataFrame(table)


def caption(report: Report) -> str:
    seeds, sentences = len(report.seeds), report.sentences[report.split]
    covered = "sentences and seeds" if seeds > 1 else "sentences only"
    text = (
        f"{METRICS[report.metric].name} on {report.dataset}, over {counted(seeds, 'seed')}. "
        f"Gain is over one decoder (single) on {sentences:,} {report.split} sentences. Its 95% interval "
        f"and p cover {covered}, and are corrected for the counts tried. "
        "Rank is the latent space's effective rank."
    )
    if report.costs:
        text += " ms is the time to decode a sentence on one core. Weights counts those of all the decoders."
    return text


def p_in_words(estimate: Estimate) -> str:
    p = estimate.p_value
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def full(report: Report) -> list[dict[str, Any]]:
    """Every figure of every row, as a number."""
    table = []
    for row, cost in zip_longest(report.rows, report.costs):
        cells: dict[str, Any] = {"variant": row.variant, "filters": row.filters}
        cells |= asdict(cost) if cost else {}
        cells |= {f"{split}_{name}": x for split, found in row.metrics.items() for name, x in found.items()}
        figures = ("silhouette", "effective_rank", "clusters", "bic", "stability", "disagreement")
        cells |= {name: getattr(row, name) for name in figures}
        estimates = {f"vs_{name}": gain for name, gain in row.against.items()}
        for name, gain in (estimates | {"specialisation": row.specialisation}).items():
            if gain:
                low, high = gain.interval
                cells |= {
                    name: gain.value,
                    f"{name}_low": low,
                    f"{name}_high": high,
                    f"{name}_p": gain.p_value,
                }
        table.append(cells)
    return table


def per_seed(report: Report) -> list[dict[str, Any]]:
    return [
        {"variant": row.variant, "filters": row.filters, "seed": seed}
        | {name.replace(" ", "_"): figures[index] for name, figures in row.by_seed.items()}
        for row in report.rows
        for index, seed in enumerate(report.seeds)
    ]


def by_column(report: Report, column: str, metric: str) -> pd.DataFrame:
    """A row for each model, with its score on each value of the column, and their macro average."""
    values = [*report.rows[0].breakdowns[column].scores]
    rows = []
    for row in report.rows:
        found = row.breakdowns[column]
        scores = [*found.scores.values(), found.macro]
        rows.append([row.variant, row.k, *(round(each[metric], 2) for each in scores)])
    return pd.DataFrame(rows, columns=["Variant", "k", *values, MACRO])


def by_column_caption(report: Report, column: str, metric: str) -> str:
    return (
        f"{METRICS[metric].name} on the {report.split} split of {report.dataset}, "
        f"for each value of {column}, as a mean over {counted(len(report.seeds), 'seed')}. "
        "In the macro average, every value counts the same."
    )
