"""Options of the commands that train, their settings, and the recipe of a LEMS model."""

import json
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitext import Dataset, InputError
from lems_core.config import PRESETS, LEMSConfig

if TYPE_CHECKING:
    from lems_app.experiments.stages import Recipe
    from lems_app.store import Store

Preset = Annotated[str, typer.Option("--preset", help=f"One of {', '.join(PRESETS)}.")]
Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda, cuda:N or mps.")]
Name = Annotated[str | None, typer.Option("--name", help="What to call the result.")]
Facts = Annotated[
    str | None,
    typer.Option("--facts", metavar="FILE", help="A fact file, or a data set, that the targets run against."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. `lems settings` lists them."),
]


def parse_settings(assignments: list[str] | None, **flags: object) -> dict[str, Any]:
    """What --set says, and over it each of `flags` that was given."""
    settings = {}
    for assignment in assignments or []:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"Write a setting as NAME=VALUE, such as epochs=5, not {assignment!r}.")
        settings[name.replace("-", "_")] = _value(text)
    return settings | {name: value for name, value in flags.items() if value is not None}


def _value(text: str) -> Any:
    for parse in (int, float, json.loads):
        try:
            return parse(text.lower())
        except ValueError:
            continue
    return text


def make_recipe(
    store: "Store", dataset: Dataset, facts: str | None, config: LEMSConfig, device: str
) -> "Recipe":
    from bitext.datasets import load_facts
    from lems_app.experiments.stages import Recipe
    from lems_core.geo import Geobase

    if facts:
        text = load_facts(facts)
        Geobase.from_text(text)  # refuse a faulty file before the training, not after it
        dataset = replace(dataset, facts=text)
    return Recipe.of(store, store.put_dataset(dataset), config, device)


def settings() -> None:
    """List the settings that --set can change."""
    print_settings(LEMSConfig)


def print_settings(config: type) -> None:
    for setting in fields(config):
        about, allowed = setting.metadata["about"], setting.metadata["allowed"]
        joiner = ", " if setting.metadata["kind"] is str else " to "
        values = joiner.join(map(str, allowed)) or "true, false"
        default = "from the data" if setting.default is None else str(setting.default).lower()
        typer.echo(f"{setting.name:<22}{about}\n{'':<22}{values}; default: {default}")
