"""How a corpus spells its sentences, so that ordinary typing can be brought into line with it."""

import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import regex

from bitext.marks import join_pieces, segmenter_of, without_direction_marks

MOSES_ESCAPES = {"&": "&amp;", "'": "&apos;", '"': "&quot;", "<": "&lt;", ">": "&gt;", "|": "&#124;"}
MOSES_ESCAPES |= {"[": "&#91;", "]": "&#93;"}
TREEBANK_ESCAPES = {"(": "-LRB-", ")": "-RRB-"}
_TO_MOSES = str.maketrans(MOSES_ESCAPES)
_UNESCAPES = {code.lower(): sign for sign, code in (MOSES_ESCAPES | TREEBANK_ESCAPES).items()}
_MOSES = regex.compile("|".join(MOSES_ESCAPES.values()))
_TREEBANK = regex.compile("-[LR]RB-|-[lr]rb-")

_PLAIN_QUOTES = str.maketrans("’‘“”", "''\"\"")
_ENDS = ".?!।؟۔。？！"
_MARKS = _ENDS + ",;،，"
_DETACHED_MARK = regex.compile(rf"\s[{_MARKS}()](?!\S)")
# A stop within a sentence tells nothing: tokenisers leave it on abbreviations.
_ATTACHED_MARK = regex.compile(rf"[\p{{L}}\p{{M}}](?:(?!\. )[{_MARKS}](?!\S)|[()。，？！])")
# Most tokenisers set these apart, and some do the same to the others. The corpus can show otherwise.
_USUALLY_APART = _MARKS.replace(".", "") + ':()[]"«»“”¿¡%$#&'
_SOMETIMES_APART = "-/+=*<>"
_REPEATED_MARK = regex.compile(r"(?<=\w)([?!])[?!]+$")
_EVIDENCE = 5  # occurrences of a sign that outweigh what is usual
_INNER_APOSTROPHE = regex.compile(r"(.*?\w)(['’])(\w.*)")
_ABBREVIATION = regex.compile(r"([\p{L}\p{M}]{1,3}\.){2,}")
_CONTRACTION = regex.compile(r"(?i)(\w+?)(n't|'s|'re|'ve|'ll|'m|'d)")
_IN_FULL = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would"}
_TURKISH_LOWER, _TURKISH_UPPER = str.maketrans("Iİ", "ıi"), str.maketrans("i", "İ")
_RIGHT_TO_LEFT = regex.compile(r"\P{L}*+[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_BEFORE_IS = ("what", "who", "where", "when", "how", "that", "there", "it", "he", "she")


def clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass(frozen=True, kw_only=True)
class Spelling:
    lower_cased: bool = False
    upper_cased: bool = False
    true_cased: bool = False  # a sentence's first word has a capital only if it always has one
    tokenised: bool = False
    apart: str = _USUALLY_APART  # the signs that stand alone, if tokenised
    plain_quotes: bool = False
    apostrophe: str = "'"  # straight, curly, or empty where the corpus has none
    moses_escapes: bool = False
    treebank_escapes: bool = False
    final_mark: str = ""  # the commonest, where every sentence ends with a mark that stands alone
    final_words: str = ""  # words such as `etc.` that end a tokenised sentence with their own stop
    # Format 1 knew neither of these, and its models go on without them.
    unmarked: bool = False  # it has no direction marks, and is not cut into pieces
    dotless_i: bool = False  # as in Turkish, I is the capital of ı, and İ of i

    @classmethod
    def learn(cls, sentences: Sequence[str]) -> Self:
        text = "\n".join(sentences)
        bare, escapes = _MOSES.subn("", text)
        bare, brackets = _TREEBANK.subn("", bare)
        detached, attached = (len(marks.findall(bare)) for marks in (_DETACHED_MARK, _ATTACHED_MARK))
        tokenised = detached >= 4 * attached
        endings = Counter(word for line in sentences for word in line.split()[-1:])
        all_marked = tokenised and endings and all(word in set(_ENDS) for word in endings)
        lower, upper = bare.lower(), bare.upper()
        return cls(
            lower_cased=lower == bare != upper,
            upper_cased=upper == bare != lower,
            true_cased=lower != bare and sum(line[:1].islower() for line in sentences) > len(sentences) / 2,
            tokenised=tokenised,
            apart=_signs_apart(_MOSES.sub(_unescape, text)) if tokenised else "",
            plain_quotes=text == text.translate(_PLAIN_QUOTES),
            apostrophe="'" if "'" in text or "&apos;" in text else "’" if "’" in text else "",
            moses_escapes=escapes > 10 * sum(map(bare.count, "&'\"")),
            treebank_escapes=brackets > 10 * bare.count("("),
            final_mark=endings.most_common(1)[0][0] if all_marked else "",
            unmarked=without_direction_marks(text) == text and not segmenter_of(sentences),
            # A corpus that was lower-cased without regard to Turkish has a dot above its i.
            dotless_i=text.count("ı") + text.count("İ") > lower.count("i") / 10 and "i\u0307" not in text,
            final_words=" ".join(
                sorted(w for w in endings if tokenised and w.endswith(".") and w.strip("."))
            ),
        )

    def respell(self, typed: str, known: Container[str]) -> str:
        """Spell `typed` as the corpus would. `known` holds the corpus's words, which are left as they are."""
        chunks = clean(typed).split()
        if self.unmarked:
            mark = segmenter_of([text := " ".join(chunks)])
            is_meant = any(mark in chunk and chunk in known for chunk in chunks)
            chunks = clean(without_direction_marks(text if is_meant else join_pieces(text, mark))).split()
        # Nobody types a space before a full stop, so the stops left on words here are meant.
        split_stops = "." not in chunks
        if self.true_cased and chunks and chunks[0] not in known:
            first = self._words(lower := self._lower(chunks[0], known), known, ends=False)
            chunks[0] = lower if first and first[0] in known else chunks[0]
        words: list[str] = []
        for chunk, following in zip(chunks, [*chunks[1:], ""], strict=False):
            ends = split_stops and (not following or following[0].isupper())
            words += self._words(chunk, known, ends, last=not following)
        if self.final_mark and words and not (words[-1] in set(_ENDS) and words[-1] in known):
            words = [*(words[:-1] if words[-1] in set(_ENDS) else words), self.final_mark]
        return " ".join(words)

    def readable(self, text: str) -> str:
        """`text` without the corpus's escapes."""
        if self.treebank_escapes:
            text = _TREEBANK.sub(_unescape, text)
        return _MOSES.sub(_unescape, text) if self.moses_escapes else text

    @cached_property
    def _lone_sign(self) -> regex.Pattern[str]:
        """Commas and colons between digits are part of a number."""
        signs = [rf"(?<!\d){s}|{s}(?!\d)" if s in ",:" else regex.escape(s) for s in self.apart]
        return regex.compile("(" + "|".join([r"\.{2,}", *signs]) + ")")

    def _words(self, chunk: str, known: Container[str], ends: bool, last: bool = False) -> list[str]:
        if self.readable(chunk) != chunk:
            return [chunk]
        if self.lower_cased:
            chunk = self._lower(chunk, known)
        elif self.upper_cased:
            chunk = (chunk.translate(_TURKISH_UPPER) if self.dotless_i else chunk).upper()
        chunk = chunk if chunk in known or not self.tokenised else _REPEATED_MARK.sub(r"\1", chunk)
        if self.plain_quotes:
            chunk = chunk.translate(_PLAIN_QUOTES)
        elif self.apostrophe == "’":
            chunk = chunk.replace("'", "’")
        whole = self._escape(chunk)
        final_stop = last and ends and chunk.endswith(".")
        if not self.tokenised or (whole in self.final_words.split() if final_stop else whole in known):
            return [whole]
        words: list[str] = []
        parts = [part for part in self._lone_sign.split(chunk) if part]
        for at, part in enumerate(parts):
            if self._has_stop(part, known, final_stop) and (ends or at < len(parts) - 1):
                words += [*self._split_apostrophe(part[:-1], known), "."]
            else:
                words += self._split_apostrophe(part, known)
        # A mark that the corpus never uses would only be an unknown word.
        kept = [word for word in words if word not in set(_MARKS) or word in known]
        return [self._escape(word) for word in kept or words]

    def _lower(self, chunk: str, known: Container[str]) -> str:
        usual = chunk.lower()
        if not self.dotless_i:
            return (
                usual.replace("i\u0307", "i") if self.unmarked and usual.strip(_MARKS) not in known else usual
            )
        turkish = chunk.translate(_TURKISH_LOWER).lower()
        is_foreign = usual.strip(_MARKS) in known and turkish.strip(_MARKS) not in known  # as is `Intel`
        return usual if is_foreign else turkish

    def _has_stop(self, word: str, known: Container[str], final: bool) -> bool:
        if not word.endswith(".") or word.endswith("..") or word == "." or _ABBREVIATION.fullmatch(word):
            return False
        return final or self._escape(word) not in known

    def _split_apostrophe(self, word: str, known: Container[str]) -> list[str]:
        """Tokenisers differ (`don 't`, `do n't`, `l' eau`, `l ' eau`): take the cut that the corpus knows."""
        if self._escape(word) in known:
            return [word]
        if not self.apostrophe and (match := _CONTRACTION.fullmatch(word)) and match[1] in known:
            stem, ending = match.groups()
            full = "is" if ending == "'s" and stem.lower() in _BEFORE_IS else _IN_FULL.get(ending, ending)
            return [stem, full] if full in known else [stem, ending]
        if not (match := _INNER_APOSTROPHE.fullmatch(word)):
            return [part for part in regex.split(r"(^'|'$)", word) if part] if "'" in word[1:] else [word]
        left, sign, right = match.groups()
        cuts = [
            ([left[:-1], left[-1] + sign + right], 1),
            ([left + sign, right], 0),
            ([left, sign + right], 1),
            ([left, sign, right], 1),
        ]
        if right.lower() in ("s", "t", "d", "m", "ll", "re", "ve"):  # English keeps these with the apostrophe
            del cuts[1]
        for cut, telling in cuts:
            if self._escape(cut[telling]) in known and all(cut):
                return cut if telling else [cut[0], *self._split_apostrophe(cut[1], known)]
        return [word]

    def _escape(self, word: str) -> str:
        if self.treebank_escapes and word in TREEBANK_ESCAPES:
            return TREEBANK_ESCAPES[word].lower() if self.lower_cased else TREEBANK_ESCAPES[word]
        return word.translate(_TO_MOSES) if self.moses_escapes else word


def typed_otherwise(sentences: Sequence[str]) -> bool:
    """Whether everyday typing in this corpus's script is read otherwise than format 1 read it."""
    spelling = Spelling.learn(sentences)
    recased = spelling.lower_cased or spelling.upper_cased or spelling.true_cased
    return 10 * sum(map(is_right_to_left, sentences)) > len(sentences) or (spelling.dotless_i and recased)


def is_right_to_left(text: str) -> bool:
    """By its first letter, as a browser judges it."""
    return bool(_RIGHT_TO_LEFT.match(text))


def _unescape(match: regex.Match[str]) -> str:
    return _UNESCAPES[match[0].lower()]


def _signs_apart(text: str) -> str:
    words = Counter(text.split())
    joined: Counter[str] = Counter()
    for word, count in words.items():
        if len(word) > 1 and not word.isalnum():
            for sign in set(regex.sub(r"(?<=\d)[,:](?=\d)", "", word)):
                joined[sign] += count
    usual = [sign for sign in _USUALLY_APART if joined[sign] <= words[sign] / 4]
    shown = [sign for sign in _SOMETIMES_APART if words[sign] >= _EVIDENCE and not joined[sign]]
    return "".join(usual + shown)
