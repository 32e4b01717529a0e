"""What kind of task a test set is. It decides which metrics and which rules apply."""

from enum import StrEnum


class Task(StrEnum):
    TRANSLATION = "translation"
    REWRITING = "rewriting"  # in the source's language, such as correcting or simplifying
    SUMMARY = "summary"
    ANSWER = "answer"  # a few words, in the source's language
    FORMAL = "formal"  # logical forms, queries or code
    WORDS = "words"  # single words, such as pronunciations

    @property
    def is_same_language(self) -> bool:
        return self in (Task.REWRITING, Task.SUMMARY, Task.ANSWER)
