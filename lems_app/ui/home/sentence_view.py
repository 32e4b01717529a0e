"""What Home shows of one typed sentence."""

from typing import TYPE_CHECKING

import streamlit as st
from markupsafe import Markup

from lems_analysis.clusters import cluster_labels
from lems_analysis.executor import Result
from lems_analysis.view import SystemView
from lems_app.figures.markup import differences, joined, output_style, shortened, table, text_html
from lems_app.figures.sentence import attention_figure, influence_figure
from lems_app.figures.theme import WRONG, cluster_colour, translucent
from lems_app.ui.chart import chart
from lems_app.ui.glossary import HELP
from lems_app.ui.markup import bold, div, field, filter_chip, lines, muted, percent
from lems_app.ui.shell import link_to
from lems_app.ui.text import literal

if TYPE_CHECKING:
    from lems_core.explanation import BriefExplanation

_MOST_ANSWERS = 60
_MOST_BARS = 8
_ROUTED = Markup(
    "<p>This model reads a sentence into a vector, finds the <b>cluster</b> that the vector falls in, "
    "and has that cluster's own decoder, its <b>filter</b>, write the output.</p>"
)
_UNROUTED = Markup("<p>This model has no clusters: one decoder, or <b>filter</b>, writes every output.</p>")


def show_welcome(view: SystemView) -> None:
    """What stands in for the result until there is a sentence."""
    sizes, pair = view.run.latent["cluster_sizes"], view.sentences.iloc[0]
    clusters = [
        [filter_chip(number), text_html(words), muted(percent(size / sum(sizes)))]
        for number, (words, size) in enumerate(zip(cluster_labels(view)[:_MOST_BARS], sizes, strict=False))
    ]
    reference = text_html(pair["reference"], f"lems-muted {output_style(view.evaluation)}")
    sample = lines(text_html(pair["source"]), reference)
    parts = [_ROUTED if len(sizes) > 1 else _UNROUTED, field("It learnt from pairs like this", sample)]
    if len(sizes) > 1:
        parts.append(field("Its clusters, by their distinctive words", table([], clusters), "distinctive"))
    st.html(div("lems-card", *parts))
    link_to("Train", "Bring your own sentence pairs, model or outputs")


def show_result(view: SystemView, typed: str, explained: "BriefExplanation") -> None:
    parts = [field("Answer", div("lems-answer", answer_html(explained.result)))] if explained.result else []
    parts.append(field("Output", _output_html(view, explained), "token_confidence"))
    forced = ""
    if explained.filter != explained.routed_filter:
        forced = muted(f" was forced; the router chose {explained.routed_filter}")
    handler = div("lems-handler", filter_chip(explained.filter), forced)
    if len(explained.probabilities) > 1:
        parts.append(field("Handled by", handler + _routing_html(view, explained), "routing"))
    if (source := view.run.model.readable(explained.source, source=True)) != typed:
        parts.append(field("Read as", text_html(source, "lems-muted"), "read_as"))
    st.html(
        Markup('<div class="lems-card lems-result" data-sentence="{}">{}</div>').format(typed, joined(parts))
    )
    if explained.unknown_words:
        words = literal(", ".join(f"“{word}”" for word in explained.unknown_words[:12]))
        st.warning(f"Training never showed {words}, so the output may be a guess.", icon=":material/help:")
    if explained.far:
        st.warning(
            "This is far from every training sentence: 99 in 100 of them have a closer neighbour. "
            "The output and its place on the map may be wrong.",
            icon=":material/explore_off:",
        )


def answer_text(result: Result) -> str:
    if result.answer is None:
        return f"This output cannot be executed: {result.error}"
    values = [value if isinstance(value, str) else f"{round(value, 4):,}" for value in result.answer]
    return ", ".join(values) or ("Nothing: the facts lack a name here" if result.unknown_names else "Nothing")


def answer_html(result: Result) -> Markup:
    if not result.answer:
        return text_html(answer_text(result))
    style = "lems-large" if len(result.answer) < 13 else ""
    shown = text_html(answer_text(Result(answer=result.answer[:_MOST_ANSWERS])), style)
    more = len(result.answer) - _MOST_ANSWERS
    return shown + muted(f" and {more:,} more") if more > 0 else shown


def _output_html(view: SystemView, explained: "BriefExplanation") -> Markup:
    tokens = []
    for piece, probability in zip(
        _readable(view, explained.output_tokens), explained.confidences, strict=True
    ):
        word, doubt = piece.lstrip(), translucent(WRONG, round(max(0.8 - probability, 0) * 0.6, 2))
        shaded = Markup('<span title="Probability {:.2f}" style="background:{}">{}</span>').format(
            probability, doubt, word
        )
        tokens.append(piece.removesuffix(word) + shaded)
    if not tokens:
        return muted("The filter wrote nothing.")
    style = output_style(view.evaluation) or "lems-large"
    key = muted("The model was less sure of the shaded tokens. Point at one for its probability.")
    output = Markup('<div class="lems-text lems-output {}" dir="auto">{}</div>')
    return output.format(style, joined(tokens).lstrip()) + key


