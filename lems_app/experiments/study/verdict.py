"""A study's report in plain words."""

from dataclasses import dataclass

from bitext.wording import series
from lems_analysis.statistics import Estimate
from lems_analysis.vectors import COLLAPSED_RANK
from lems_app.experiments.study.report import Report, Row

ENOUGH_SEEDS = 3
_FEW_SENTENCES = 30
_LEARNT_NOTHING = _WORTH_HAVING = 1.0  # points
_FULL_MARKS = 100
_ROUTED = "route_by="
_OVERFITS = 0.6  # the training loss as a share of the held-out loss
_UNDERFITS = 0.85  # the points lost on training pairs, as a share of those lost on held-out ones
_ALIKE = 25  # a word of the targets tells less than this of their cluster


@dataclass(frozen=True, kw_only=True)
class Verdict:
    headline: str
    advice: str
    routing: list[str]  # the answer for each column that was routed by
    findings: list[str]
    arms: list[str]  # a sentence on each extra arm
    warnings: list[str]

    def __str__(self) -> str:
        return " ".join(self.lines)

    @property
    def lines(self) -> list[str]:
        return [self.headline, self.advice, *self.routing, *self.findings, *self.arms, *self.warnings]


def verdict(report: Report) -> Verdict:
    findings = [
        _random(report),
        _room_for_a_gain(report),
        _likely_reason(report),
        _wide(report),
        _losses(report),
        _silhouette(report),
        _transform(report),
    ]
    routed = [arm for arm in report.arms if arm.startswith(_ROUTED) and "," not in arm]
    return Verdict(
        headline=_headline(report),
        advice=_advice(report),
        findings=[finding for finding in findings if finding],
        routing=[sentence for arm in routed if (sentence := _routing(report, arm))],
        arms=[sentence for arm in report.arms[1:] if arm not in routed and (sentence := _arm(report, arm))],
        warnings=_warnings(report),
    )


def signed(value: float, places: int = 1) -> str:
    return f"{value:+z.{places}f}"


def span(estimate: Estimate, places: int = 1) -> str:
    """Its interval, with another place where rounding would hide which side of zero an end is on."""
    hidden = any(end and not round(end, places) for end in estimate.interval)
    return " to ".join(signed(end, places + hidden) for end in estimate.interval)


def quoted(estimate: Estimate, places: int = 1) -> str:
    return f"{signed(estimate.value, places)}, interval {span(estimate, places)}"


def _headline(report: Report) -> str:
    best = report.best()
    if best is None:
        return "Only one decoder was trained, so there are no filter counts to compare."
    gain = best.against["single"]
    where = "here" if len(report.seeds) > 1 else "with this one seed"
    if gain.sign > 0:
        return f"{best.k} filters beat one decoder {where} ({quoted(gain)}){_doubt(report, best)}."
    if len(_counts_tried(report)) == 1:
        return f"{best.k} filters do not beat one decoder {where} ({quoted(gain)})."
    figures = f"(k={best.k}, the best on {'dev' if 'dev' in report.sentences else 'test'}: {quoted(gain)})"
    if winners := [row for row in report.rows_of("lems") if row.against["single"].sign > 0]:
        other = max(winners, key=lambda row: row.mean)
        chosen = "The count chosen on dev" if len(_held_out(report)) > 1 else "The highest-scoring count"
        return (
            f"{chosen} does not beat one decoder {where} {figures}. On {report.split}, "
            f"k={other.k} does ({quoted(other.against['single'])}){_doubt(report, other)}."
        )
    return f"No count beats one decoder {where} {figures}."


def _doubt(report: Report, row: Row) -> str:
    """Why a win over one decoder may not be the clusters' doing."""
    gain = row.against.get("random")
    if gain is None:
        return ", but no random partition was tried, so the clusters may not be the cause"
    if gain.sign > 0 or _failed(report, "random", row):
        return ""
    return f", but not a random partition ({quoted(gain)}), so the clusters may not be the cause"


def _failed(report: Report, control: str, row: Row) -> bool:
    """A gain over a control that does worse than one decoder would flatter the filters."""
    return report.control(control, row).against["single"].value < 0


def _random(report: Report) -> str | None:
    best = report.best()
    if best is None or best.against["single"].sign <= 0 or (gain := best.against.get("random")) is None:
        return None
    if _failed(report, "random", best):
        loss = report.control("random", best).against["single"]
        return (
            f"Filters on a random partition gain nothing over one decoder ({quoted(loss)}), "
            "so having several decoders does not explain the gain."
        )
    return f"The filters also beat a random partition ({quoted(gain)})." if gain.sign > 0 else None


