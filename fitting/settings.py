"""Config fields that carry their own description and range."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

from bitext import InputError

C = TypeVar("C")


def setting(
    default: Any, stage: str, kind: type, about: str, allowed: tuple[Any, ...] = (), since: int = 1
) -> Any:
    """`allowed` holds a text's choices or a number's bounds. `since` is the format that added the setting."""
    metadata = {"stage": stage, "kind": kind, "about": about, "allowed": allowed, "since": since}
    return field(default=default, metadata=metadata)


def stage_settings(config: Any, stage: str) -> dict[str, Any]:
    """What names a stage. A later setting counts only once it is changed, so that earlier ids stand."""
    values = [
        (item, getattr(config, item.name)) for item in fields(config) if item.metadata["stage"] == stage
    ]
    return {
        item.name: value
        for item, value in values
        if item.metadata["since"] == 1 or (value or None) != (item.default or None)
    }


def picked(kind: type[C], config: Any, **others: Any) -> C:
    """A dataclass with no optional fields, filled from the settings of the same names."""
    values = {name: getattr(config, name) for name in setting_names(kind) if name not in others}
    assert None not in values.values(), "the config is not resolved"
    return kind(**values, **others)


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
    return config(**presets[name] | checked_values(config, settings))


def checked_values(config: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Each by itself. Whether they go together is the config's to say."""
    known = {item.name: item.metadata for item in fields(config)}
    if unknown := sorted(settings.keys() - known.keys()):
        raise InputError(f"There is no setting {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return {
        name: value if value is None else _checked(name, value, **known[name])
        for name, value in settings.items()
    }


def setting_names(config: Any) -> list[str]:
    return [item.name for item in fields(config)]


def _checked(name: str, value: Any, kind: type, allowed: tuple[Any, ...], **_: Any) -> Any:
    if hasattr(value, "item"):  # a NumPy scalar
        value = value.item()
    if kind is float and type(value) is int:
        value = float(value)
    if kind is str and not allowed:
        valid, wanted = type(value) is str, "text"
    elif kind is str:
        valid, wanted = value in allowed, f"one of {', '.join(allowed)}"
    elif kind is bool:
        valid, wanted = type(value) is bool, "true or false"
    else:
        valid = type(value) is kind and allowed[0] <= value <= allowed[1]
        wanted = f"a {'whole ' if kind is int else ''}number from {allowed[0]} to {allowed[1]}"
    if not valid:
        raise InputError(f"The setting {name} must be {wanted}, not {value!r}.")
    return value
