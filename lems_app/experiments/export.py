"""A run as a folder: what an exported file holds, with its filters as PEFT adapters and a README."""

from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZipFile

from bitext.files import replacing_folder, require_unused
from bitext.wording import counted
from lems_analysis.clusters import cluster_labels
from lems_analysis.view import SystemView
from lems_app.experiments.runs import Run
from lems_app.experiments.summaries import filter_names, has_memory
from lems_app.store.archive import write_archive

_README = """\
# {name}

A routed model from LEMS Explorer{base}.

**This folder holds the pairs that the model was trained and tested on**{also}.
Share it only where you may share them.

```python
import lems_app as lems

run = lems.open("path/to/this/folder")
run.predict(["A sentence."])
```

`lems predict path/to/this/folder` does the same. Both route each sentence and give the run's own outputs.

## Filters

| Filter | Training pairs | Distinctive words | Adapter |
|---|---|---|---|
{filters}

## Files

| Path | Holds |
|---|---|
{files}
"""
_HOLDS = {
    "data": "The pairs",
    "backbone": "What was trained of the backbone, and its settings",
    "partition": "The router",
    "filters": "The filters",
    "memory": "The memory: a vector and a token for each target token of the training pairs",
}


def export_folder(run: Run, folder: Path) -> None:
    require_unused(folder)
    with replacing_folder(folder) as draft, TemporaryFile(dir=draft) as packed:
        write_archive(run.store, run.manifest, packed)
        with ZipFile(packed) as archive:
            archive.extractall(draft)
        for number in run.adapters:
            run.model.export_filter(number, draft / f"filter-{number}")
        (draft / "README.md").write_text(_readme(run), encoding="utf-8")


def _readme(run: Run) -> str:
    stages, remembers = run.manifest.stages, has_memory(run.manifest)
    labels = cluster_labels(SystemView.of(run.analysis))
    filters = zip(filter_names(run.manifest), run.latent["cluster_sizes"], labels, strict=True)
    files: dict[str, str] = {}
    for role, holds in _HOLDS.items():
        if role != "memory" or remembers:
            path = f"stages/{stages[role]}/"  # one stage may play several roles
            files[path] = f"{files.get(path, '')} {holds}.".strip()
    if run.adapters:
        files["filter-N/"] = (
            "An ordinary PEFT adapter. Its own README shows how to use it without the router."
        )
    adapters = {number: f"`filter-{number}/`" for number in run.adapters}
    also = ", and a memory made from them" if remembers else ""
    if run.recipe.corrections:
        also += f", and {counted(len(run.recipe.corrections), 'correction')}"
    return _README.format(
        name=_code(run.name),
        base=f", on {_code(' '.join(run.config.traits))}" if run.config.traits else "",
        also=also,
        filters="\n".join(
            f"| {_code(name)} | {size:,} | {_code(words)} | {adapters.get(number, 'none')} |"
            for number, (name, size, words) in enumerate(filters)
        ),
        files="\n".join(f"| `{path}` | {holds} |" for path, holds in files.items()),
    )


def _code(text: str) -> str:
    """A user's text, which stays text in a Markdown table."""
    return "`{}`".format(" ".join(text.split()).replace("`", "'").replace("|", "\\|")) if text else ""
