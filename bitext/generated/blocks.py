"""Commands for a world of blocks, in Telugu and English, with gold links and phrase categories.

The Telugu is model-written and has not been checked by a speaker.
"""

import random
import re
from dataclasses import dataclass

from bitext.corpus import Corpus, Dataset

# The two senses of "on": where the block is, and where it should go.
SLIDE_PAIRS = (
    ("చతురస్రము పైనున్న బ్లాకుని తీసుకో", "take the block on the square"),
    ("బ్లాకుని చతురస్రము పైన ఉంచు", "put the block on the square"),
)
CATEGORIES = ("thing", "place", "whereabouts", "destination", "located thing", "command")

# Things are always objects of the verb, so they are listed in the accusative.
_THINGS = {
    "block": "బ్లాకుని",
    "ball": "బంతిని",
    "box": "పెట్టెని",
    "cone": "శంకువుని",
    "cube": "ఘనాన్ని",
    "cylinder": "స్తూపాన్ని",
}
_PLACES = {
    "square": "చతురస్రము",
    "circle": "వృత్తం",
    "triangle": "త్రిభుజము",
    "rectangle": "దీర్ఘచతురస్రము",
    "star": "నక్షత్రము",
    "hexagon": "షడ్భుజి",
}
_COLOURS = {
    "red": "ఎర్రని",
    "blue": "నీలం",
    "green": "ఆకుపచ్చ",
    "yellow": "పసుపు",
    "white": "తెల్లని",
    "black": "నల్లని",
}
_SIZES = {"big": "పెద్ద", "small": "చిన్న"}
_WHEREABOUTS = {"on": "పైనున్న", "under": "కిందున్న", "beside": "పక్కనున్న", "behind": "వెనుకనున్న"}
_DESTINATIONS = {"on": "పైన", "under": "కింద", "beside": "పక్కన", "behind": "వెనుక"}
_TAKING = {"take": "తీసుకో", "lift": "ఎత్తు", "remove": "తీసివేయి", "show": "చూపించు"}
_PUTTING = {"put": "ఉంచు", "place": "పెట్టు", "drop": "వదులు"}


@dataclass(frozen=True, eq=False)
class _Word:
    telugu: str
    english: str


@dataclass(frozen=True)
class _Phrase:
    """The same words in each language's order, and the labelled phrases among them."""

    telugu: list[_Word]
    english: list[_Word]
    labelled: list[tuple[str, list[_Word]]]


def blocks_world(seed: int = 0, train: int = 2000, dev: int = 300, test: int = 500) -> Dataset:
    """Distinct pairs, Telugu first; training opens with `SLIDE_PAIRS`.

    The column `links` holds gold `i-j` links; English articles link to nothing. The column `phrases` holds
    `category:a-b:c-d` for each phrase, joined by `;`, with half-open word spans in Telugu and in English.
    """
    rng = random.Random(seed)
    rows = {row[:2]: row for row in map(_row, _slide_commands())}
    while len(rows) < train + dev + test:
        row = _row(_random_command(rng))
        rows.setdefault(row[:2], row)
    # Short commands run out early, so without a shuffle the later splits would hold only long ones.
    listed = list(rows.values())
    listed[2:] = rng.sample(listed[2:], len(listed) - 2)
    sources, targets, links, phrases = map(list, zip(*listed, strict=True))
    corpus = Corpus(sources, targets, {"links": links, "phrases": phrases})
    return Dataset(
        name="blocks-world",
        train=corpus.take(range(train)),
        dev=corpus.take(range(train, train + dev)),
        test=corpus.take(range(train + dev, train + dev + test)),
    )


def read_phrases(cell: str) -> dict[tuple[int, ...], str]:
    """The categories in one cell of `phrases`, by (source start, source end, target start, target end)."""
    entries = re.findall(r"([^:;]+):(\d+)-(\d+):(\d+)-(\d+)", cell)
    return {tuple(map(int, span)): name.strip() for name, *span in entries}


def _word(lexicon: dict[str, str], english: str) -> _Phrase:
    word = _Word(lexicon[english], english)
    return _Phrase([word] if word.telugu else [], [word], [])


def _join(category: str, parts: list[_Phrase], telugu_order: list[_Phrase]) -> _Phrase:
    english = [word for part in parts for word in part.english]
    labelled = [entry for part in parts for entry in part.labelled]
    telugu = [word for part in telugu_order for word in part.telugu]
    return _Phrase(telugu, english, [*labelled, (category, english)])


def _noun_phrase(category: str, words: list[_Phrase]) -> _Phrase:
    return _join(category, [_word({"the": ""}, "the"), *words], words)


def _swapped(category: str, first: _Phrase, second: _Phrase) -> _Phrase:
    return _join(category, [first, second], [second, first])


def _put(verb: _Phrase, thing: _Phrase, destination: _Phrase) -> _Phrase:
    return _join("command", [verb, thing, destination], [thing, destination, verb])


def _slide_commands() -> list[_Phrase]:
    block = _noun_phrase("thing", [_word(_THINGS, "block")])
    square = _noun_phrase("place", [_word(_PLACES, "square")])
    located = _swapped("located thing", block, _swapped("whereabouts", _word(_WHEREABOUTS, "on"), square))
    return [
        _swapped("command", _word(_TAKING, "take"), located),
        _put(_word(_PUTTING, "put"), block, _swapped("destination", _word(_DESTINATIONS, "on"), square)),
    ]


def _random_command(rng: random.Random) -> _Phrase:
    def any_of(lexicon: dict[str, str]) -> _Phrase:
        return _word(lexicon, rng.choice(list(lexicon)))

    def described(category: str, nouns: dict[str, str]) -> _Phrase:
        adjectives = [
            any_of(kind) for kind, chance in ((_SIZES, 0.25), (_COLOURS, 0.5)) if rng.random() < chance
        ]
        return _noun_phrase(category, [*adjectives, any_of(nouns)])

    def relation(category: str, lexicon: dict[str, str]) -> _Phrase:
        return _swapped(category, any_of(lexicon), described("place", _PLACES))

    taking = rng.random() < 0.5
    thing = described("thing", _THINGS)
    if rng.random() < (0.7 if taking else 0.3):
        thing = _swapped("located thing", thing, relation("whereabouts", _WHEREABOUTS))
    if taking:
        return _swapped("command", any_of(_TAKING), thing)
    return _put(any_of(_PUTTING), thing, relation("destination", _DESTINATIONS))


def _row(command: _Phrase) -> tuple[str, str, str, str]:
    def span(words: list[_Word], sentence: list[_Word]) -> str:
        places = [place for place, word in enumerate(sentence) if word in words]
        return f"{places[0]}-{places[-1] + 1}"

    return (
        " ".join(word.telugu for word in command.telugu),
        " ".join(word.english for word in command.english),
        " ".join(f"{place}-{command.english.index(word)}" for place, word in enumerate(command.telugu)),
        ";".join(
            f"{category}:{span(words, command.telugu)}:{span(words, command.english)}"
            for category, words in command.labelled
        ),
    )
