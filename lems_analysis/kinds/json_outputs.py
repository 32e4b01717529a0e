"""Outputs that should be JSON, and are not."""

import json
from collections.abc import Iterator
from typing import NoReturn

from lems_analysis.kinds.example import Example, Fault


def is_json(text: str) -> bool:
    """Whether it is an object or an array."""
    return text.lstrip().startswith(("{", "[")) and _parse_fault(text) is None


def invalid_json(example: Example) -> Iterator[Fault]:
    if (not example.references or any(map(is_json, example.references))) and (
        fault := _parse_fault(example.output)
    ):
        yield fault


def _parse_fault(text: str) -> Fault | None:
    try:
        json.loads(text, parse_int=str, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        return Fault(error.msg.removesuffix(" at"), error.pos, min(error.pos + 1, len(text)))
    except ValueError as error:
        return Fault(str(error))
    except RecursionError:
        return Fault("It is nested too deeply")
    return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
