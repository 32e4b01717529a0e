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
            ", ".join(f"one added for {label[:40]}" for label in added_groups(manifest)),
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
    """Of a run that was asked for a filter for a chosen group. The outcome comes first."""
    if not (found := manifest.details.get("group")):
        return []
    lines = manifest.details["findings"]
    return lines if "change" in found else [f"Filter 1 is for {found['label']}.", *lines]


def has_memory(manifest: Manifest) -> bool:
    return any(manifest.details.get("memory", ()))


def added_groups(manifest: Manifest) -> list[str]:
    """The labels of the groups that its last filters were added for."""
    return list(manifest.details["recipe"].get("added_groups", []))


def filter_names(manifest: Manifest) -> list[str]:
    """With whom each is for, where the user chose that."""
    details = manifest.details
    groups = (details["latent"].get("groups") or {}).get("values", [])
    if details["recipe"].get("group"):  # Format 2 replaced a run's filters by these two.
        found = details.get("group", {})
        groups = ["the rest", found["label"] if found and "change" not in found else "a chosen group"]
    count, added = len(details["latent"]["cluster_sizes"]), added_groups(manifest)
    labels = [*(groups or [""] * (count - len(added))), *added]
    return [
        f"Filter {number}: {label}" if label else f"Filter {number}" for number, label in enumerate(labels)
    ]
