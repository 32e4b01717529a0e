"""Config fields that carry their own description and range."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

from bitext import InputError

C = TypeVar("C")


def setting(default: Any, stage: str, kind: type, about: str, allowed: tuple[Any, ...] = ()) -> Any:
    """`allowed` holds a text setting's choices, or a number's least and greatest value."""
    return field(default=default, metadata={"stage": stage, "kind": kind, "about": about, "allowed": allowed})


def check_settings(config: Any) -> None:
    """For a frozen config's `__post_init__`. None passes where it is the default."""
    for item in fields(config):
        value = getattr(config, item.name)
        if value is not None or item.default is not None:
            object.__setattr__(config, item.name, _checked(item.name, value, **item.metadata))


def from_preset(
    config: type[C], presets: Mapping[str, dict[str, Any]], name: str, settings: dict[str, Any]
) -> C:
    if name not in presets:
        raise InputError(f"There is no preset {name!r}. Choose from: {', '.join(presets)}.")
    known = setting_names(config)
    if unknown := sorted(settings.keys() - set(known)):
        raise InputError(f"There is no setting {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return config(**presets[name] | settings)


def setting_names(config: Any) -> list[str]:
    return [item.name for item in fields(config)]


def _checked(name: str, value: Any, kind: type, allowed: tuple[Any, ...], **_: str) -> Any:
    if hasattr(value, "item"):  # a NumPy scalar
        value = value.item()
    if kind is float and type(value) is int:
        value = float(value)
    if kind is str:
        valid, wanted = value in allowed, f"one of {', '.join(allowed)}"
    elif kind is bool:
        valid, wanted = type(value) is bool, "true or false"
    else:
        valid = type(value) is kind and allowed[0] <= value <= allowed[1]
        wanted = f"a {'whole ' if kind is int else ''}number from {allowed[0]} to {allowed[1]}"
    if not valid:
        raise InputError(f"The setting {name} must be {wanted}, not {value!r}.")
    return value
