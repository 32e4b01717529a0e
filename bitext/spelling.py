"""How a corpus spells its sentences, so that ordinary typing can be brought into line with it."""

import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Self

import regex

MOSES_ESCAPES = {"&": "&amp;", "'": "&apos;", '"': "&quot;", "<": "&lt;", ">": "&gt;", "|": "&#124;"}
MOSES_ESCAPES |= {"[": "&#91;", "]": "&#93;"}
TREEBANK_ESCAPES = {"(": "-LRB-", ")": "-RRB-"}
_UNESCAPES = {code: sign for sign, code in (MOSES_ESCAPES | TREEBANK_ESCAPES).items()}
_ESCAPE = regex.compile("|".join(map(regex.escape, _UNESCAPES)))

_PLAIN_QUOTES = str.maketrans("’‘“”", "''\"\"")
_SENTENCE_ENDS = (".", "?", "!", "।")
_DETACHED_MARK = regex.compile(r"\s[.,?!।](?!\S)")
_ATTACHED_MARK = regex.compile(r"[\p{L}\p{M}][.,?!।](?!\S)")
# Signs that stand alone in tokenised text; commas and colons between digits are part of a number.
_LONE_SIGN = regex.compile(r"""(\.{2,}|[?!;()\[\]"«»¿¡।%$]|(?<!\d)[,:]|[,:](?!\d))""")
_INNER_APOSTROPHE = regex.compile(r"(.*\w)'(\w.*)")


def clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass(frozen=True, kw_only=True)
class Spelling:
    lower_cased: bool = False
    tokenised: bool = False
    plain_quotes: bool = False
    moses_escapes: bool = False
    treebank_escapes: bool = False
    final_mark: str = ""  # the token that every sentence ends with, if there is one

    @classmethod
    def learn(cls, sentences: Sequence[str]) -> Self:
        text = "\n".join(sentences)
        bare = _ESCAPE.sub("", text)
        tokenised = len(_DETACHED_MARK.findall(text)) >= 4 * len(_ATTACHED_MARK.findall(bare))
        ending, count = Counter(line.rpartition(" ")[2] for line in sentences).most_common(1)[0]
        return cls(
            lower_cased=bare == bare.lower(),
            tokenised=tokenised,
            plain_quotes=text == text.translate(_PLAIN_QUOTES),
            moses_escapes=tokenised and ("&apos;" in text or "&quot;" in text) and "'" not in text,
            treebank_escapes="-LRB-" in text and "(" not in text,
            final_mark=ending if ending in _SENTENCE_ENDS and count == len(sentences) else "",
        )

    def respell(self, typed: str, known: Container[str]) -> str:
        """Spell `typed` as the corpus would. `known` holds the corpus's words, which are left as they are."""
        text = clean(typed)
        if self.plain_quotes:
            text = text.translate(_PLAIN_QUOTES)
        chunks = text.split()
        words: list[str] = []
        for chunk, following in zip(chunks, [*chunks[1:], ""], strict=False):
            words += self._words(chunk, known, ends_sentence=not following or following[0].isupper())
        if self.final_mark and words and words[-1] != self.final_mark:
            words = [*(words[:-1] if words[-1] in _SENTENCE_ENDS else words), self.final_mark]
        return " ".join(words)

    def readable(self, text: str) -> str:
        """`text` without the corpus's escapes."""
        if not (self.moses_escapes or self.treebank_escapes):
            return text
        return _ESCAPE.sub(lambda match: _UNESCAPES[match[0]], text)

    def _words(self, chunk: str, known: Container[str], ends_sentence: bool) -> list[str]:
        if self.readable(chunk) != chunk:
            return [chunk]
        if self.lower_cased:
            chunk = chunk.lower()
        if not self.tokenised or self._escape(chunk) in known:
            return [self._escape(chunk)]
        words: list[str] = []
        parts = [part for part in _LONE_SIGN.split(chunk) if part]
        for part in parts:
            stop = (ends_sentence or len(parts) > 1) and part.endswith(".") and part.strip(".")
            if stop and self._escape(part) not in known:
                words += [*self._split_apostrophe(part[:-1], known), "."]
            else:
                words += self._split_apostrophe(part, known)
        return [self._escape(word) for word in words]

    def _split_apostrophe(self, word: str, known: Container[str]) -> list[str]:
        """Tokenisers differ (`don 't`, `do n't`, `l' eau`, `l ' eau`): take the cut that the corpus knows."""
        if self._escape(word) in known or "'" not in word:
            return [word]
        if match := _INNER_APOSTROPHE.fullmatch(word):
            left, right = match.groups()
            cuts = [
                ([left[:-1], f"{left[-1]}'{right}"], 1),
                ([left, f"'{right}"], 1),
                ([f"{left}'", right], 0),
                ([left, "'", right], 1),
            ]
            words = next((cut for cut, at in cuts if self._escape(cut[at]) in known), cuts[1][0])
            return [part for part in words if part]
        return [part for part in regex.split(r"(^'|'$)", word) if part]

    def _escape(self, word: str) -> str:
        if self.moses_escapes:
            word = "".join(MOSES_ESCAPES.get(sign, sign) for sign in word)
        return TREEBANK_ESCAPES.get(word, word) if self.treebank_escapes else word