def _advice(report: Report) -> str:
    best, count = report.best(), report.recommended_filters
    if best is None:
        return "Add a count above 1."
    if count is None:
        return "There is no dev split to choose on, so no count is recommended."
    advice = f"Dev recommends {count} filters" if count > 1 else "Dev recommends one decoder"
    if report.split == "dev":
        return f"{advice}. There is no test split, so every figure is from dev, and flatters the best count."
    confirmed, several = best.against["single"].sign > 0, len(_counts_tried(report)) > 1
    if count > 1:
        return f"{advice}, {'and test confirms' if confirmed else 'but test does not confirm'} it."
    if confirmed:
        chosen = f"{best.k} filters scored highest on dev, but the" if several else "The"
        return f"{chosen} gain is clear only on test: on dev it is within chance."
    gain = "no count gains" if several else "the filters gain no"
    return f"{advice}: {gain} more there than chance would explain."


def _room_for_a_gain(report: Report) -> str | None:
    """Finding no gain is not the same as showing that there is none."""
    best = report.best()
    if best is None or (gain := best.against["single"]).sign > 0 or not (least := _least_found(gain)):
        return None
    found = f"The smallest gain that this study would probably have found is {least:.1f} points."
    if gain.interval[1] < _WORTH_HAVING:
        return found
    return f"{found} A gain of up to {gain.interval[1]:.1f} points is not ruled out."


def _least_found(gain: Estimate) -> float:
    """With 80% power, by the normal approximation."""
    return (1.96 + 0.84) / 1.96 * (gain.interval[1] - gain.interval[0]) / 2


def _likely_reason(report: Report) -> str | None:
    """Why there is no gain, as far as it was measured, and what to try next."""
    best, found = report.best(), report.diagnosis
    if best is None or (gain := best.against["single"]).sign > 0:
        return None
    reasons = []
    if found and found.training_loss < _OVERFITS * found.held_out_loss:
        share = found.training_loss / found.held_out_loss
        reasons.append(
            "The model overfits before any filter is trained "
            f"(its loss on training pairs is {share:.0%} of that on held-out ones), "
            "so a filter has little left to learn: try more pairs, or a smaller "
            "decoder (the preset compact, or adapters of a lower rank)."
        )
    if found and found.target_information < _ALIKE:
        reasons.append(
            f"The clusters' targets are alike (a target's word gives {found.target_information:.0f}% of the "
            "information that would tell its cluster): route by a column such as a domain or a language."
        )
    if not gain.sign and _least_found(gain) > 2 * _WORTH_HAVING:
        unsure = f"There are too few {report.split} sentences or seeds to tell: add more of either."
        reasons.insert(0 if gain.value >= _WORTH_HAVING else len(reasons), unsure)
    return (
        f"{'Likely reasons' if reasons[1:] else 'The likely reason'}: {' '.join(reasons)}"
        if reasons
        else None
    )


def _wide(report: Report) -> str | None:
    best = report.best()
    if best is None or (gain := best.against.get("wide")) is None:
        return None
    wide = report.control("wide", best)
    if _failed(report, "wide", best):
        return (
            f"The wide decoder scores below the ordinary one ({quoted(wide.against['single'])}), so it has "
            "failed as a control, and nothing is claimed over it."
        )
    outcome = ("tie with", "beat", "score below")[gain.sign]
    sentence = f"{best.k} filters {outcome} one wide decoder with as many weights ({quoted(gain)})."
    if not report.costs:
        return sentence
    ours, theirs = (report.costs[report.rows.index(row)].milliseconds for row in (best, wide))
    times = f"{ours:.1f} ms with filters and {theirs:.1f} ms with the wide decoder"
    return f"{sentence} Decoding a sentence takes {times}."


def _small_model(report: Report) -> str | None:
    """Filters gain most where one decoder is too small, and that is no reason to use so small a model."""
    best, found = report.best(), report.diagnosis
    if best is None or best.against["single"].sign <= 0:
        return None
    if (gain := best.against.get("wide")) and gain.sign < 0:
        lead = report.control("wide", best).mean - best.mean
        return f"The gain is on a model that a larger one beats: one wide decoder scores {lead:.1f} more."
    held_out, trained = report.control("single", best).mean, found.training_score if found else None
    if trained is not None and _FULL_MARKS - trained > _UNDERFITS * (_FULL_MARKS - held_out):
        return (
            f"This model underfits: one decoder scores only {trained:.1f} on its own training pairs, and "
            f"{held_out:.1f} on {report.split}. One decoder that is larger, or trained for longer, may beat "
            "these filters. Try that before you quote the gain."
        )
    return None


