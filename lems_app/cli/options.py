"""The arguments and options that several commands share, and what they parse into."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitext import Dataset, InputError
from lems_app.cli.output import say
from lems_core.config import PRESETS, LEMSConfig

if TYPE_CHECKING:
    from lems_app.experiments.stages import Recipe
    from lems_app.store import Store

INPUT_ROW = "input row"  # a column, where some lines of a test set were skipped

Run = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, name or folder.")]
Detach = Annotated[bool, typer.Option("--detach", help="Work in the background; `lems jobs` follows it.")]
Data = Annotated[
    list[str],
    typer.Argument(metavar="DATA", help="A data set's name, one file, or two line-aligned files."),
]
Dev = Annotated[
    list[str] | None,
    typer.Option("--dev", metavar="FILE", help="Dev pairs. Give it twice for two line-aligned files."),
]
Test = Annotated[
    list[str] | None,
    typer.Option("--test", metavar="FILE", help="Test pairs. Give it twice for two line-aligned files."),
]
Limit = Annotated[
    int | None, typer.Option("--limit", min=1, help="Keep a seeded sample of this many training pairs.")
]
Preset = Annotated[str, typer.Option("--preset", help=f"One of {', '.join(PRESETS)}.")]
Model = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME_OR_FOLDER", help="Build on a pretrained model, such as google-t5/t5-small."
    ),
]
Prompt = Annotated[
    str | None,
    typer.Option(
        "--prompt", help="For a pretrained model: goes before each source, or around it if it holds {}."
    ),
]
Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda, cuda:N or mps.")]
Name = Annotated[str | None, typer.Option("--name", help="What to call the result.")]
RouteBy = Annotated[
    str | None,
    typer.Option("--route-by", metavar="COLUMN", help="Give each of this column's values a filter."),
]
Facts = Annotated[
    str | None,
    typer.Option("--facts", metavar="FILE", help="A fact file, or a data set, that the targets run against."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. `lems settings` lists them."),
]

# For each field of ReadOptions: its type, its flag, what stands for its value, and its help.
_READER_FLAGS: dict[str, tuple[Any, str, str | None, str]] = {
    "source": (str, "--source", "COLUMN", "The source column's name or number."),
    "target": (str, "--target", "COLUMN", "The target column's name or number."),
    "header": (bool, "--header/--no-header", None, "Whether the first row names the columns."),
    "delimiter": (str, "--delimiter", None, "tab, comma, semicolon, space, or the sign itself."),
    "sheet": (str, "--sheet", None, "The worksheet's name or number."),
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the reader's flags, which reach it as its keyword `options`, a ReadOptions."""

    @wraps(command)
    def with_flags(**given: Any) -> None:
        from bitext.readers import ReadOptions

        options = ReadOptions(**{name: given.pop(name) for name in _READER_FLAGS})
        command(**given, options=options)

    parameters = [own for own in signature(command).parameters.values() if own.name != "options"]
    for name, (kind, flag, metavar, about) in _READER_FLAGS.items():
        option = typer.Option(flag, metavar=metavar, help=about, rich_help_panel="Reading your own files")
        annotation: Any = Annotated[kind | None, option]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(with_flags)["__signature__"] = signature(command).replace(parameters=parameters)
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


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
    from lems_core.backbone import backbone_class
    from lems_core.geo import Geobase

    if facts:
        text = load_facts(facts)
        Geobase.from_text(text)  # refuse a faulty file before the training, not after it
        dataset = replace(dataset, facts=text)
    recipe = Recipe.of(store, store.put_dataset(dataset), config, device)
    backbone = backbone_class(config)
    for caution in backbone.cautions(recipe.config, list(dataset.splits.values())):
        say(f"Warning: {caution}")
    announce_download(backbone.download(recipe.config))
    return recipe


def announce_download(download: str | None) -> None:
    if download:
        say(f"This downloads {download}, once.")
