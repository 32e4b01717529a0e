"""A line about a stored run of any kind, from its manifest alone."""

from typing import Any

from bitext.wording import counted
from lems_analysis.metrics import METRICS
from lems_app.store import Manifest
from lems_core import LEMSConfig


def summary(manifest: Manifest) -> str:
    details = manifest.details
    parts = [details.get("dataset")]
    if manifest.kind == "run":
        filters, metric = len(details["latent"]["cluster_sizes"]), details["metric"]
        config = LEMSConfig.from_record(details["recipe"]["config"])
        scores = [f"{scores[metric]:.1f} on {split}" for split, scores in details["metrics"].items()]
        parts += [
            ", ".join(config.traits),
            f"{config.variant}, {counted(filters, 'filter')}",
            scores and f"{METRICS[metric].name} {', '.join(scores)}",
        ]
    elif manifest.kind == "evaluation":
        systems = counted(len(details["systems"]), "system")
        parts += [f"{counted(details['sentences'], 'sentence')}, {systems}", details.get("best")]
    elif manifest.kind == "study":
        parts.append(details["verdict"])
    else:
        metrics = details["metrics"]
        parts += [
            f"{name.replace('_', ' ')} {metrics[name]:.1f} (untrained {metrics[f'{name}_untrained']:.1f})"
            for name in ("bitoken_recovery", "order_accuracy")
            if metrics.get(name) is not None
        ]
    return " · ".join(filter(None, parts))


def describe_groups(groups: dict[str, Any]) -> str:
    """For a run that is routed by a column."""
    filters = ", ".join(f"{number} for {value}" for number, value in enumerate(groups["values"]))
    return (
        f"The filters follow the column “{groups['column']}”: {filters}. A sentence without it goes by a "
        f"classifier on T(h), which is right for {groups['accuracy']:.0f}% of sentences that it has not seen."
    )


def group_verdict(manifest: Manifest) -> list[str]:
    """Of a run that has a filter for a chosen group: whom it is for, then whether it helped."""
    found = manifest.details.get("group")
    return [f"Filter 1 is for {found['label']}.", *manifest.details["findings"]] if found else []


def filter_names(manifest: Manifest) -> list[str]:
    """With whom each is for, where the user chose that."""
    details = manifest.details
    groups = (details["latent"].get("groups") or {}).get("values", [])
    if "group" in details:
        groups = ["the rest", details["group"]["label"]]
    count = len(details["latent"]["cluster_sizes"])
    return [f"Filter {number}" + (f": {groups[number]}" if groups else "") for number in range(count)]
