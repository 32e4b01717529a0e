"""Text to tokens and back. A token that follows a space starts with `SPACE`, so joining loses nothing."""

import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import regex
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

SPACE = "▁"
# The text's own ▁ travels as a Unicode noncharacter.
_HIDE_SPACE_SIGN = str.maketrans({SPACE: "\ufdd0"})
_RESTORE = str.maketrans({SPACE: " ", "\ufdd0": SPACE})

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--{_UNSPACED}]+"
_TOKEN = regex.compile(rf"{SPACE}?(?:{_WORD}|[^{SPACE}]\p{{M}}*)", regex.VERSION1)
UNSPACED_SCRIPT = regex.compile(_UNSPACED)
_LEADING_MARKS = regex.compile(r"[\p{M}\u200c\u200d]+")
_LONGEST_LEARNT = 10_000
_WHOLE_WORD = regex.compile(_WORD, regex.VERSION1)
_GLUE = "\ufdd2"  # ends a sign that the next word follows with no space
_TAG = regex.compile(r"^<[^\s<>]{1,30}> (?=\S)")  # such as a language's, before a word
_MOST_SYMBOLS = 400  # the phonemes of several languages
_FEWEST_TO_JUDGE = 50  # different entries


class Tokeniser(Protocol):
    def split(self, text: str) -> list[str]: ...

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        """The text that each token stands for; joined, they spell the whole."""
        ...


def plain_pieces(tokens: Sequence[str]) -> list[str]:
    return [token.translate(_RESTORE) for token in tokens]


@dataclass(frozen=True)
class Words:
    """Words and punctuation marks; single characters in scripts that are written without spaces."""

    tokenised: bool

    def split(self, text: str) -> list[str]:
        chunks = [SPACE + chunk for chunk in text.translate(_HIDE_SPACE_SIGN).split()]
        if not self.tokenised:
            return _TOKEN.findall("".join(chunks))
        if text.isascii():
            return chunks
        split = (_TOKEN.findall(chunk) if UNSPACED_SCRIPT.search(chunk) else [chunk] for chunk in chunks)
        return [token for tokens in split for token in tokens]

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        return plain_pieces(tokens)


class Characters:
    """Code points, so that a vowel sign is one token whatever letter bears it. A space is a token too."""

    def split(self, text: str) -> list[str]:
        return list(SPACE.join(text.translate(_HIDE_SPACE_SIGN).split()))

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        return _marks_with_their_letters(plain_pieces(tokens))


class Letters:
    """As `Characters`, but an accent and each part of a Hangul syllable are tokens, and so is a whole tag."""

    def split(self, text: str) -> list[str]:
        text = " ".join(text.split())
        tag = found[0] if (found := _TAG.match(text)) else ""
        letters = Characters().split(unicodedata.normalize("NFD", text.removeprefix(tag)))
        return [tag.replace(" ", SPACE), *letters] if tag else letters

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        pieces, first = plain_pieces(tokens), 0
        for at in range(1, len(pieces)):
            joined = pieces[first] + pieces[at]
            if _LEADING_MARKS.match(pieces[at]) or not unicodedata.is_normalized("NFC", joined):
                pieces[first], pieces[at] = unicodedata.normalize("NFC", joined), ""
            else:
                first = at
        return pieces


class Code:
    """A word is the same token in `'Dover'`, `f(Dover)` and `in Dover`, so that it can be copied."""

    def split(self, text: str) -> list[str]:
        tokens = Words(tokenised=False).split(text)
        for at, token in enumerate(tokens):
            if _WHOLE_WORD.fullmatch(token):
                tokens[at - 1 : at + 1] = tokens[at - 1] + _GLUE, SPACE + token
        return tokens

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        return [
            (piece.lstrip(" ") if before.endswith(_GLUE) else piece).removesuffix(_GLUE)
            for before, piece in zip(["", *tokens], plain_pieces(tokens), strict=False)
        ]


class Subwords:
    """SentencePiece byte-pair units. Characters that it never saw become a token of their own."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, sentences: Iterable[str], size: int, tokenised: bool) -> Self:
        # The trainer ends the whole process on a "word" of 65,536 characters.
        lines = [" ".join(text[:_LONGEST_LEARNT].translate(_HIDE_SPACE_SIGN).split()) for text in sentences]
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, 2 * len(set("".join(lines))) + 2),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            # In tokenised text `d&apos;` is one word, whatever signs it mixes.
            split_by_unicode_script=not tokenised,
            unk_piece="\ufdd1",
            bos_id=-1,
            eos_id=-1,
            max_sentence_length=1 << 20,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def split(self, text: str) -> list[str]:
        return self._processor.encode(" ".join(text.translate(_HIDE_SPACE_SIGN).split()), out_type=str)

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        return _marks_with_their_letters(plain_pieces(tokens))


def are_words(entries: Sequence[str], least_new: float = 0.4) -> bool:
    """Whether these are words or names, of which new ones can only be known by their letters.

    `least_new` is the share of their words that must occur in only one of them.
    """
    different = {_TAG.sub("", entry) for entry in entries}
    if len(different) < max(_FEWEST_TO_JUDGE, len(entries) / 5):
        return False
    words = Counter(word for entry in different for word in entry.split())
    # Without spaces, four characters count as a word.
    length = (words.total() + len(UNSPACED_SCRIPT.findall("".join(different))) / 4) / len(different)
    short = length <= 3 and sum(map(len, different)) <= 30 * len(different)
    new = sum(count == 1 for count in words.values()) / words.total()
    return short and new >= least_new * (1 if length < 2.2 else 1.5) and not are_symbols(entries)


def are_symbols(entries: Sequence[str]) -> bool:
    """Whether these are words spelt out with spaces, in letters or phonemes: `K AE1 T`."""
    different = set(entries)
    symbols = Counter(symbol for entry in different for symbol in entry.split())
    if len(different) < _FEWEST_TO_JUDGE or not 2 <= symbols.total() / len(different) <= 20:
        return False
    width = sum(len(symbol.rstrip("012") or symbol) * count for symbol, count in symbols.items())
    return width <= 2 * symbols.total() and len(symbols) <= min(_MOST_SYMBOLS, symbols.total() / 5)


def _marks_with_their_letters(pieces: list[str]) -> list[str]:
    """A token may start with a vowel sign or a joiner, which is shown with the letter that bears it."""
    for at in reversed(range(1, len(pieces))):
        if marks := _LEADING_MARKS.match(pieces[at]):
            pieces[at - 1] += marks[0]
            pieces[at] = pieces[at][marks.end() :]
    return pieces
