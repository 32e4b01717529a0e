"""A test set's parts must be within the limits, as long as each other and in step."""

from itertools import zip_longest

from bitext.checks.lengths import Shift
from bitext.errors import InputError
from bitext.outputs.columns import LARGEST, numbers_in, rows_with_words
from bitext.outputs.parts import Part
from bitext.outputs.shifts import Sketch, first_mismatch, longest_shift, support
from bitext.readers import limits
from bitext.wording import places

_PEERS = 2  # other translations that each is compared with
# A system that translates whole documents may itself be off for a few sentences, and then recover.
_BRIEF, _BRIEF_SHARE = 25, 0.05
_CLEAR = 0.02  # a mean gain in similarity that is more than noise


def check_parts(
    source: Part, references: list[Part], systems: dict[str, Part], columns: dict[str, Part]
) -> None:
    if not systems:
        raise InputError("There are no outputs. Give at least one system's, under its name.")
    if any(not isinstance(title, str) or not title.strip() for title in (*systems, *columns)):
        raise InputError("A system or a column has no name. Give each a name, as text.")
    translations = [*references, *systems.values()]
    limits.check_counts(len(systems), len(references))
    limits.check_text(sum(sum(map(len, part.cells)) for part in (source, *translations)))
    if not source.cells:
        raise InputError(f"There are no sentences in {source.label}. Give at least one.")
    others = [*translations, *columns.values()]
    odd = [part for part in others if len(part.cells) != len(source.cells)]
    if len(odd) == len(others) > 1 and len({len(part.cells) for part in odd}) == 1:
        raise _unequal(source, others[0], others[0])
    if odd:
        # Another translation shows the place better than the source does.
        peer = next((part for part in translations if len(part.cells) == len(source.cells)), source)
        raise _unequal(odd[0], source, peer if odd[0] in translations else None)


def _unequal(part: Part, right: Part, peer: Part | None) -> InputError:
    extra = len(part.cells) - len(right.cells)
    row = first_mismatch(Sketch.of(part.cells), Sketch.of(peer.cells)) if peer and part.cells else None
    if row is None:
        advice = "Look for a missing line, a heading, or a sentence broken in two."
    elif row < min(len(part.cells), len(right.cells)):
        advice = f"They stop matching near {part.place(row)} of {part.label}. {_remedy(-extra)}"
    elif extra > 0:
        advice = f"They seem to match until then, so remove {part.place(row)} and what follows it."
    else:
        advice = f"It seems to end early, at {part.place(row)}, so add the rest."
    if extra < 0:
        advice += " An empty output needs its empty line, also at the end."
    units = part.unit if len(part.cells) == 1 else f"{part.unit}s"
    return InputError(
        f"{part.label} has {len(part.cells)} {units}, but {right.label} has {len(right.cells)}. {advice}"
    )


def check_shifts(source: Part, translations: list[Part], allowed: bool) -> list[str]:
    """Refuse a part that seems shifted, unless that is `allowed` or brief. Those get a note."""
    notes, count = [], len(source.cells)
    for part, shift, other in _shifted(source, translations):
        found = (
            f"{part.label} seems shifted from about {part.place(shift.start)} to {part.place(shift.end - 1)}"
            f": each {part.unit} there matches the one {abs(shift.offset)} "
            f"{'below' if shift.offset > 0 else 'above'} it in {other.label}."
        )
        size = shift.end - shift.start
        if not allowed and (size > min(_BRIEF, _BRIEF_SHARE * count) or shift.end + _BRIEF > count):
            raise InputError(f"{found} {_remedy(shift.offset)} To score it as it is, add --allow-shifted.")
        notes.append(f"{found} That lowers the scores.")
    return notes


def _shifted(source: Part, translations: list[Part]) -> list[tuple[Part, Shift, Part]]:
    """Each part that matches another better some lines away than on its own line."""
    original, sketches = Sketch.of(source.cells), [Sketch.of(part.cells) for part in translations]
    suspects: list[tuple[Part, Shift, Part]] = []
    among_peers = False
    for at, (part, sketch) in enumerate(zip(translations, sketches, strict=True)):
        peers = [other for other in range(len(sketches)) if other != at][:_PEERS]
        shifts = [longest_shift(sketch, sketches[peer]) for peer in peers]
        among_peers |= any(shifts)
        # Of two translations that disagree, the source tells which has moved.
        least = -_CLEAR if all(shifts) else _CLEAR
        found = [
            (part, shift, translations[peer])
            for shift, peer in zip_longest(shifts, peers)
            if shift and support(sketch, original, shift) > least
        ]
        if not found and (shift := longest_shift(sketch, original)):
            found = [(part, shift, source)]
        suspects += found[:1]
    if len(suspects) > max(1, len(translations) / 2) and not among_peers:
        part, shift, _ = suspects[0]
        suspects = [(source, Shift(shift.start, shift.end, -shift.offset), part)]
    return suspects


def _remedy(offset: int) -> str:
    if offset > 0:
        return "Look there for a line that is missing, or two that were joined."
    return "Look there for an extra line, or a sentence broken in two."


def check_scores(part: Part) -> list[str]:
    """Refuse a score that no mean could hold, and give a note on cells that are not numbers."""
    numbers = numbers_in(part.cells)
    if numbers.count(None) == len(numbers):
        raise InputError(
            f"{part.label} holds no numbers, so it cannot be a score. Give the column another role."
        )
    for row, number in enumerate(numbers):
        if number is not None and abs(number) > LARGEST:
            raise InputError(
                f"{part.label}, {part.place(row)}: the score {part.cells[row][:30]} is infinite, or beyond "
                f"the limit of {LARGEST:.0e}. Give a smaller number, or leave the cell empty."
            )
    if lines := [part.lines[row] for row in rows_with_words(part.cells)]:
        return [
            f"{part.label} has text in place of a score, which counts as a gap: {places(part.unit, lines)}."
        ]
    return []
