"""Every control of every page. No other module may call Streamlit's input widgets.

A control's value is `memory()[key]`, and the widget only shows and changes that. So `value` is the same
before `show()`, after it and without it, in a closed menu, on another page and after a reload.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import streamlit as st
from markupsafe import Markup
from rich.filesize import decimal
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lems_app.ui.memory import memory, show_in_address, take_from_link
from lems_app.ui.text import literal

T = TypeVar("T")
Choices = Sequence[Any] | Mapping[Any, str]  # a mapping gives each choice its label
_CHANGED_MENU = Markup("<style>.st-key-{} button {{ border-color: #7f78f2; background: #7f78f233; }}</style>")


class Control(ABC, Generic[T]):
    """`first` is the value until the user changes it, and while their choice is not on offer.

    With `in_address`, the page's address holds the value too, so a link can set it.
    `look` goes to Streamlit's widget: `help`, `width`, `placeholder` and so on.
    """

    def __init__(
        self,
        label: str,
        *,
        key: str,
        first: T,
        in_address: bool = False,
        on_change: Callable[[T], None] = lambda value: None,
        **look: Any,
    ) -> None:
        self.label, self.key, self.first = label, key, first
        self._in_address, self._on_change, self._look = in_address, on_change, look

    @property
    def value(self) -> T:
        if self._in_address:
            take_from_link(self.key)
        return self._offered(memory()[self.key]) if self.key in memory() else self.first

    def set(self, value: T) -> None:
        """From a button's callback, or before the control is shown."""
        memory()[self.key] = value

    def reset(self) -> None:
        self.set(self.first)

    def show(self) -> T:
        value = self.value
        if self._in_address:
            show_in_address(self.key, None if value == self.first else str(value))
        # Telling the browser on every run would undo a click that is still on its way here.
        if self._is_stale(value):
            st.session_state[self.key] = value
        self._widget(value, key=self.key, on_change=self._changed, **self._look)
        return value

    def _changed(self) -> None:
        self.set(st.session_state[self.key])
        self._on_change(self.value)

    def _offered(self, value: Any) -> T:
        return value

    def _is_stale(self, value: T) -> bool:
        return self.key not in st.session_state or st.session_state[self.key] != value

    @abstractmethod
    def _widget(self, value: T, **options: Any) -> None:
        """The value goes in as the widget's default, which is what a browser shows when it draws it anew."""


class Text(Control[str]):
    def __init__(self, label: str, *, first: str = "", **options: Any) -> None:
        super().__init__(label, first=first, **options)

    def _widget(self, value: str, **options: Any) -> None:
        st.text_input(self.label, value, **options)


class Lines(Text):
    def _widget(self, value: str, **options: Any) -> None:
        st.text_area(self.label, value, **options)


class Toggle(Control[bool]):
    def __init__(self, label: str, *, first: bool = False, **options: Any) -> None:
        super().__init__(label, first=first, **options)

    def _widget(self, value: bool, **options: Any) -> None:
        st.toggle(self.label, value, **options)


class Slider(Control[T]):
    """A whole number from `least` to `most`; or a range of them, if `first` is a pair."""

    def __init__(self, label: str, least: int, most: int, *, first: T, **options: Any) -> None:
        super().__init__(label, first=first, min_value=least, max_value=most, **options)

    def _widget(self, value: Any, **options: Any) -> None:
        st.slider(self.label, value=value, **options)


class _Choice(Control[T]):
    def __init__(self, label: str, choices: Choices, **options: Any) -> None:
        self.choices = dict(choices) if isinstance(choices, Mapping) else {c: str(c) for c in choices}
        options.setdefault("first", next(iter(self.choices), None))
        super().__init__(label, **options)

    def _allows(self, choice: Any) -> bool:
        return choice in self.choices or self._look.get("accept_new_options", False)

    def _offered(self, value: Any) -> T:
        return value if self._allows(value) else self.first

    def _is_stale(self, value: T) -> bool:
        """The browser knows a choice by its label, so it must also be told when the labels change."""
        before = st.session_state.get(f"labels of {self.key}")
        st.session_state[f"labels of {self.key}"] = self.choices
        return before != self.choices or super()._is_stale(value)

    def _label(self, choice: Any) -> str:
        return self.choices.get(choice, str(choice))


