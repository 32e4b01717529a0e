"""The way from a corpus's text to a model's numbers, and back."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from bitext import Corpus, InputError
from bitext.spelling import Spelling
from bitext.splits import evenly
from bitext.terms import Terms
from bitext.tokenisers import SPACE, Characters, Code, Letters, Subwords, Tokeniser, Words, plain_pieces
from bitext.vocabulary import END, UNKNOWN, Vocabulary
from lems_core.config import SMALL_CORPUS
from lems_core.recurrent.options import RecurrentConfig

_PUNCTUATION = ".,;:!?'’\"“”"
MAX_VOCABULARY = 30_000
# Tokenisers that learn nothing.
_UNITS: dict[str, Tokeniser] = {"characters": Characters(), "letters": Letters(), "code": Code()}
_SAMPLE = 100_000  # sentences that spelling and subwords are learnt from


@dataclass(frozen=True, kw_only=True)
class Side:
    spelling: Spelling
    tokeniser: Tokeniser
    vocabulary: Vocabulary


@dataclass(frozen=True, kw_only=True)
class Codec:
    """With `copy`, the number `len(target.vocabulary) + i` stands for the unknown source token at `i`."""

    source: Side
    target: Side
    source_words: frozenset[str]
    copy: bool

    @classmethod
    def learn(
        cls,
        train: Corpus,
        config: RecurrentConfig,
        names: Sequence[tuple[str, str]] = (),
        character_sides: str | None = None,
    ) -> Self:
        """`names` are further pairs whose tokens must be known, though they are not sentences."""
        samples = [evenly(train.sources, _SAMPLE), evenly(train.targets, _SAMPLE)]
        spellings = [Spelling.learn(sample) for sample in samples]
        tokenisers = _learn_tokenisers(samples, spellings, config, character_sides)
        rare_words_are_noise = config.tokens in ("words", "code") and len(train) >= SMALL_CORPUS
        sides = []
        for side, sentences in enumerate([train.sources, train.targets]):
            tokens = map(tokenisers[side].split, chain(sentences, (name[side] for name in names)))
            vocabulary = Vocabulary.learn(tokens, 2 if rare_words_are_noise else 1, MAX_VOCABULARY)
            spelling = spellings[side]
            if isinstance(tokenisers[side], Characters | Letters) and not any(
                " ." in text for text in samples[side]
            ):
                spelling = replace(spelling, tokenised=False)  # words have no marks to show that they are not
            sides.append(Side(spelling=spelling, tokeniser=tokenisers[side], vocabulary=vocabulary))
        texts = chain(samples[0], (phrase for phrase, _ in names))
        words = frozenset(word for text in texts for word in text.split())
        return cls(source=sides[0], target=sides[1], source_words=words, copy=config.copy)

    def respell(self, typed: str) -> str:
        known = self.source_words
        if not isinstance(self.target.tokeniser, Terms):
            return self.source.spelling.respell(typed, known)
        # A parser's corpus is often bare of punctuation, which its logical forms have no use for.
        bare = [word if word.lower() in known else _unpunctuated(word, known) for word in typed.split()]
        words = self.source.spelling.respell(" ".join(bare), known).split()
        return " ".join(word for word in words if word in known or word.strip(_PUNCTUATION))

    def prefix_ids(self, prefix: str, source: Sequence[str]) -> list[int]:
        """A typed start for the output."""
        target = self.target
        if not isinstance(target.tokeniser, Terms | Code):
            words = {piece.strip() for piece in plain_pieces(target.vocabulary.tokens)}
            prefix = replace(target.spelling, final_mark="").respell(prefix, words)
        tokens = target.tokeniser.split(prefix)
        ids = self.target_ids(tokens, source)
        if UNKNOWN in ids:
            [piece] = plain_pieces([tokens[ids.index(UNKNOWN)]])
            raise InputError(f"This model cannot write {piece.strip()!r}: no training target has it.")
        return ids

    def unknown_words(self, spelt: str) -> list[str]:
        """The words, or in unspaced scripts the characters, that no training source has."""
        if isinstance(tokeniser := self.source.tokeniser, Characters | Letters):
            known, tokens = self.source.vocabulary.ids, dict.fromkeys(tokeniser.split(spelt))
            return [token.rstrip(SPACE) for token in tokens if token not in known and token != SPACE]
        return list(
            dict.fromkeys(
                word
                for word in _bare_words([spelt], self.source.spelling)
                if word.casefold() not in self._known
            )
        )

    @cached_property
    def _known(self) -> set[str]:
        return {word.casefold() for word in _bare_words(self.source_words, self.source.spelling)}

    def copy_ids(self, source: Sequence[str]) -> list[int]:
        """What copying each source token would write."""
        known = self.target.vocabulary
        return [known.ids.get(token) or len(known) + source.index(token) for token in source]

    def target_ids(self, target: Sequence[str], source: Sequence[str]) -> list[int]:
        known = self.target.vocabulary
        return [
            known.ids.get(token)
            or (len(known) + source.index(token) if self.copy and token in source else UNKNOWN)
            for token in target
        ]

    def target_pieces(self, ids: Sequence[int], source: Sequence[str]) -> list[str]:
        """The text of each number, up to the end of the sentence."""
        known = self.target.vocabulary
        tokens = [
            source[number - len(known)]
            if number >= len(known)
            else SPACE + "…"
            if number == UNKNOWN
            else known.token(number)
            for number in ids
            if number != END
        ]
        return self.target.tokeniser.pieces(tokens)

    def save(self, folder: Path) -> None:
        sides = {
            name: {
                "spelling": asdict(side.spelling),
                "tokens": side.vocabulary.tokens,
                "units": next((name for name, units in _UNITS.items() if units is side.tokeniser), None),
            }
            for name, side in [("source", self.source), ("target", self.target)]
        }
        terms = asdict(self.target.tokeniser) if isinstance(self.target.tokeniser, Terms) else None
        subwords = self.source.tokeniser.model.hex() if isinstance(self.source.tokeniser, Subwords) else None
        record = sides | {
            "words": sorted(self.source_words),
            "copy": self.copy,
            "terms": terms,
            "subwords": subwords,
        }
        (folder / "codec.json").write_text(json.dumps(record), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = json.loads((folder / "codec.json").read_bytes())
        subwords = Subwords(bytes.fromhex(record["subwords"])) if record["subwords"] else None

        def side(name: str, tokeniser: Tokeniser | None) -> Side:
            spelling = Spelling(**record[name]["spelling"])
            vocabulary = Vocabulary(record[name]["tokens"])
            tokeniser = _UNITS.get(record[name].get("units"), tokeniser)
            return Side(
                spelling=spelling, tokeniser=tokeniser or Words(spelling.tokenised), vocabulary=vocabulary
            )

        return cls(
            source=side("source", subwords),
            target=side("target", Terms(**record["terms"]) if record["terms"] else subwords),
            source_words=frozenset(record["words"]),
            copy=record["copy"],
        )


def _learn_tokenisers(
    samples: list[list[str]], spellings: list[Spelling], config: RecurrentConfig, character_sides: str | None
) -> list[Tokeniser]:
    if config.tokens == "subwords":
        tokenised = all(spelling.tokenised for spelling in spellings)
        return [Subwords.learn(chain(*samples), config.subwords, tokenised)] * 2
    source, target = (Words(spelling.tokenised) for spelling in spellings)
    if config.tokens == "words":
        return [source, target]
    if units := _UNITS.get(
        "letters" if config.tokens == "characters" and config.decompose else config.tokens
    ):
        only = character_sides if config.tokens == "characters" else None
        return [source if only == "target" else units, target if only == "source" else units]
    if terms := Terms.learn(evenly(samples[1], 1_000)):
        return [source, terms]
    raise InputError("The targets are not terms such as f(a, g(b)). Set tokens to words or subwords.")


def _unpunctuated(word: str, known: frozenset[str]) -> str:
    """`U.S.` as `us` and `what's` as `whats`, where the corpus has those."""
    bare = "".join(sign for sign in word if sign not in _PUNCTUATION).lower()
    return bare if bare in known and any(sign in _PUNCTUATION for sign in word.strip(_PUNCTUATION)) else word


def _bare_words(texts: Iterable[str], spelling: Spelling) -> list[str]:
    return [token.lstrip(SPACE) for text in texts for token in Words(spelling.tokenised).split(text)]
