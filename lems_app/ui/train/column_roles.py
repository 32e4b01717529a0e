"""What each column of a table of outputs is taken for, in boxes that change it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import streamlit as st

from bitext.outputs import Role, SystemOutputs
from bitext.outputs.columns import DESCRIPTION, DOCUMENT, SCORE, UNUSED
from bitext.readers.segments import REFERENCE, SOURCE, SYSTEM
from lems_app.ui.inputs import Pills, Select
from lems_app.ui.text import literal

_TEXTS = {SOURCE: "Source", REFERENCE: "Reference", SYSTEM: "Output"}
_OTHERS = {DOCUMENT: "Document", DESCRIPTION: "Describes the sentence", UNUSED: "Not used"}
_IN_A_ROW = 3


def choose_roles(guessed: Mapping[str, Role], files: Sequence[str], key: str) -> dict[str, Role] | None:
    """`files` are the systems that have files of their own. None while the user has changed nothing."""

    def box(title: str, systems: Sequence[str]) -> Select:
        scores = {f"{SCORE}:{system}": f"Score of {system}" for system in systems}
        scores[f"{SCORE}:"] = "Score of all systems" if len(systems) > 1 else "Score"
        if len(systems) == 1 and not guessed[title].system:
            del scores[f"{SCORE}:{systems[0]}"]
        choices, first = _TEXTS | scores | _OTHERS, _choice(guessed[title])
        return Select(
            literal(title), choices, key=f"role-{key}-{title}", first=first if first in choices else UNUSED
        )

    systems = [*(title for title in guessed if box(title, []).value == SYSTEM), *files]
    chosen = {}
    for at, title in enumerate(guessed):
        if at % _IN_A_ROW == 0:
            places = st.columns(_IN_A_ROW)
        with places[at % _IN_A_ROW]:
            choice = box(title, systems).show()
        chosen[title] = (
            guessed[title] if choice == _choice(guessed[title]) else _role(choice, title, guessed[title])
        )
    return None if chosen == guessed else chosen


def choose_directions(data: SystemOutputs, key: str) -> SystemOutputs:
    if not data.scores:
        return data
    lower = Pills(
        "Scores where lower is better",
        {metric: literal(metric) for metric in data.scores},
        first=[metric for metric, ratings in data.scores.items() if ratings.lower_is_better],
        key=f"lower-{key}-{'-'.join(data.scores)}",
        help="Choose those that count errors, such as MetricX or TER. For the others, higher is better.",
    ).show()
    scores = {
        metric: replace(ratings, lower_is_better=metric in lower) for metric, ratings in data.scores.items()
    }
    return replace(data, scores=scores)


def _choice(role: Role) -> str:
    return f"{SCORE}:{role.system}" if role.kind == SCORE else role.kind


def _role(choice: str, title: str, guessed: Role) -> Role:
    kind, _, system = choice.partition(":")
    if kind != SCORE:
        return Role(kind)
    # Columns such as stars1 and stars2, given to two systems, are one metric.
    word = re.match(r"[^\W\d_]{2,}", title)
    return Role(SCORE, guessed.metric or (word[0] if word and system else title), system)
