"""An analysis as one HTML page, which loads nothing and runs nothing."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from itertools import groupby

from bitext.wording import counted
from lems_analysis.headlines import View
from lems_app.figures import errors
from lems_app.figures.errors import Table

_EXAMPLES = 8
_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1.2rem; }
h1 { margin-bottom: 0; } h2 { margin-top: 2.6rem; } h3 { margin: 1.8rem 0 0; } h3 + p { margin-top: 0.1rem; }
h4 { margin: 1.3rem 0 0.3rem; font-size: 0.8rem; opacity: 0.62; }
summary { cursor: pointer; color: #7a72e8; } .lems-headline { margin-top: 0.6rem; }
.system { border-top: 1px solid #8884; padding: 0.6rem 0; } .system > summary { font-weight: 600; }
.lems-muted { opacity: 0.68; font-size: 0.9rem; } .lems-code { font-family: monospace; }
.lems-text { white-space: pre-wrap; overflow-wrap: break-word; unicode-bidi: isolate; }
mark { background: rgb(230 159 0 / 0.24); color: inherit; border-radius: 3px; } mark:empty { padding: 0 2px; }
.lems-scroll { overflow: auto; } tr + tr { border-top: 1px solid #8883; }
table { width: 100%; border-collapse: collapse; font-size: 0.93rem; font-variant-numeric: tabular-nums; }
th { text-align: left; font-size: 0.8rem; opacity: 0.62; white-space: nowrap; }
th, td { padding: 0.2rem 0.9rem 0.2rem 0; vertical-align: baseline; }
"""


def stylesheet() -> str:
    return files(__package__).joinpath("errors.css").read_text("utf-8")


def report(view: View, verdict: Sequence[str] = ()) -> str:
    """Any verdict on the run's own training, the view in full, and then each other system, folded."""
    analysis, evaluation = view.analysis, view.analysis.evaluation
    sentences = counted(int(analysis.atlas().held_out.sum()), "held-out sentence")
    parts = [
        f"<h1>{escape(evaluation.name)}</h1>",
        _note(f"{sentences}, analysed by LEMS Explorer."),
        *(f"<p>{escape(line)}</p>" for line in verdict),
        _headlines(view),
    ]
    if len(analysis.standings()) > 1:
        parts.append(_section(errors.systems_table(view)))
    if view.against:
        comparison = analysis.comparison(view.system, view.against)
        tables = [errors.scores_table(comparison, view.against, view.system)] if comparison.scores else []
        tables += [table(view) for table in (errors.slices_table, errors.groups_table, errors.usage_table)]
        examples = errors.examples_table(view, comparison.differing, 2 * _EXAMPLES)
        parts += [
            f"<h2>{escape(view.system)} against {escape(view.against)}</h2>",
            *map(_section, [*tables, examples]),
        ]
    parts += [f"<h2>{escape(view.system)}</h2>", _details(view.alone)]
    others = [system for system in analysis.ranked() if system != view.system]
    parts += ["<h2>The other systems</h2>"] * bool(others)
    for system in others:
        # A user's column may score only some systems.
        other = replace(
            view.alone, system=system, key=view.key if analysis.has_measure(system, view.key) else None
        )
        body = _headlines(other, ranking=False) + _details(other)
        parts.append(f'<details class="system"><summary>{escape(system)}</summary>{body}</details>')
    parts += [
        _note(f"sacreBLEU's signature for {name}: {text}") for name, text in evaluation.signatures.items()
    ]
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(evaluation.name)}: errors</title><style>{_STYLE}{stylesheet()}</style>\n"
        + "\n".join(parts)
        + "\n</html>\n"
    )


def _headlines(view: View, ranking: bool = True) -> str:
    parts = []
    for topic, headlines in groupby(view.headlines(ranking), lambda each: each.topic):
        parts.append(f"<h4>{topic}</h4>")
        for each in headlines:
            parts.append(errors.headline_html(each))
            if each.rows:
                examples = errors.examples_table(view if each.paired else view.alone, each.rows, _EXAMPLES)
                parts.append(
                    f"<details><summary>Examples</summary>{_note(examples.about)}{examples.html}</details>"
                )
    return "".join(parts)


def _details(view: View) -> str:
    tables = [errors.slices_table, errors.groups_table, errors.kinds_table]
    tables += [errors.usage_table, errors.frequency_table] * bool(view.analysis.standings())
    return "".join(_section(table(view)) for table in tables)


def _section(table: Table) -> str:
    return f"<h3>{escape(table.title)}</h3>{_note(table.about)}{table.html}"


def _note(text: str) -> str:
    return f'<p class="lems-muted">{escape(text)}</p>'
