"""What a chat model puts around its output: a preamble, a note or a code fence."""

import re

from lems_analysis.kinds.example import Example, Fault
from lems_analysis.text import length_in_letters

_TRANSLATION = (
    r"translat|übersetz|tradu[cçizt]|vertaling|[öo]vers[äæe]t|käännös|p[řr]eklad|tłumaczen|fordítás|çeviri"
    r"|перевод|переклад|μετάφρασ|ترجم|תרגום|अनुवाद|terjemah|bản dịch|翻[译譯訳]|[译譯]文|[語英和]訳|번역"
)
_INTRODUCES = (
    rf"{_TRANSLATION}|\bhere(?:['’]s| is| are| you go)|\bbelow is|\bhier "
    r"(?:ist|is|sind)|\bvoici|\baqu[ií] (?:est|tien)"
    r"|\becco|\bвот\b|以下[是はが]|다음은|\b(?:summary|corrected|rewritten|simplified)\b"
    r"|^\W*(?:answer|output|result|response|assistant|(?:in )?(?:English|German|French|Spanish|Italian|Dutch"
    r"|Portuguese|Czech|Polish|Russian|Ukrainian|Turkish|Arabic|Hindi|Chinese|Japanese|Korean))\W*$"
)
_LEAD_IN = re.compile(r"\s*([^\n:：]{1,160})[:：](?!//|\d)[*_]*([ \t]*\n)?\s*")
_AGREES = re.compile(
    r"\s*(?:(?:sure(?: thing)?|certainly|of course|absolutely|okay|gerne?"
    r"|natürlich|bien sûr|claro|конечно|好的|当然)"
    r"[,!.！。， ]+)?(?:here(?:['’]s| is) (?:the|your|my|a) [\w ]{0,30}"
    r"(?:translation|summary)[\w ]{0,40}[.!]\s+|\n\s*)"
    r"|\s*(?:sure|certainly|of course)! +",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"(?:\n|[(\[（]|(?<=[.!?。]) )[ \t(\[（*_-]{0,6}"
    r"(?:(?:(?:translator['’]s |please )?notes?|n\.?b\.?|explanation"
    r"|literally|alternative(?:ly)?|hinweis|anmerkung"
    r"|remarque|nota|opmerking|poznámka|uwaga|примечание|примітка|注[意释釋]?|[说說]明|참고)[*_ ]{0,3}[:：]"
    r"|let me know|(?:I )?hope (?:this|that) helps|would you like me to"
    r"|feel free to|if you(?:['’]d| would)? (?:need|like)"
    r"|(?:please )?note that|(?:this|the|my) translation|translated (?:from|by|with))",
    re.IGNORECASE,
)
_FENCED = re.compile(r"```(?:[\w+-]*[ \t]*\n)?(.*?)(?:```|\Z)", re.DOTALL)
_BREAK = re.compile(r"\n\s*")
_WHOLE = 0.75  # of a reference's length, or the source's: what follows this much is no part of the output


def without_extra_text(example: Example, is_parallel: bool) -> tuple[int, int, list[Fault]]:
    """Where the output itself starts and ends, and what lies around it.

    In a parallel task, such as translation, an output has the source's lines and about its length.
    """
    text, faults = example.output, []
    models = [example.source, *example.references] if is_parallel else example.references
    start, end = 0, len(text.rstrip())
    if "```" in text and not any("```" in model for model in models) and (found := _FENCED.search(text)):
        return *found.span(1), [Fault("a code fence", found.start(), found.start(1))]
    has_more_lines = is_parallel and text.strip().count("\n") > max(
        each.strip().count("\n") for each in models
    )
    if (after := _preamble(text, models, has_more_lines)) and after < end:
        start = after
        faults.append(Fault("a preamble", 0, len(text[:start].rstrip())))
    if before := _note(text, start, end, models, has_more_lines):
        faults.append(Fault("a note after the output", end - len(text[before:end].lstrip()), end))
        end = before
    return start, end, faults


def _preamble(text: str, models: list[str], has_more_lines: bool) -> int:
    """Where it ends; 0 if there is none."""
    if lead_in := _LEAD_IN.match(text):
        colons = max((_colons(model) for model in models), default=0)
        introduces = re.search(_INTRODUCES, lead_in[1], re.IGNORECASE)
        if lead_in[2] and (has_more_lines or (introduces and not any(map(_LEAD_IN.match, models)))):
            return lead_in.end()
        if introduces and _colons(text) > colons and _is_whole(text[lead_in.end() :], models):
            return lead_in.end()
    if (found := _AGREES.match(text)) and found[0].strip() and not any(map(_AGREES.match, models)):
        return found.end() if _is_whole(text[found.end() :], models, share=1) or "\n" in found[0] else 0
    return 0


def _note(text: str, start: int, end: int, models: list[str], has_more_lines: bool) -> int:
    """Where it starts; 0 if there is none."""
    note = _NOTE.search(text, start + 1, end)
    if note and not any(map(_NOTE.search, models)) and _is_whole(text[start : note.start()], models):
        return note.start()
    if has_more_lines and not any("\n" in model.strip() for model in models):
        found = _BREAK.search(text, start + 1, end)
        if found and (found[0].count("\n") > 1 or text[found.end()] in "([（*"):
            return found.start() if _is_whole(text[start : found.start()], models) else 0
    return 0


def _is_whole(text: str, models: list[str], share: float = _WHOLE) -> bool:
    return length_in_letters(text) >= share * min(map(length_in_letters, models), default=0)


def _colons(text: str) -> int:
    return text.count(":") + text.count("：")
