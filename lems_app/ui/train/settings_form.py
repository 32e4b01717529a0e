"""A form for any config, drawn from its fields' metadata. An empty box leaves its setting as it is.

Numbers are typed in text boxes. Streamlit's number box keeps a value that it dislikes from the page, which
would then go on with the earlier one.
"""

from collections.abc import Container
from dataclasses import Field, fields
from typing import Any

import streamlit as st

from bitext import InputError
from lems_app.ui.inputs import Control, Select, Text
from lems_app.ui.text import literal


def number_box(label: str, key: str, default: object, **look: Any) -> Text:
    return Text(label, key=key, placeholder=_spelt(default), **look)


def whole_number(box: Text, default: Any, least: int, most: int) -> Any:
    """What is in a number box."""
    if (value := _number(box.value)) is None:
        return default
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"{box.label} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return value


def changed_settings(config: type, without: Container[str] = ()) -> dict[str, Any]:
    """What the user has filled in, for the config to check. It can be asked before the form is drawn."""
    filled = {}
    for item in fields(config):
        value = _box(config, item).value
        value = _number(value) if item.metadata["kind"] in (int, float) else value
        if value not in (None, "") and item.name not in without:
            filled[item.name] = value
    return filled


def settings_form(config: Any, without: Container[str] = ()) -> None:
    """The values of `config` show through the empty boxes."""
    items = [item for item in fields(config) if item.name not in without]
    for stage in dict.fromkeys(item.metadata["stage"] for item in items):
        st.markdown(f"**{stage.capitalize()}**")
        members = [item for item in items if item.metadata["stage"] == stage]
        for start in range(0, len(members), 2):
            for column, item in zip(st.columns(2), members[start : start + 2], strict=False):
                with column:
                    _box(type(config), item, getattr(config, item.name)).show()


def _box(config: type, item: Field[Any], usual: Any = None) -> Control[Any]:
    key = f"{config.__name__}-{item.name}"
    kind, allowed = item.metadata["kind"], item.metadata["allowed"]
    label, about = item.name.replace("_", " ").capitalize(), literal(item.metadata["about"])
    if kind is bool or (kind is str and allowed):
        choices = {choice: _spelt(choice) for choice in allowed or (True, False)}
        return Select(label, choices, first=None, key=key, help=about, placeholder=_spelt(usual))
    return number_box(label, key, usual, help=about)


def _number(text: str | None) -> int | float | str | None:
    """Text that is no number stays text, for a refusal to quote."""
    for parse in (int, float):
        try:
            return parse(text or "")
        except ValueError:
            continue
    return (text or "").strip() or None


def _spelt(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "from the data" if value is None else str(value)
