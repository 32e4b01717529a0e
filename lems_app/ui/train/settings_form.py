"""A form for any config, drawn from its fields' metadata. An empty box leaves its setting as it is."""

from collections.abc import Container
from dataclasses import Field, fields
from typing import Any

import streamlit as st

from lems_app.ui.text import literal


def changed_settings(config: type, without: Container[str] = ()) -> dict[str, Any]:
    """What the user has filled in. It can be asked before the form is drawn."""
    filled = {item.name: st.session_state.get(_key(config, item)) for item in fields(config)}
    return {name: value for name, value in filled.items() if value is not None and name not in without}


def settings_form(config: Any, without: Container[str] = ()) -> None:
    """The values of `config` show through the empty boxes."""
    items = [item for item in fields(config) if item.name not in without]
    for stage in dict.fromkeys(item.metadata["stage"] for item in items):
        st.markdown(f"**{stage.capitalize()}**")
        members = [item for item in items if item.metadata["stage"] == stage]
        for start in range(0, len(members), 2):
            for column, item in zip(st.columns(2), members[start : start + 2], strict=False):
                with column:
                    _box(item, getattr(config, item.name), _key(type(config), item))


def _box(item: Field[Any], value: Any, key: str) -> None:
    kind, allowed = item.metadata["kind"], item.metadata["allowed"]
    label = item.name.replace("_", " ").capitalize()
    shared: dict[str, Any] = {
        "key": key,
        "help": literal(item.metadata["about"]),
        "placeholder": _spelt(value),
    }
    if kind in (str, bool):
        st.selectbox(label, allowed or (True, False), index=None, format_func=_spelt, **shared)
    else:
        least, most = map(kind, allowed)
        st.number_input(label, least, most, value=None, format="%d" if kind is int else "%g", **shared)


def _spelt(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "from the data" if value is None else str(value)


def _key(config: type, item: Field[Any]) -> str:
    return f"{config.__name__}-{item.name}"
