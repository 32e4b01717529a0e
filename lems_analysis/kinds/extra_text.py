"""What a chat model puts around its output: a preamble, a note or a code fence."""

import re

from lems_analysis.kinds.example import Example, Fault
from lems_analysis.text import length_in_letters, tokens

# Most systems never need this, so it is compiled when first used.
_INTRODUCES = r"""(?ix)
    # "translation"
    translat | übersetz | tradu[cçizt] | vertaling | [öo]vers[äæe]t | käännös | p[řr]eklad | tłumaczen
    | fordítás | çeviri | перевод | переклад | μετάφρασ | ترجم | תרגום | अनुवाद | terjemah | bản\sdịch
    | 翻[译譯訳] | [译譯]文 | [語英和]訳 | 번역
    # "here is"
    | \b(?: here['’]s | here\s(?:is|are|you\sgo) | below\sis | hier\s(?:ist|is|sind) | voici | ecco | вот )\b
    | \baqu[ií]\s(?:est|tien) | 以下[是はが] | 다음은
    # other tasks, and bare labels
    | \b(?: summary | corrected | rewritten | simplified )\b
    | ^\W* (?: answer | output | result | response | assistant | (?:in\s)? (?:
        English | German | Deutsch | French | Français | Spanish | Español | Italian | Dutch | Portuguese
        | Czech | Polish | Russian | Ukrainian | Turkish | Arabic | Hindi | Chinese | Japanese | Korean
    )) \W*$
"""
_AGREES = re.compile(
    r"""(?ix) \s*
    (?: sure(?:\sthing)? | certainly | of\scourse | absolutely | okay | gerne? | natürlich | bien\ssûr | claro
        | конечно | 好的 | 当然 )
    (?: [ ]?[!！]\s* | [,.，。]?[ ]*\n\s* )
    """
)
_NOTE = re.compile(
    r"""(?ix)
    (?: \n | [(\[（] | (?<=[.!?。])[ ] ) [ \t(\[（*_-]{0,6}
    (?:
        (?: (?:translator['’]s\s|please\s)?notes? | n\.?b\.? | explanation | literally | alternative(?:ly)?
            | hinweis | anmerkung | remarque | nota | opmerking | poznámka | uwaga | примечание | примітка
            | 注[意释釋]? | [说說]明 | 참고 ) [*_ ]{0,3} [:：]
        | let\sme\sknow | (?:I\s)?hope\s(?:this|that)\shelps | would\syou\slike\sme\sto | feel\sfree\sto
        | if\syou(?:['’]d|\swould)?\s(?:need|like) | (?:please\s)?note\sthat
        | (?:this|the|my)\stranslation | translated\s(?:from|by|with)
    )
    """
)
_UP_TO_COLON = re.compile(r"\s*([^\n:：]{1,160})[:：](?!//|\d)[*_]*([ \t]*\n)?\s*")
_FIRST_LINE = re.compile(r"\s*([^\n]{1,160})\n\s*")
_FENCED = re.compile(r"```(?:[\w+-]*[ \t]*\n)?(.*?)(?:```|\Z)", re.DOTALL)
_BREAK = re.compile(r"\n\s*")
_WHOLE = 0.75  # of the expected length: an output this long needs nothing more
_MOST_PREAMBLES = 2  # "Sure!", and then "Here it is:"


def without_extra_text(example: Example, is_parallel: bool) -> tuple[int, int, list[Fault]]:
    """Where the output itself starts and ends, and what lies around it.

    In a parallel task, such as translation, an output has the source's lines and about its length.
    """
    text, faults = example.output, []
    expected = _Expected(
        [example.source, *example.references] if is_parallel else example.references, is_parallel
    )
    if (fenced := _FENCED.search(text)) and not any("```" in each for each in expected.texts):
        start, end = fenced.span(1) if fenced[1].strip() else (0, fenced.start())
        return start, end, [Fault("a code fence", fenced.start(), fenced.start(1))]
    start, end = 0, len(text.rstrip())
    for _ in range(_MOST_PREAMBLES):
        if not (length := _preamble_length(text[start:end], expected)):
            break
        start += length
    if start:
        faults.append(Fault("a preamble", 0, len(text[:start].rstrip())))
    if before := _length_before_note(text[start:end], expected):
        faults.append(Fault("a note after the output", end - len(text[start + before : end].lstrip()), end))
        end = start + before
    return start, end, faults


class _Expected:
    """The texts that show what form an output should have."""

    def __init__(self, texts: list[str], is_parallel: bool) -> None:
        self.texts, self._is_parallel = texts, is_parallel

    def has_fewer_lines_than(self, text: str) -> bool:
        return self._is_parallel and all(_breaks(each) < _breaks(text) for each in self.texts)

    def is_filled_by(self, text: str) -> bool:
        if not self._is_parallel:
            return bool(text.strip())
        return length_in_letters(text) >= _WHOLE * min(map(length_in_letters, self.texts))

    def is_exceeded_by(self, text: str) -> bool:
        return all(_WHOLE * length_in_letters(text) > length_in_letters(each) for each in self.texts)

    def lacks(self, words: str) -> bool:
        return not any(set(tokens(words)) <= set(tokens(each)) for each in self.texts)


def _preamble_length(text: str, expected: _Expected) -> int:
    if (found := _UP_TO_COLON.match(text)) and found.end() < len(text):
        if found[2] and expected.has_fewer_lines_than(text):
            return found.end()
        has_more_colons = all(_colons(each) < _colons(text) for each in expected.texts)
        is_set_apart = found[2] or expected.is_filled_by(text[found.end() :])
        if has_more_colons and is_set_apart and re.search(_INTRODUCES, found[1]) and expected.lacks(found[1]):
            return found.end()
    found = _FIRST_LINE.match(text)
    if found and expected.has_fewer_lines_than(text) and re.search(_INTRODUCES, found[1]):
        return found.end() if expected.is_filled_by(text[found.end() :]) else 0
    if (found := _AGREES.match(text)) and not any(map(_AGREES.match, expected.texts)):
        is_added = "\n" in found[0] or not any("!" in each or "！" in each for each in expected.texts)
        return found.end() if is_added and expected.is_filled_by(text[found.end() :]) else 0
    return 0


def _length_before_note(text: str, expected: _Expected) -> int:
    """0 if there is no note."""
    note = _NOTE.search(text)
    if note and not any(map(_NOTE.search, expected.texts)):
        before = text[: note.start()]
        is_set_apart = not note[0].startswith(" ") or expected.is_exceeded_by(text)
        if is_set_apart and expected.is_filled_by(before):
            return len(before)
    # In any language: a further paragraph, after what is already a whole output.
    found = _BREAK.search(text)
    if not found or not expected.has_fewer_lines_than(text) or any(map(_breaks, expected.texts)):
        return 0
    is_set_apart = found[0].count("\n") > 1 or text[found.end()] in "([（*" or expected.is_exceeded_by(text)
    return found.start() if is_set_apart and expected.is_filled_by(text[: found.start()]) else 0


def _breaks(text: str) -> int:
    return text.strip().count("\n")


def _colons(text: str) -> int:
    return text.count(":") + text.count("：")
