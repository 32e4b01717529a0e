"""The few things worth knowing about a system, in plain sentences."""

from dataclasses import dataclass, field

from bitext.wording import counted
from lems_analysis.analysis import Analysis
from lems_analysis.candidates import LEAST
from lems_analysis.kinds import KINDS
from lems_analysis.measures import Measure
from lems_analysis.query import listing
from lems_analysis.scores import METRIC_NAMES
from lems_analysis.weak_slices import Finding, Findings

_SHOWN = 3  # of each topic
_OFTEN = 0.005  # a kind of error in this share of the outputs gets its own headline


@dataclass(frozen=True, kw_only=True)
class Headline:
    topic: str
    text: str
    detail: str = ""
    rows: list[int] = field(default_factory=list)  # its examples
    query: str = ""  # that finds them
    paired: bool = False  # whether they are examples of two systems


@dataclass(frozen=True)
class View:
    """A system, what it is compared with, and the measure's key."""

    analysis: Analysis
    system: str
    against: str | None = None
    key: str | None = None

    @classmethod
    def opening(cls, analysis: Analysis, system: str | None = None, key: str | None = None) -> "View":
        """The best system against the next, or a given one against the best."""
        able = [name for name in analysis.ranked() if analysis.has_measure(name, key)]
        system = system or next(iter(able), analysis.ranked()[0])
        others = (name for name in able if name != system)
        against = next((name for name in others if not analysis.obstacle(system, name, key)), None)
        return cls(analysis, system, against, key)

    @property
    def alone(self) -> "View":
        return View(self.analysis, self.system, None, self.key)

    @property
    def measure(self) -> Measure:
        """The system's own."""
        return self.analysis.measure(self.system, None, self.key)

    @property
    def slices(self) -> Findings:
        return self.analysis.slices(self.system, self.against, self.key)

    def span(self, interval: tuple[float, float], signed: bool = True) -> str:
        return " to ".join(self.measure.figure(end, signed) for end in interval)

    def headlines(self, ranking: bool = True) -> list[Headline]:
        where = [
            *(self.where("Where they differ") if self.against else []),
            *self.alone.where("Where it is weak"),
        ]
        return [*(self._ranking() if ranking else []), *where, *self._kinds(), *self._usage()]

    def where(self, topic: str) -> list[Headline]:
        found = [
            Headline(
                topic=topic,
                text=self._finding(each),
                detail=self._evidence(each),
                rows=each.rows,
                query=each.search,
                paired=bool(self.against),
            )
            for each in self.slices.slices[:_SHOWN]
        ]
        nothing = f"No weak slice of {self.system} stands out from chance."
        if self.against:
            nothing = f"No slice's gap to {self.against} differs from the rest's by more than chance."
        if not self.slices.visible:
            nothing = "No slice could be tested."
        return found or [Headline(topic=topic, text=nothing, detail=self.reach())]

    def reach(self) -> str:
        """What was searched, and how large a gap could have been seen."""
        found = self.slices
        if not found.visible:
            return (
                f"That needs at least {2 * LEAST} different held-out sentences, some with a trait in common."
            )
        size, gap = found.visible
        units = f" in {counted(found.documents, 'document')}" if found.documents else ""
        tested = f"{counted(found.searched, 'slice')} of {counted(found.sentences, 'sentence')}{units}"
        seen = (
            f"A gap of {self.measure.figure(gap)} in a slice of {size:,} would be found about 4 times in 5."
        )
        return f"{tested} were tested. " + (seen if gap else "Every sentence has the same score.")

    def _finding(self, found: Finding) -> str:
        where = f"where {'the ' * found.label.startswith('source')}{found.label}"
        if not self.against:
            return f"{self.system} is weaker {where}."
        lower = self.measure.lower_is_better
        inside, outside = (-value if lower else value for value in (found.inside.value, found.outside))
        if min(inside, outside) > 0:
            return f"{self.system} leads {self.against} by {'more' if inside > outside else 'less'} {where}."
        if max(inside, outside) < 0:
            return f"{self.system} trails {self.against} by {'less' if inside > outside else 'more'} {where}."
        return (
            f"{self.system} {'gains on' if inside > outside else 'loses ground to'} {self.against} {where}."
        )

    def _evidence(self, found: Finding) -> str:
        name, figure, paired = self.measure.name, self.measure.figure, bool(self.against)
        return (
            f"{'Their gap in ' * paired}{name} averages {figure(found.inside.value, paired)} on these "
            f"{len(found.rows):,} sentences and {figure(found.outside, paired)} on the rest: a difference of "
            f"{figure(found.delta.value, True)} ({self.span(found.delta.interval)})."
        )

    def _ranking(self) -> list[Headline]:
        found, table, metric = [], self.analysis.standings(), self.analysis.evaluation.metric
        if len(table) > 2:
            tops = {
                each: [one.system for one in table if one.ranks[each][0] == 1]
                for each in dict.fromkeys([metric, "chrf"])
            }
            best, tied = table[0], [name for name in tops[metric] if name != table[0].system]
            text = f"{best.system} has the highest {METRIC_NAMES[metric]} of {len(table)} systems"
            text += f", {best.scores[metric]:.1f}"
            text += f", but cannot be told from {_named(tied)}." if tied else ", clear of all the others."
            other = (
                f"By chrF, {_named(tops['chrf'])} {'share first place' if tops['chrf'][1:] else 'is first'}."
            )
            detail = other if tops["chrf"] != tops[metric] else "chrF agrees." * (metric != "chrf")
            found.append(Headline(topic="Which is better", text=text, detail=detail))
        if self.against and (comparison := self.analysis.comparison(self.system, self.against)).scores:
            text, detail = comparison.verdict_parts(self.against, self.system)
            found.append(Headline(topic="Which is better", text=text, detail=detail))
        elif own := next((each for each in table if each.system == self.system and len(table) < 3), None):
            main, *others = (f"{METRIC_NAMES[name]} is {value:.1f}" for name, value in own.scores.items())
            sentences = counted(int(self.analysis.atlas().held_out.sum()), "sentence")
            found.append(
                Headline(topic="Score", text=f"{main} on {sentences}.", detail="; ".join(others) + ".")
            )
        return found

    def _kinds(self) -> list[Headline]:
        kinds, total = self.analysis.kinds(self.system), int(self.analysis.atlas().held_out.sum())
        common = sorted((kind for kind in kinds if kinds[kind]), key=lambda kind: -len(kinds[kind]))
        topic, frequent = (
            "What goes wrong",
            [kind for kind in common[:_SHOWN] if len(kinds[kind]) >= _OFTEN * total],
        )
        found = [
            Headline(
                topic=topic,
                text=f"{KINDS[kind].name}: {len(kinds[kind]):,} of {total:,} outputs.",
                detail=KINDS[kind].rule,
                rows=kinds[kind],
                query=f"error:{kind}",
            )
            for kind in frequent
        ]
        if rest := common[len(frequent) :]:
            rows = sorted(set[int]().union(*(kinds[kind] for kind in rest)))
            found.append(
                Headline(
                    topic=topic,
                    text=f"{'Other flags' if found else 'Flagged'}: {len(rows):,} of {total:,} outputs.",
                    detail="; ".join(f"{KINDS[kind].name}: {len(kinds[kind]):,}" for kind in rest) + ".",
                    rows=rows,
                    query=" or ".join(f"error:{kind}" for kind in rest),
                )
            )
        return found or [
            Headline(topic=topic, text="No output is empty, copied, looping or of an odd length.")
        ]

    def _usage(self) -> list[Headline]:
        usage, found = self.analysis.usage(self.system), []
        for verb, phrases in [("underuses", usage.missed), ("overuses", usage.overused)]:
            if phrases:
                first = phrases[0]
                rows = self.analysis.rows_of(first, self.system)
                found.append(
                    Headline(
                        topic="What goes wrong",
                        text=f"It {verb} {_named([f'“{each.text}”' for each in phrases[:_SHOWN]])}.",
                        detail=f"It writes “{first.text}” {counted(first.made, 'time')}, where a "
                        f"reference has it {counted(round(first.wanted), 'time')}.",
                        rows=rows,
                        query=listing(rows) if rows else "",
                    )
                )
        return found


def _named(names: list[str]) -> str:
    names = [*names[:3], f"{len(names) - 3} others"] if len(names) > 4 else names
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
