"""The few things worth knowing about a system, in plain sentences that claim no more than was measured."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bitext.wording import counted, series
from lems_analysis.candidates import LEAST
from lems_analysis.comparison import ScorePair
from lems_analysis.judge import METRIC as JUDGE
from lems_analysis.kinds import KINDS
from lems_analysis.metrics import Metric
from lems_analysis.query import listing
from lems_analysis.statistics import Estimate, Mean
from lems_analysis.task import Task
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import Finding

_SHOWN = 3  # of each topic
_OFTEN = 0.005  # a kind of error in this share of the outputs gets its own headline
_FEW_UNITS = 6
_WRONG = "What goes wrong"
_MARKERS = {"mqm": "MQM raters", "xcomet": "xCOMET", "judge": "The judge"}  # by a span's origin


@dataclass(frozen=True, kw_only=True)
class Headline:
    topic: str
    text: str
    detail: str = ""
    rows: list[int] = field(default_factory=list)  # its examples
    query: str = ""  # that finds them
    phrase: str = ""  # to be marked in them
    paired: bool = False  # whether they are examples of two systems


def headlines(view: SystemView, ranking: bool = True) -> list[Headline]:
    found = [*_ranking(view), *_scores(view)] if ranking else []
    if view.against:
        found += _slices(view, "Where they differ")
    view = view.alone
    found += [*_slices(view, "Where it is weak"), *_test_set(view)]
    return [*found, *_marked(view), *_kinds(view), *_usage(view)]


def verdict(view: SystemView, a: str, b: str, main: ScorePair | None = None) -> tuple[str, str]:
    """The outcome and its figures, with `against` called `a`. Each metric that says otherwise is named."""
    metric, (first, *others) = view.metric, view.gaps
    main = main or first
    winner, loser = (b, a) if main.favours > 0 else (a, b)
    outcome = f"{winner} scores {'better' if metric.lower_is_better else 'higher'} than {loser}"
    outcome = f"{outcome if main.favours else 'Neither is clearly better'} by {metric.name}"
    objections = [*_disagreeing_metrics(view, main, others, a, b)]
    figures = [
        f"{metric.name} is {metric.format(main.a)} for {a} and {metric.format(main.b)} for {b} on "
        f"{_sentences(view, main.sentences)}: {b} minus {a} is {with_interval(metric, main.gain)}."
    ]
    plain = view.gap_without_typography if main.favours else None
    if plain and main.is_mostly_typography(plain):
        objections.insert(0, "much of the gap is only typography")
        tie = "" if plain.favours else ", which is a tie"
        gap = with_interval(metric, plain.gain)
        figures.append(f"With case, quotes, dashes and spacing made alike, it is {gap}{tie}.")
    elif main.favours and metric.human_agreement and view.evaluation.task is Task.TRANSLATION:
        figures.append(_human_agreement(metric, main.gain.value))
    if main.gain.value and not main.favours and 1 < (count := _units(view)) < _FEW_UNITS:
        figures.append(f"With only {count} {view.evaluation.unit_name}s, even a large gap can be a tie.")
    return f"{outcome}, but {', and '.join(objections)}." if objections else f"{outcome}.", " ".join(figures)


def _human_agreement(metric: Metric, gap: float) -> str:
    starts = [start for start, _, _ in metric.human_agreement]
    at = bisect_right(starts, abs(gap)) - 1
    start, agreed, gaps = metric.human_agreement[at]
    size = f"{start} to {starts[at + 1]}" if at + 1 < len(starts) else f"{start} or more"
    return (
        f"In test sets with human ratings, people agreed with {metric.name} on "
        f"{agreed} of {gaps} clear gaps of {size}."
    )


def reach(view: SystemView) -> str:
    """What was searched, and how large a gap could have been seen."""
    found = view.findings
    if not found.minimum_detectable_effect:
        return f"Testing needs at least {2 * LEAST} different sentences, some with a trait in common."
    size, gap = found.minimum_detectable_effect
    units = f" in {counted(found.documents, 'document')}" if found.documents else ""
    tested = (
        f"{counted(found.searched, 'slice')} of {counted(found.sentences, 'sentence')}{units} were tested."
    )
    if not gap:
        return f"{tested} Every sentence has the same {'gap' if view.against else 'score'}."
    seen = f"A gap of {view.measure.format(gap)} on {size:,} sentences would be found about 4 times in 5."
    return f"{tested} {seen}"


def ranking_note(view: SystemView, metric: Metric) -> str:
    """Where given scores have gaps, a ranking's means are not those of all of a system's scores."""
    evaluation = view.evaluation
    common = int(evaluation.scored_for_all(metric).sum())
    most = max(evaluation.tested[evaluation.counts(name, metric)[0]].sum() for name in evaluation.own_systems)
    if common == most:
        return ""
    return f"{metric.name} covers the {counted(common, 'sentence')} where every system has a score."


def unseen_note(sentences: int, seen: int, score: str | None) -> str:
    """`score`, such as "BLEU is 31.0", is that of the others."""
    leak = f"{seen:,} of the {sentences:,} sentences have a source that is also in the training data"
    return (
        f"{leak}. On the other {sentences - seen:,}, {score}."
        if score
        else f"{leak}, so no score is on unseen text."
    )


def slice_headline(view: SystemView, found: Finding, topic: str = "") -> Headline:
    system, measure = view.system, view.measure
    inside, outside = (measure.direction * value for value in (found.inside.value, found.outside))
    if not view.against:
        claim = f"{system} is weaker"
    elif found.inside.interval[0] <= 0 <= found.inside.interval[1]:
        verb = "does not clearly lead" if inside < outside else "does not clearly trail"
        claim = f"By {measure.name}, {system} {verb} {view.against}"
    elif min(inside, outside) > 0:
        claim = (
            f"By {measure.name}, {system} leads {view.against} by {'more' if inside > outside else 'less'}"
        )
    elif max(inside, outside) < 0:
        claim = (
            f"By {measure.name}, {system} trails {view.against} by {'less' if inside > outside else 'more'}"
        )
    else:
        verb = "gains on" if inside > outside else "loses ground to"
        claim = f"By {measure.name}, {system} {verb} {view.against}"
    return _about(view, found, topic, claim)


def _about(view: SystemView, found: Finding, topic: str, claim: str) -> Headline:
    measure, paired = view.measure, bool(view.against)
    subject = f"Their gap in {measure.name}" if paired else measure.name
    evidence = (
        f"{subject} averages {measure.format(found.inside.value, paired)} on these {len(found.rows):,} "
        f"sentences and {measure.format(found.outside, paired)} on the rest: a difference of "
        f"{with_interval(measure, found.delta)}."
    )
    where = f"on {found.label}" if found.label.startswith("all sentences") else f"where {found.label}"
    return Headline(
        topic=topic,
        text=f"{claim} {where.replace('where source', 'where the source')}.",
        detail=f"{evidence} {found.reason}".strip(),
        rows=found.rows,
        query=found.search,
        paired=paired,
    )


def _slices(view: SystemView, topic: str) -> list[Headline]:
    if view.findings.slices:
        return [slice_headline(view, found, topic) for found in view.findings.slices[:_SHOWN]]
    if not view.findings.minimum_detectable_effect:
        text = "No slice could be tested."
    elif view.against:
        text = f"No slice was found where the gap to {view.against} is clearly larger or smaller."
    else:
        text = f"No weak slice of {view.system} was found."
    return [Headline(topic=topic, text=text, detail=reach(view))]


def _test_set(view: SystemView) -> list[Headline]:
    claim = f"{view.measure.name} is {'higher' if view.measure.lower_is_better else 'lower'}"
    topic = "Gaps that may come from the test set"
    return [_about(view, found, topic, claim) for found in view.findings.test_set[:_SHOWN]]


def _ranking(view: SystemView) -> Iterator[Headline]:
    metric, ranking = view.metric, view.analysis.ranking(view.metric)
    if len(ranking) < 3:
        return

    def leaders(key: str) -> list[str]:
        return [
            rank.system for rank in view.analysis.ranking(view.analysis.metrics[key]) if rank.places[0] == 1
        ]

    best, tied = ranking[0], [system for system in leaders(metric.key) if system != ranking[0].system]
    text = f"{best.system} has the best {metric.name} of {len(ranking)} systems, {metric.format(best.score)}"
    text += f", but it ties with {_named(tied)}." if tied else ", clearly ahead of all the others."
    details = [ranking_note(view, metric)]
    if second := next((each for each in view.evaluation.metrics.values() if each.key != metric.key), None):
        theirs = leaders(second.key)
        if set(theirs) == {best.system, *tied}:
            details.append(f"They tie by {second.name} too." if tied else f"{second.name} agrees.")
        elif theirs:
            details.append(
                f"By {second.name}, {_named(theirs)} {'share first place' if theirs[1:] else 'is first'}."
            )
    yield Headline(topic="Which is better", text=text, detail=" ".join(filter(None, details)))


def _scores(view: SystemView) -> Iterator[Headline]:
    evaluation, metrics = view.evaluation, view.analysis.metrics

    def stated(chosen: np.ndarray) -> list[str]:
        scores = {
            key: evaluation.score(view.system, metrics[key], chosen)
            for key in (view.metric.key, *evaluation.metrics)
        }
        return [
            f"{metrics[key].name} is {metrics[key].format(value)}"
            for key, value in scores.items()
            if value is not None
        ]

    topic = "Which is better" if view.against else "Score"
    if view.against:
        text, detail = verdict(view, view.against, view.system)
        yield Headline(topic=topic, text=text, detail=detail)
    elif scores := stated(evaluation.tested):
        count = _sentences(view, int(np.isfinite(view.values).sum()))
        yield Headline(
            topic=topic, text=f"{scores[0]} on {count}.", detail=" ".join(f"{each}." for each in scores[1:])
        )
    if evaluation.seen.any():
        rows, unseen = np.flatnonzero(evaluation.seen).tolist(), stated(evaluation.tested & ~evaluation.seen)
        text = unseen_note(int(evaluation.tested.sum()), len(rows), next(iter(unseen), None))
        yield Headline(topic=topic, text=text, rows=rows, query=listing(rows))


def _disagreeing_metrics(
    view: SystemView, main: ScorePair, others: Sequence[ScorePair], a: str, b: str
) -> Iterator[str]:
    metrics, prose = view.analysis.metrics, view.evaluation.scorer.prose
    for sign, shown in [(1, f"{b} ahead"), (-1, f"{a} ahead"), (0, "no clear difference")]:
        # Few sentences match a reference word for word, so of their ties only the next metric's is news.
        pairs = others[:1] if prose and not sign else others
        names = [
            f"{metrics[pair.metric].name} ({metrics[pair.metric].format(pair.gain.value, True)})"
            for pair in pairs
            if pair.favours == sign != main.favours and (pair.a or pair.b)  # BLEU is 0 on any short answers
        ]
        if names:
            yield f"{series(names, 'and')} {'show' if names[1:] else 'shows'} {shown}"


def _marked(view: SystemView) -> Iterator[Headline]:
    """The errors that raters, a judge or a learnt metric marked."""
    found = view.categories
    for origin in dict.fromkeys(origin for origin, _ in found):
        categories = {category: spans for (by, category), spans in found.items() if by == origin}
        rows = sorted({span.row for spans in categories.values() for span in spans})
        counts = [f"{category} ({len(spans):,})" for category, spans in categories.items() if category]
        marker = _MARKERS.get(origin, origin)
        yield Headline(
            topic=_WRONG,
            text=f"{marker} marked errors in {counted(len(rows), 'output')} of {view.system}.",
            detail=f"The commonest: {series(counts[:_SHOWN], 'and')}." if counts else "",
            rows=rows,
            query=listing(rows),
        )


def _kinds(view: SystemView) -> Iterator[Headline]:
    kinds, total = view.analysis.kinds(view.system), int(view.evaluation.tested.sum())
    whose = f" of {view.system}" if len(view.evaluation.systems) > 1 else ""
    found = sorted((kind for kind in kinds if kinds[kind]), key=lambda kind: -len(kinds[kind]))
    frequent = [kind for kind in found[:_SHOWN] if len(kinds[kind]) >= _OFTEN * total]
    for kind in frequent:
        text = f"{KINDS[kind].name}: {len(kinds[kind]):,} of {total:,} outputs{whose}."
        yield Headline(
            topic=_WRONG, text=text, detail=KINDS[kind].rule, rows=kinds[kind], query=f"error:{kind}"
        )
    if rest := found[len(frequent) :]:
        rows = sorted({row for kind in rest for row in kinds[kind]})
        yield Headline(
            topic=_WRONG,
            text=f"{'Other flags' if frequent else 'Flagged'}: {len(rows):,} of {total:,} outputs{whose}.",
            detail="; ".join(f"{KINDS[kind].name}: {len(kinds[kind]):,}" for kind in rest) + ".",
            rows=rows,
            query=" or ".join(f"error:{kind}" for kind in rest),
        )
    if not found and not view.categories:
        yield Headline(topic=_WRONG, text=f"No output{whose} is flagged.", detail=_what_was_checked(view))


def _what_was_checked(view: SystemView) -> str:
    """What it means that no error was found."""
    evaluation, meaning = view.evaluation, []
    if evaluation.encoder_kinds:
        meaning.append("The encoder looks for text that has no counterpart, but not for a wrong word.")
    if JUDGE in evaluation.ratings and view.system in evaluation.ratings[JUDGE].values:
        scores = np.array(evaluation.ratings[JUDGE].values[view.system], float)[evaluation.tested]
        scores = scores[np.isfinite(scores)]
        if len(scores) and not scores.any():  # a user's column of this name may have penalties but no spans
            meaning.append(
                f"The judge found no error in the {counted(len(scores), 'output')} that it scored."
            )
    rules = "The rules look for faults of form, such as an empty or looping output."
    return " ".join([rules, *(meaning or ["They do not judge meaning."])])


def _usage(view: SystemView) -> Iterator[Headline]:
    for how, phrases in [("less", view.usage.missed), ("more", view.usage.overused)]:
        if not phrases:
            continue
        first, rows = phrases[0], view.rows_of(phrases[0])
        words = _named([f"“{each.text}”" for each in phrases[:_SHOWN]])
        yield Headline(
            topic="Words" if view.evaluation.scorer.prose else _WRONG,
            text=f"{view.system} writes {words} {how} often than the references do.",
            detail=f"It writes “{first.text}” {counted(first.in_outputs, 'time')}, where a reference has it "
            f"{counted(round(first.in_references), 'time')}.",
            rows=rows,
            query=listing(rows) if rows else "",
            phrase=first.text,
        )


def with_interval(metric: Metric, gap: Estimate | Mean) -> str:
    return f"{metric.format(gap.value, True)} ({metric.format_interval(gap.interval)})"


def _sentences(view: SystemView, count: int) -> str:
    """Few documents make a wide interval, so they are counted too."""
    evaluation = view.evaluation
    sentences = counted(total := int(view.compared.sum()), f"{evaluation.split_name} sentence")
    if count < total:
        sentences = f"{count:,} of the {sentences}"
    return (
        sentences
        if evaluation.units is None
        else f"{sentences} ({counted(_units(view), evaluation.unit_name)})"
    )


def _units(view: SystemView) -> int:
    """How many independent units have a score."""
    known, units = np.isfinite(view.values), view.evaluation.units
    return int(known.sum()) if units is None else len(np.unique(units[known]))


def _named(names: list[str]) -> str:
    return series([*names[:3], f"{len(names) - 3} others"] if len(names) > 4 else names, "and")
