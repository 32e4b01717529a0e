"""What kind of task a test set is. It decides which metrics and which rules apply."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from statistics import median

from bitext.affixes import common_affix_lengths
from bitext.marks import without_marks
from bitext.splits import evenly
from bitext.terms import are_formal
from bitext.tokenisers import are_symbols, are_words
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.languages import language_of
from lems_analysis.text import length_in_letters, tokens

_SAMPLE = 1_000
_WORDS_SAMPLE, _WORDS_PREFIX = 200, 1_000  # rows whose words are counted, and characters of each
_QUESTION = re.compile("[?？؟՞፧]|;$")  # the last is Greek
_JSON = re.compile(r'\s*(?:```(?:json)?\s*)?(?:\[\s*)?\{\s*"')  # outputs that are cut off have no end
_SHORT_ANSWER, _LONGEST_ANSWER = 20, 45  # letters, in the median; the second is for questions
_SHORTEST_ARTICLE = 45  # letters, in the median; nobody sums up fewer than ten words
_COMMON_WORDS, _FEWEST_COMMON_WORDS = 40, 10


class Task(StrEnum):
    TRANSLATION = "translation"
    REWRITING = "rewriting"  # in the source's language, such as correcting or simplifying
    SUMMARY = "summary"  # or a long answer
    ANSWER = "answer"  # a few words, in the source's language
    FORMAL = "formal"  # logical forms, queries or code
    WORDS = "words"  # single words, such as pronunciations

    @property
    def is_parallel(self) -> bool:
        """Whether an output says all that its source says, at about the same length."""
        return self in (Task.TRANSLATION, Task.REWRITING, Task.WORDS)

    @property
    def is_same_language(self) -> bool:
        return self in (Task.REWRITING, Task.SUMMARY, Task.ANSWER)


def task_of(sources: Sequence[str], targets: Sequence[str | None], executor: Executor = NO_EXECUTOR) -> Task:
    """From a sample. `targets` are the references, or a system's outputs where there are none."""
    rows = [(source, target) for source, target in zip(sources, targets, strict=True) if target]
    rows = [row for row in rows if row[1].strip()]
    if executor or not rows:
        return Task.FORMAL if executor else Task.TRANSLATION
    inputs, answers = (without_marks(evenly(list(side), _SAMPLE)) for side in zip(*rows, strict=True))
    if are_formal(answers) or sum(bool(_JSON.match(text)) for text in answers) > len(answers) / 2:
        return Task.FORMAL
    pairs = _Sample(evenly(inputs, _WORDS_SAMPLE), evenly(answers, _WORDS_SAMPLE))
    if pairs.are_short_answers() and not are_symbols(pairs.sources):
        return Task.ANSWER
    if are_symbols(answers) or are_words(answers):
        return Task.WORDS
    same_language, can_be_summed_up = pairs.share_common_words(), pairs.source_length >= _SHORTEST_ARTICLE
    if same_language is None:
        same_language = pairs.are_identified_alike() or pairs.copied_share() >= 0.65
        if can_be_summed_up and pairs.length_ratio < 0.4:  # no translation is so short
            return Task.SUMMARY
    if can_be_summed_up and pairs.length_ratio < 0.6 and (same_language or pairs.are_identified_alike()):
        return Task.SUMMARY
    if pairs.are_questions and (same_language or pairs.are_identified_alike()):
        return Task.SUMMARY
    # A system that only copies shows nothing of what it was meant to do.
    return Task.REWRITING if same_language and inputs != answers else Task.TRANSLATION


class _Sample:
    def __init__(self, sources: list[str], targets: list[str]) -> None:
        # A prompt's instruction and examples, the same in every source, say nothing of the input.
        start, end = common_affix_lengths(sources) if len(set(sources)) >= 3 else (0, 0)
        self.sources = [text[start : len(text) - end] for text in sources]
        self.targets = targets
        source_lengths = [max(length_in_letters(text), 1) for text in self.sources]
        target_lengths = [length_in_letters(text) for text in targets]
        self.target_length = median(target_lengths)
        self.source_length = median(source_lengths)
        self.length_ratio = median(t / s for t, s in zip(target_lengths, source_lengths, strict=True))
        asked = sum(
            bool(_QUESTION.search(source, start)) and not _QUESTION.search(target)
            for source, target in zip(sources, targets, strict=True)
        )
        self.are_questions = asked >= 0.7 * len(sources)
        self._source_words, self._target_words = (
            [tokens(text[:_WORDS_PREFIX]) for text in side] for side in (self.sources, targets)
        )

    def are_short_answers(self) -> bool:
        if self.are_questions:
            longest = _LONGEST_ANSWER if self.length_ratio < 0.75 else _SHORT_ANSWER / 2
            return self.target_length <= longest
        are_sentences = median(len(text.split()) for text in self.sources) >= 4 or self.source_length > 40
        return are_sentences and self.target_length <= _SHORT_ANSWER and self.length_ratio < 0.4

    def share_common_words(self) -> bool | None:
        """Whether the targets' commonest words are common in the sources; None if there is too little text.

        Close languages share many words, but some of the commonest always differ.
        """
        in_sources, in_targets = (
            Counter(word for words in side for word in words if not word.isdigit())
            for side in (self._source_words, self._target_words)
        )
        common = [(word, count) for word, count in in_targets.most_common(_COMMON_WORDS) if count >= 3]
        if len(common) < _FEWEST_COMMON_WORDS:
            return None
        scale = in_sources.total() / in_targets.total()
        return sum(in_sources[word] < count * scale / 10 for word, count in common) <= len(common) / 8

    def are_identified_alike(self) -> bool:
        first, second = (
            language_of(" ".join(text[:100] for text in side)) for side in (self.sources, self.targets)
        )
        return first is not None and first == second

    def copied_share(self) -> float:
        copied = total = 0
        for source, target in zip(self._source_words, self._target_words, strict=True):
            known, words = set(source), [word for word in target if not word.isdigit()]
            copied += sum(word in known for word in words)
            total += len(words)
        return copied / max(total, 1)
