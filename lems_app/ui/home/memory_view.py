"""Home for a pretrained model: the pairs that an output drew on, and correcting an output."""

from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import streamlit as st
from markupsafe import Markup

from bitext.wording import counted
from lems_analysis.view import SystemView
from lems_app.experiments.correction import corrected_run
from lems_app.experiments.runs import Run
from lems_app.figures.markup import joined, output_style, shortened, table, text_html
from lems_app.figures.theme import translucent
from lems_app.ui.inputs import Select, text_to_act_on
from lems_app.ui.markup import bold, div, lines, muted, percent
from lems_app.ui.shell import guarded, select
from lems_app.ui.text import literal

if TYPE_CHECKING:
    from lems_core.explanation import BriefExplanation

_MOST_PAIRS = 8
_NOTICEABLE = 0.05  # of a token's probability
_SHADE = "#009e73"
_TOKEN = Markup('<span title="{}" style="background:{};border-radius:3px">{}</span>{}')
_NUMBER = Markup('<sup class="lems-muted">{}</sup>')


class Pair(NamedTuple):
    row: int  # among the training pairs, or else among the corrections
    correction: bool


def rows_drawn_on(view: SystemView, explained: "BriefExplanation | None") -> dict[int, int]:
    """The listed training pairs, by their numbers in the list."""
    pairs = _listed(explained, _token_box(view, explained).value) if explained else []
    return {number: pair.row for number, pair in enumerate(pairs, 1) if not pair.correction}


def show_memory(view: SystemView, explained: "BriefExplanation") -> None:
    if explained.best[0].without_memory:
        st.caption("With the memory, this output never ended. So the model wrote it without the memory.")
        return
    if not _listed(explained, None):
        st.caption("The model wrote this alone: no training pair gave any token 5% of its probability.")
        return
    box, shares = _token_box(view, explained), _shares(explained)
    numbers = {pair: number for number, pair in enumerate(_listed(explained, box.value), 1)}
    st.caption(
        "The stronger a token's shade, the more of its probability came from the memory. A number names the "
        "listed pair that contributed most to the words before it. Rings mark the listed pairs on the map."
    )
    contributors = [_top_contributor(own, numbers) for own in shares]
    tokens = [
        _token_html(piece, own, None if number == following else number)
        for piece, own, number, following in zip(
            explained.output_tokens, shares, contributors, [*contributors[1:], None], strict=True
        )
    ]
    st.html(
        div("lems-drawn", text_html(joined(tokens).lstrip(), output_style(view.evaluation) or "lems-large"))
    )
    box.show()
    rows = []
    for pair, number in numbers.items():
        if pair.correction:
            (source, target), kind = view.run.recipe.corrections[pair.row], muted("Your correction")
        else:
            train = view.run.dataset.train
            source, target, kind = (
                train.sources[pair.row],
                train.targets[pair.row],
                muted(f"Pair {pair.row:,}"),
            )
        given = _given(explained, pair) if box.value is None else percent(shares[box.value][pair])
        texts = lines(text_html(source, "lems-muted"), text_html(target, output_style(view.evaluation)))
        rows.append([bold(number), given, texts, kind])
    st.html(table(["", "Gave" if box.value is None else "Share", "Source and reference", "From"], rows))


def offer_correction(view: SystemView, explained: "BriefExplanation") -> None:
    run = view.run
    if not run.config.backbone.can_remember:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Correct this output", key="correct", icon=":material/edit_note:"):
            _correct(run, explained.source, explained.output)
        if corrections := run.recipe.corrections:
            st.caption(f"This run follows {counted(len(corrections), 'correction')}.")


@st.dialog("Correct this output", width="large")
@guarded()
def _correct(run: Run, source: str, output: str) -> None:
    st.html(text_html(source, "lems-muted"))
    target = text_to_act_on("What it should be", output, "Save as a new run", max_chars=5_000)
    st.caption(
        f"The new run writes this output, and also uses it for similar sentences. "
        f"The run “{literal(run.name)}” stays as it is."
    )
    if target is not None:
        with st.spinner("Scoring the sentences near this one again", show_time=True):
            select(corrected_run(run, source, target))
        st.rerun()


def _shares(explained: "BriefExplanation") -> list[dict[Pair, float]]:
    return [{Pair(draw.row, draw.correction): draw.share for draw in draws} for draws in explained.draws]


def _listed(explained: "BriefExplanation", token: int | None) -> list[Pair]:
    """Those that gave most to one token, or to the whole output."""
    totals: Counter[Pair] = Counter()
    for place, own in enumerate(_shares(explained)):
        if token is None:
            totals.update({pair: share for pair, share in own.items() if share >= _NOTICEABLE})
        elif token == place:
            totals.update({pair: share for pair, share in own.items() if share >= 0.005})
    return [pair for pair, _ in totals.most_common(_MOST_PAIRS)]


def _token_box(view: SystemView, explained: "BriefExplanation") -> Select:
    pieces, labels = explained.output_tokens, {}
    for word in _words(pieces):
        whole = shortened("".join(pieces[word.start : word.stop]).strip(), 30)
        for place in word:
            if explained.draws and explained.draws[place] and (token := pieces[place].strip()):
                labels[place] = (
                    f"{place + 1}. {token}" if token == whole else f"{place + 1}. {token}, in {whole}"
                )
    return Select(
        "List the pairs for",
        labels,
        first=None,
        placeholder="The whole output",
        key=f"drawn-token-{hash((view.evaluation.id, explained.source, explained.output))}",
        width=260,
    )


def _top_contributor(shares: dict[Pair, float], numbers: dict[Pair, int]) -> int | None:
    listed = [pair for pair, share in shares.items() if pair in numbers and share >= _NOTICEABLE]
    return numbers[max(listed, key=shares.__getitem__)] if listed else None


def _token_html(piece: str, shares: dict[Pair, float], number: int | None) -> Markup:
    word, total = piece.lstrip(), min(sum(shares.values()), 1)
    about, shade = (
        f"{percent(total)} from {counted(len(shares), 'pair')}",
        translucent(_SHADE, round(0.45 * total, 2)),
    )
    return piece.removesuffix(word) + _TOKEN.format(
        about, shade, word, _NUMBER.format(number) if number else ""
    )


def _words(pieces: list[str]) -> list[range]:
    """The places of each word's tokens."""
    starts = [
        place
        for place, piece in enumerate(pieces)
        if not place or piece[0].isspace() or pieces[place - 1][-1].isspace()
    ]
    return [range(start, end) for start, end in pairwise([*starts, len(pieces)])]


def _given(explained: "BriefExplanation", pair: Pair) -> Markup:
    """The words of the output in which it voted for a token."""
    pieces, shares = explained.output_tokens, _shares(explained)
    marked = "".join(
        "".join(pieces[word.start : word.stop])
        if any(shares[place].get(pair, 0) >= _NOTICEABLE for place in word)
        else "\n"
        for word in _words(pieces)
    )
    return text_html(" … ".join(filter(None, map(str.strip, marked.split("\n")))))