class Select(_Choice[Any]):
    """One choice from a list that drops down. With `first=None`, it can be left empty."""

    def _is_stale(self, value: Any) -> bool:
        """One that can be emptied has no default but None."""
        return super()._is_stale(value) or (self.first is None and value is not None)

    def _widget(self, value: Any, **options: Any) -> None:
        index = None if self.first is None else list(self.choices).index(value)
        st.selectbox(self.label, list(self.choices), index, self._label, **options)


class Switch(_Choice[Any]):
    """One choice from a row of buttons."""

    def _widget(self, value: Any, **options: Any) -> None:
        st.segmented_control(
            self.label, list(self.choices), default=value, required=True, format_func=self._label, **options
        )


class Steps(_Choice[Any]):
    """One choice along a slider."""

    def _widget(self, value: Any, **options: Any) -> None:
        st.select_slider(self.label, list(self.choices), value, self._label, **options)


class Tabs(_Choice[str]):
    def __init__(self, names: Sequence[str], *, key: str) -> None:
        super().__init__("", names, key=key)

    @contextmanager
    def opened(self) -> Iterator[str]:
        """The block is given the open tab's name, and draws inside that tab."""
        name = self.show()
        with self._containers[name]:
            yield name

    def _is_stale(self, value: str) -> bool:
        return True  # Streamlit would take tabs with a new default for new tabs

    def _widget(self, value: str, **options: Any) -> None:
        self._containers = dict(zip(self.choices, st.tabs(list(self.choices), **options), strict=True))


class Pills(_Choice[list[Any]]):
    """Any number of choices from a row of buttons."""

    def __init__(self, label: str, choices: Choices, *, first: Iterable[Any] = (), **options: Any):
        super().__init__(label, choices, first=list(first), **options)

    def _offered(self, value: Any) -> list[Any]:
        return list(filter(self._allows, value))

    def _widget(self, value: list[Any], **options: Any) -> None:
        choices = list(self.choices)
        st.pills(
            self.label, choices, selection_mode="multi", default=value, format_func=self._label, **options
        )


class MultiSelect(Pills):
    """Any number of choices from a list that drops down."""

    def _widget(self, value: list[Any], **options: Any) -> None:
        st.multiselect(
            self.label, list(dict.fromkeys([*self.choices, *value])), value, self._label, **options
        )


class Files(Control[list[UploadedFile]]):
    """Files stay, listed under the box, until they are removed. Streamlit's own list cannot be restored."""

    def __init__(self, label: str, *, several: bool = True, **options: Any) -> None:
        super().__init__(label, first=[], accept_multiple_files=several, **options)

    @property
    def _box(self) -> str:
        return f"{self.key}-{st.session_state.setdefault(f'boxes of {self.key}', 0)}"

    def _changed(self) -> None:
        if new := st.session_state.get(self._box):
            self.set([*self.value, *new] if isinstance(new, list) else [new])
            st.session_state[f"boxes of {self.key}"] += 1  # a new, empty box

    def _is_stale(self, value: list[UploadedFile]) -> bool:
        return False

    def _widget(self, value: list[UploadedFile], **options: Any) -> None:
        with st.container(key=self.key, gap="xsmall"):
            options["key"] = self._box
            st.file_uploader(self.label, **options)
            for file in value:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(
                        f":material/description: **{literal(file.name)}** :gray[{decimal(file.size)}]"
                    )
                    st.button(
                        "Remove",
                        key=f"remove-{file.file_id}",
                        on_click=self.set,
                        args=[[other for other in value if other is not file]],
                        type="tertiary",
                        icon=":material/close:",
                    )


def menu(label: str, controls: Sequence[Control[Any]], *, key: str, note: str = "", **look: Any) -> None:
    """A button that opens some controls. It is coloured while any of them is changed."""
    # A browser would not hear of a new value in a closed popover, so the controls are there only when open.
    popover = st.popover(label, key=key, on_change="rerun", **look)
    if popover.open:
        with popover:
            for control in controls:
                control.show()
            if note:
                st.caption(note)
    if any(control.value != control.first for control in controls):
        # Not by the popover's `type`: when that changes, it closes.
        st.html(_CHANGED_MENU.format(key))


def text_to_act_on(label: str, first: str, button: str, **look: Any) -> str | None:
    """For a dialog: the text, once the button or Enter is pressed. Nothing is kept."""
    with st.form(label, border=False):
        text = st.text_input(label, first, **look)
        return text if st.form_submit_button(button, type="primary") else None


def file_to_act_on(label: str, **look: Any) -> UploadedFile | None:
    """For a dialog: the file, once it has arrived. Nothing is kept."""
    return st.file_uploader(label, **look)
