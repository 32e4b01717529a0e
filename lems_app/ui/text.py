"""Users' text, shown as typed where Streamlit would read it as Markdown or HTML."""

import re

import streamlit as st

from lems_app.figures.markup import text_html

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds emoji codes, arrows, dashes and addresses after it has undone the backslashes.
_REWRITTEN = re.compile(r":(?=[\w+/-]+:|//)|(?<!\S)(?:<(?=-|=)|-(?=>|-(?!\S))|[>~](?==))|www(?=\.)|@")
_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """Markdown that reads as `text`: for labels, captions, alerts, help, and the options of pills."""
    unmatched = _REWRITTEN.sub(rf"\g<0>{_WORD_JOINER}", str(text))
    escaped = _PUNCTUATION.sub(r"\\\g<0>", unmatched)
    return "  \n".join(line.strip() for line in escaped.splitlines())


def show_text(text: object, style: str = "") -> None:
    st.html(text_html(text, style))
