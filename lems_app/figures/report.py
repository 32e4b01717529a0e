"""An analysis as one HTML page, which loads nothing and runs nothing, and as a card in a notebook."""

from collections.abc import Sequence
from importlib.resources import files

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from bitext.marks import without_control_codes
from bitext.wording import counted
from lems_analysis.headlines import Headline, headlines
from lems_analysis.view import SystemView
from lems_app.figures import errors
from lems_app.figures.errors import TitledTable
from lems_app.figures.examples import examples_table
from lems_app.figures.markup import joined

_EXAMPLES = 8


def stylesheet() -> Markup:
    return Markup(_resource("errors.css"))


def report(view: SystemView, verdict: Sequence[str] = ()) -> str:
    """Any verdict on the run's own training, the view in full, and then each other system, folded."""
    analysis, systems = view.analysis, view.analysis.ranked(view.metric)
    # Given scores may cover only some systems.
    others = [
        SystemView(analysis, system, metric)
        for system in systems
        if system != view.system
        for metric in [
            next(
                each
                for each in (view.metric, *analysis.metrics.values())
                if analysis.has_scores(system, each)
            )
        ]
    ]
    template = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined).from_string(
        _resource("report.html.jinja")
    )
    page = template.render(
        view=view,
        verdict=verdict,
        others=others,
        systems=errors.systems_table(view) if others else None,
        sentences=counted(int(view.evaluation.tested.sum()), "sentence"),
        stylesheet=stylesheet(),
        headlines=headlines,
        headline_html=errors.headline_html,
        examples_of=_examples_of,
        own_tables=_own_tables,
        paired_tables=_paired_tables,
    )
    return without_control_codes(page)


def notebook_card(
    name: str, table: pd.DataFrame, view: SystemView | None = None, lines: Sequence[str] = ()
) -> str:
    found = headlines(view) if view else []
    paragraphs = [*map(Markup("<p>{}</p>").format, lines)]
    paragraphs += [Markup("<p><b>{}</b> {}</p>").format(each.text, each.detail) for each in found]
    scores = Markup(table.round(2).to_html(index=not isinstance(table.index, pd.RangeIndex)))
    return Markup("<h3>{}</h3>{}{}").format(name, scores, joined(paragraphs))


def _examples_of(view: SystemView, headline: Headline) -> TitledTable:
    return examples_table(view if headline.paired else view.alone, headline.rows, _EXAMPLES, headline.phrase)


def _paired_tables(view: SystemView) -> list[TitledTable]:
    makers = errors.scores_table, errors.slices_table, errors.groups_table, errors.usage_table
    return [*(make(view) for make in makers), examples_table(view, view.differing, 2 * _EXAMPLES)]


def _own_tables(view: SystemView) -> list[TitledTable]:
    """The weak slices, and each other table that has anything in it."""
    makers = errors.gaps_table, errors.groups_table, errors.kinds_table, errors.categories_table
    further = [
        make(view) for make in (*makers, errors.edits_table, errors.usage_table, errors.frequency_table)
    ]
    return [errors.slices_table(view), *(table for table in further if len(table.frame))]


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
