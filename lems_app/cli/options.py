"""The arguments and options that several commands share, and what they parse into."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitext import InputError
from lems_core.config import PRESETS, LEMSConfig

if TYPE_CHECKING:
    from bitext.readers import ReadOptions

Command = Callable[..., None]


def _checked_name(name: str | None) -> str | None:
    if name is None:
        return None
    from lems_app.store.manifest import checked_name

    return checked_name(name)


def _checked_table(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".csv", ".tex"):
        raise InputError(f"--table writes CSV or LaTeX. End the name in .csv or .tex, not {path.name!r}.")
    if path and not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write the table in.")
    return path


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
Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda, cuda:N or mps.")]
Name = Annotated[str | None, typer.Option("--name", callback=_checked_name, help="What to call the result.")]
Facts = Annotated[
    str | None,
    typer.Option("--facts", metavar="FILE", help="A fact file, or a data set, that the targets run against."),
]
By = Annotated[
    str | None,
    typer.Option(
        "--by", metavar="COLUMN", help="Score each of this column's values, with their macro average."
    ),
]
TableFile = Annotated[
    Path | None,
    typer.Option(
        "--table", metavar="FILE", callback=_checked_table, help="Also write the table, as .csv or .tex."
    ),
]
_reader_flag = partial(typer.Option, rich_help_panel="Reading your own files")


def _read_options(
    source: Annotated[
        str | None, _reader_flag(metavar="COLUMN", help="The source column's name or number.")
    ] = None,
    target: Annotated[
        str | None, _reader_flag(metavar="COLUMN", help="The target column's name or number.")
    ] = None,
    header: Annotated[bool | None, _reader_flag(help="Whether the first row names the columns.")] = None,
    delimiter: Annotated[
        str | None, _reader_flag(help="tab, comma, semicolon, space, or the sign itself.")
    ] = None,
    sheet: Annotated[str | None, _reader_flag(help="The worksheet's name or number.")] = None,
    allow_shifted: Annotated[
        bool, _reader_flag("--allow-shifted", help="Go on although the lines look shifted.")
    ] = False,
) -> "ReadOptions":
    from bitext.readers import ReadOptions

    return ReadOptions(
        source=source,
        target=target,
        header=header,
        delimiter=delimiter,
        sheet=sheet,
        allow_shifted=allow_shifted,
    )


@dataclass(frozen=True, kw_only=True)
class Training:
    """The arguments that `lems train` and `lems study` share."""

    data: Data
    preset: Annotated[str, typer.Option(help=f"One of {', '.join(PRESETS)}.")] = "default"
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_FOLDER", help="Build on a pretrained model, such as google-t5/t5-small."
        ),
    ] = None
    prompt: Annotated[
        str | None,
        typer.Option(help="For a pretrained model: goes before each source, or around it if it holds {}."),
    ] = None
    route_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Give each of this column's values a filter.")
    ] = None
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. `lems settings` lists them."),
    ] = None
    dev: Dev = None
    test: Test = None
    facts: Facts = None
    limit: Limit = None
    name: Name = None
    device: Device = "auto"
    options: "ReadOptions"

    def arguments(self, **flags: object) -> dict[str, Any]:
        """For `lems_app.train` and `lems_app.study`."""
        settings = parse_settings(
            self.settings, route_by=self.route_by, model=self.model, prompt=self.prompt, **flags
        )
        LEMSConfig.preset(self.preset, **settings)  # refuses an unknown setting, such as `name`
        ours = {
            name: getattr(self, name)
            for name in ("data", "preset", "facts", "limit", "name", "device", "options")
        }
        return settings | ours | {"dev": self.dev or (), "test": self.test or ()}


def _flag_group(name: str, build: Callable[..., object], command: Command) -> Command:
    """Typer sees the parameters of `build` in place of the command's own `name`, which gets its result."""
    flags = signature(build).parameters

    @wraps(command)
    def with_flags(**given: Any) -> None:
        built = build(**{flag: given.pop(flag) for flag in flags})
        command(**given, **{name: built})

    parameters = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for own in signature(command).parameters.values()
        for parameter in (flags.values() if own.name == name else [own])
    ]
    vars(with_flags)["__signature__"] = Signature(parameters)
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def reads_files(command: Command) -> Command:
    return _flag_group("options", _read_options, command)


def trains(command: Command) -> Command:
    return reads_files(_flag_group("training", Training, command))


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
