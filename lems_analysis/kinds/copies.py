"""Outputs that copy their source."""

from collections.abc import Iterator

from lems_analysis.kinds.example import Example, Fault
from lems_analysis.kinds.placeholders import without_placeholders
from lems_analysis.text import TOKEN

_COPIED, _FEWEST_COPIED = 0.8, 3  # the share of the output's words, and how many
_MORE_THAN_REFERENCES = 0.35


def copied(example: Example) -> Iterator[Fault]:
    known = set(example.source_words)

    def copied_share(words: list[str]) -> float:
        words = [word for word in words if not word.isdigit()]
        return sum(word in known for word in words) / max(len(words), 1)

    share = copied_share(example.output_words)
    if share < _COPIED:
        return
    if example.references:
        wrong = max(map(copied_share, example.reference_words)) <= share - _MORE_THAN_REFERENCES
    else:  # names, codes and addresses are rightly copied
        words = [word for word in TOKEN.findall(without_placeholders(example.output)) if word[0].isalpha()]
        wrong = (
            len(set(words)) >= _FEWEST_COPIED
            and 3 * sum(not word[0].isupper() for word in words) >= len(words)
            and copied_share([word.lower() for word in words]) >= _COPIED
        )
    if wrong:
        yield Fault(f"{share:.0%} of its words are the source's")
