"""The source inside a prompt, and the text inside a chat's messages."""

import re
from typing import Any

from bitext.affixes import common_prefix

_FEWEST = 3  # different prompts that can show a template
_OPENING = re.compile(r".*(?:\n|: |：|[>\]])", re.DOTALL)
_CLOSING = re.compile(r"[\n<\[].*", re.DOTALL)


def without_template(prompts: list[str]) -> list[str]:
    """The instruction and the chat's markers, which all prompts share, are no part of a source."""
    filled = [*set(filter(None, prompts))]
    if len(filled) < _FEWEST:
        return prompts
    start = opening.end() if (opening := _OPENING.match(common_prefix(filled))) else 0
    ending = common_prefix([prompt[start:][::-1] for prompt in filled])[::-1]
    size = len(closing[0]) if (closing := _CLOSING.search(ending)) else 0
    return [prompt[start : len(prompt) - size] or prompt for prompt in prompts]


def last_user_turn(messages: str | list[dict[str, Any]]) -> str:
    if isinstance(messages, str):
        return messages
    return next((content_text(turn["content"]) for turn in reversed(messages) if turn["role"] == "user"), "")


def content_text(content: str | list[dict[str, Any]] | None) -> str:
    """A message's text, without the parts that are reasoning, images or calls of tools."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] in ("text", "input_text", "output_text"))
