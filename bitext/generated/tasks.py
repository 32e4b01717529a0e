"""Four plainly different tasks in one corpus, so that filters have something to divide. Model-written."""

import calendar
import random
from collections.abc import Callable

from bitext.corpus import Corpus, Dataset

Pair = tuple[str, str]

_ONES = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_MONTHS = "january february march april may june july august september october november december"
_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_CHORES = ["call home", "water the plants", "buy bread", "pay the rent", "feed the cat", "book a table"]
_ANIMALS = {
    "cat": "le chat",
    "dog": "le chien",
    "horse": "le cheval",
    "rabbit": "le lapin",
    "cow": "la vache",
    "goat": "la chèvre",
    "hen": "la poule",
    "mouse": "la souris",
}
_COLOURS = {
    "black": ("noir", "noire"),
    "white": ("blanc", "blanche"),
    "grey": ("gris", "grise"),
    "brown": ("brun", "brune"),
}
_VERBS = {"sees": "voit", "follows": "suit", "hears": "entend", "likes": "aime", "wakes": "réveille"}


def demo_tasks(train: int = 2_000, dev: int = 400, test: int = 800) -> Dataset:
    """Distinct pairs, a quarter of each task. The column `task` names it, and no source has a tag."""
    rng, tasks = random.Random(0), [*_TASKS]
    rows: dict[str, tuple[str, str]] = {}
    while len(rows) < train + dev + test:
        task = tasks[len(rows) % len(tasks)]
        source, target = _TASKS[task](rng)
        rows.setdefault(source, (target, task))
    targets, names = map(list, zip(*rows.values(), strict=True))
    corpus = Corpus(list(rows), targets, {"task": names})
    return Dataset(
        name="demo-tasks",
        train=corpus.take(range(train)),
        dev=corpus.take(range(train, train + dev)),
        test=corpus.take(range(train + dev, len(corpus))),
    )


def _in_words(number: int) -> str:
    for size, unit in [(1_000, "thousand"), (100, "hundred")]:
        if number >= size:
            words, rest = f"{_in_words(number // size)} {unit}", number % size
            joiner = " and " if rest < 100 else " "
            return words + joiner + _in_words(rest) if rest else words
    if number < 20:
        return _ONES[number]
    tens, ones = _TENS[number // 10 - 2], number % 10
    return f"{tens} {_ONES[ones]}" if ones else tens


def _number(rng: random.Random) -> Pair:
    number = rng.randrange(1_000, 100_000)
    return _in_words(number), " ".join(str(number))


def _date(rng: random.Random) -> Pair:
    year, month = rng.randint(1990, 2030), rng.randint(1, 12)
    day, name = rng.randint(1, calendar.monthrange(year, month)[1]), _MONTHS.split()[month - 1]
    said = rng.choice([f"{day} {name} {year}", f"{name} {day} , {year}"])
    return said, f"{year} - {month:02} - {day:02}"


def _reminder(rng: random.Random) -> Pair:
    chore, day, hour, late = rng.choice(_CHORES), rng.choice(_DAYS), rng.randint(1, 11), rng.random() < 0.5
    when = f"on {day} at {_ONES[hour]} {'pm' if late else 'am'}"
    said = rng.choice([f"remind me to {chore} {when}", f"{when} remind me to {chore}"])
    return said, f"remind ( {chore} , {day[:3]} , {hour + 12 * late:02}:00 )"


def _french(rng: random.Random) -> Pair:
    def animal(name: str) -> Pair:
        colour, noun = rng.choice([*_COLOURS]), _ANIMALS[name]
        return f"the {colour} {name}", f"{noun} {_COLOURS[colour][noun.startswith('la')]}"

    (first, second), verb = map(animal, rng.sample([*_ANIMALS], 2)), rng.choice([*_VERBS])
    return f"{first[0]} {verb} {second[0]}", f"{first[1]} {_VERBS[verb]} {second[1]}"


_TASKS: dict[str, Callable[[random.Random], Pair]] = {
    "numbers": _number,
    "dates": _date,
    "reminders": _reminder,
    "French": _french,
}