def _routing_html(view: SystemView, explained: "BriefExplanation") -> Markup:
    likeliest = sorted(
        range(len(explained.probabilities)), key=lambda number: -explained.probabilities[number]
    )
    rows = []
    for number in sorted(likeliest[:_MOST_BARS]):
        share = explained.probabilities[number]
        bar = Markup('<span class="lems-bar"><i style="width:{:.1%};background:{}"></i></span>').format(
            share, cluster_colour(number)
        )
        words = text_html(cluster_labels(view)[number], "lems-muted")
        rows += [bold(number), words, bar, Markup("<span>{}</span>").format(percent(share))]
    return div("lems-routing", *rows)


@st.cache_resource(max_entries=64, show_spinner="Decoding with the other filters…")
def _filter_outputs(
    _view: SystemView, _explained: "BriefExplanation", question: tuple[str, str, str]
) -> list[str]:
    from lems_core.explanation import filter_outputs

    return filter_outputs(_view.run.model.fitted, _explained)


def show_filters(view: SystemView, explained: "BriefExplanation") -> None:
    question = view.evaluation.id, explained.source, explained.prefix
    outputs = _filter_outputs(view, explained, question)
    rows = [
        [filter_chip(number), percent(share), *_output_cells(view, explained, output)]
        for number, (share, output) in enumerate(zip(explained.probabilities, outputs, strict=True))
    ]
    if len(rows) == 1:
        st.caption("This run has one filter, so there is no other to compare it with.")
    elif len(set(outputs)) == 1:
        st.caption("What each filter would write. Every filter writes the same here.")
    else:
        st.caption(
            f"What each filter would write. Marks show where it differs from filter {explained.filter}."
        )
    st.html(table(["Filter", "Routing", *_output_headings(explained)], rows))


def show_best(view: SystemView, explained: "BriefExplanation") -> None:
    from lems_core.explanation import best_probabilities

    found = zip(explained.best, best_probabilities(view.run.model.fitted, explained), strict=True)
    rows = [
        [str(rank), percent(probability), *_output_cells(view, explained, output.text)]
        for rank, (output, probability) in enumerate(found, 1)
    ]
    config = view.run.config
    if config.beam == 1:
        about = "This run decodes greedily, so it has one output."
    else:
        order = "ranked by their mean score per token" if config.length_penalty else "likeliest first"
        first = ". An output that executes and has an answer is preferred" if explained.result else ""
        about = (
            f"The different outputs in filter {explained.filter}'s beam of {config.beam}, {order}{first}. "
            "Marks show where each differs from the first."
        )
    st.caption(f"{about} A probability is the product over the tokens, with label smoothing undone.")
    st.html(table(["Rank", "Probability", *_output_headings(explained)], rows))


def show_attention(view: SystemView, explained: "BriefExplanation") -> None:
    st.caption(HELP["attention"])
    sources = [view.run.model.readable(token, source=True) for token in explained.source_tokens]
    figure = attention_figure(sources, _readable(view, explained.output_tokens), explained.attention)
    with st.container(width=max(480, 220 + 56 * len(explained.source_tokens))):
        chart(figure, key="attention", zoom=False)


def show_influences(view: SystemView, explained: "BriefExplanation") -> None:
    from lems_core.explanation import influences

    if len(explained.probabilities) == 1:
        st.info("This run has one filter, so no word can push a sentence toward another.")
        return
    st.caption(
        f"Each word is left out in turn. A bar above zero means that filter {explained.routed_filter} "
        "is less likely without that word."
    )
    model = view.run.model
    words = [(model.readable(word, source=True), push) for word, push in influences(model.fitted, explained)]
    chart(influence_figure(words, explained.routed_filter), key="word-influence", zoom=False)


def show_neighbours(view: SystemView, explained: "BriefExplanation") -> None:
    st.caption(f"The training sentences nearest in the latent space. {HELP['similarity']}")
    rows = []
    for near in explained.neighbours:
        pair = view.sentences.iloc[near.row]
        texts = text_html(pair["source"]), text_html(pair["reference"], output_style(view.evaluation))
        rows.append([f"{near.similarity:.2f}", filter_chip(pair["filter"]), *texts])
    st.html(table(["Similarity", "Filter", "Source", "Reference"], rows))


def _output_headings(explained: "BriefExplanation") -> list[str]:
    return ["Output", "Answer"] if explained.result else ["Output"]


def _output_cells(view: SystemView, explained: "BriefExplanation", output: str) -> list[Markup]:
    text, first = _readable(view, [output, explained.output])
    cells = [differences(text, first, output_style(view.evaluation))]
    if executor := view.run.executor:
        answer = answer_text(executor.execute(output))
        cells.append(text_html(shortened(answer, 90)))
    return cells


def _readable(view: SystemView, outputs: list[str]) -> list[str]:
    return [view.run.model.readable(output) for output in outputs]


DETAILS = {
    "Every filter": show_filters,
    "Best outputs": show_best,
    "Attention": show_attention,
    "Why this filter": show_influences,
    "Nearest sentences": show_neighbours,
}