def _losses(report: Report) -> str | None:
    worse = [row.filters for row in report.rows_of("lems") if row.against["single"].sign < 0]
    return f"With {series(worse, 'or')} filters the score is clearly below one decoder's." if worse else None


def _silhouette(report: Report) -> str | None:
    found = report.correlations.get(report.metric)
    if found is None:
        return None
    highest = max(
        (row for row in report.rows_of("lems") if row.filters > 1), key=lambda row: row.silhouette or -1
    )
    relation = ("shows no clear link with", "rises with", "falls with")[found.sign]
    return f"The score {relation} silhouette (r = {quoted(found, 2)}), which is highest at k={highest.k}."


def _transform(report: Report) -> str | None:
    gain = report.averages.get("", {}).get("mgmae")
    if gain and gain.interval == (0, 0):  # the same outputs, as where a frozen model has no T
        return None
    return f"T, the layer between encoder and clusters, {_effect(gain)} ({quoted(gain)})." if gain else None


def _routing(report: Report, arm: str) -> str | None:
    if (best := report.best(arm)) is None:
        return None
    gain, change = best.against["single"], best.against["lems"]
    over_one, over_found = (("ties with", "beats", "scores below")[each.sign] for each in (gain, change))
    return (
        f"A filter for each value of {arm.removeprefix(_ROUTED)} {over_one} one decoder "
        f"({quoted(gain)}), and {over_found} the {best.filters} clusters that the model found "
        f"({quoted(change)})."
    )


def _arm(report: Report, arm: str) -> str | None:
    best = report.best(arm)
    if best is None:
        return None
    change, gain = report.averages[arm]["lems"], best.against["single"]
    outcome = "beats" if gain.sign > 0 else "does not beat"
    return (
        f"Setting {arm} {_effect(change)} ({quoted(change)}); its best count {outcome} one decoder with that "
        f"setting (k={best.k}: {quoted(gain)}){_doubt(report, best) if gain.sign > 0 else ''}."
    )


def _effect(gain: Estimate) -> str:
    return ("makes no clear difference", "helps", "hurts")[gain.sign]


def _warnings(report: Report) -> list[str]:
    warnings = [*filter(None, [_small_model(report)])]
    for arm in report.arms:
        ranks = [rank or 0.0 for rank in report.rows_of("lems", arm)[-1].by_seed["effective_rank"]]
        low = [rank for rank in ranks if rank < COLLAPSED_RANK]
        if low and (not arm or ranks != report.rows_of("lems")[-1].by_seed["effective_rank"]):
            which = f" with {arm}" if arm else ""
            which += f" in {len(low)} of {len(ranks)} seeds" if len(low) < len(ranks) else ""
            warnings.append(
                f"The latent space has collapsed{which} (effective rank {sum(low) / len(low):.1f}), "
                "so a high silhouette does not mean good clusters."
            )
    if max(row.mean for row in report.rows) < _LEARNT_NOTHING:
        warnings.append(
            "Every model scores near zero, so the comparison says little. Train longer, or on more pairs."
        )
    elif (single := report.rows_of("single")[0].mean) > _FULL_MARKS - _WORTH_HAVING:
        warnings.append(
            f"One decoder already scores {single:.1f} out of {_FULL_MARKS}, so this data has no room "
            "to show a gain. Try harder or more varied pairs."
        )
    elif (best := report.best()) and not best.disagreement:
        warnings.append(f"At k={best.k} the filters all give the same outputs.")
    if len(report.seeds) == 1:
        warnings.append(
            "With one seed the intervals cover only the choice of sentences, and another seed may "
            f"reverse the result. Use {ENOUGH_SEEDS} or more."
        )
    elif len(report.seeds) < ENOUGH_SEEDS:
        warnings.append(f"Two seeds make the intervals wide and rough. Use {ENOUGH_SEEDS} or more.")
    if (sentences := report.sentences[report.split]) < _FEW_SENTENCES:
        warnings.append(
            f"The {report.split} split is too small ({sentences}) for the intervals to be trusted."
        )
    return warnings


def _counts_tried(report: Report) -> list[int]:
    return [row.filters for row in report.rows_of("lems") if row.filters > 1]


def _held_out(report: Report) -> set[str]:
    return report.sentences.keys() - {"train"}
