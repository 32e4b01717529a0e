"""Text to a model's token ids and back: its prompt, chat template, language codes and lengths."""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from bitext import InputError
from bitext.wording import listed
from lems_core.config import LEMSConfig
from lems_core.model_files import ModelFiles
from lems_core.pretrained.outline import outline_of, reading

_USUAL_LENGTH = 512  # where a model states none
_ROOM_TO_ANSWER = 256
_MARKER = "LEMS_TEXT"
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}_[A-Z][A-Za-z]{1,3}")
_LANGUAGE_TAG = re.compile(r">>(\S+?)<<|<2([^\s>]+)>")  # OPUS-MT's and MADLAD's, which start the source
# Some chat templates write today's date, which would give a stored run another prompt each day.
_TODAY, _PINNED_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""), datetime(2024, 7, 26)


class Source(NamedTuple):
    ids: tuple[int, ...]
    start: int  # the sentence's own tokens are ids[start:end]
    end: int


class Codec:
    def __init__(
        self, files: ModelFiles, prompt: str, languages: tuple[str | None, str | None], chat: bool
    ) -> None:
        outline = outline_of(files)
        self.name, self.tokeniser, generation = files.title, outline.tokeniser(), outline.generation
        self.has_encoder: bool = outline.config.is_encoder_decoder
        self.chat = chat and not self.has_encoder and bool(self.tokeniser.chat_template)
        spaced = prompt + " " if prompt[-1:].strip() else prompt
        self.prompt = prompt if "{}" in prompt else spaced + "{}"
        self.languages = self._set_languages(*languages)
        ends = generation.eos_token_id if generation.eos_token_id is not None else self.tokeniser.eos_token_id
        if ends is None:
            raise InputError(f"{self.name} has no token that ends a text, so it would never stop writing.")
        self.ends: list[int] = ends if isinstance(ends, list) else [ends]
        unknown = self.tokeniser.unk_token_id
        self.unknown: int = -1 if unknown is None or unknown in self.ends else unknown  # -1 where it has none
        self.opening: list[int] = []  # the decoder's first token, and any that it must write next
        self._lead: list[int] = []  # what the model writes by itself before any text
        with reading(files):
            self._end = self._open(generation) if self.has_encoder else self._end_of_turn()
            self._empty = self._ids([""])[0]
        stated = (
            getattr(outline.config.get_text_config(decoder=True), "max_position_embeddings", None),
            self.tokeniser.model_max_length,
        )
        self.length: int = min((most for most in stated if most and most < 1e7), default=_USUAL_LENGTH)
        self.source_length = self.length - (0 if self.has_encoder else min(self.length // 2, _ROOM_TO_ANSWER))
        self.prompt_length = len(self._empty)
        if self.prompt_length >= self.source_length:
            raise InputError(f"The prompt fills all {self.source_length:,} tokens that {self.name} reads.")

    def sources(self, texts: Sequence[str], cut: bool = True) -> list[Source]:
        """With `cut`, an overlong sentence loses its end, and keeps what the prompt puts after it."""
        sources = []
        for ids in self._ids(texts):
            start = _shared(ids[:-1], self._empty)
            end = len(ids) - _shared(ids[:start:-1], self._empty[start:][::-1])
            over = max(0, len(ids) - self.source_length) if cut else 0
            sources.append(Source((*ids[: end - over], *ids[end:]), start, end - over))
        return sources

    def targets(self, texts: Sequence[str]) -> list[list[int]]:
        """What the decoder writes after `opening`, with the token that ends it."""
        if not texts:
            return []
        found = self.tokeniser(text_target=list(texts), add_special_tokens=False, split_special_tokens=True)
        # Where a literal `</s>` still becomes the end token, the tokeniser has no other way to spell it.
        spelt = ([self.unknown if token in self.ends else token for token in ids] for ids in found.input_ids)
        return [[*self._lead, *ids, self._end] for ids in spelt]

    @cached_property
    def template(self) -> str:
        """The chat template, with its date pinned."""
        return _TODAY.sub(
            lambda call: repr(_PINNED_DATE.strftime(call[2])), self.tokeniser.get_chat_template()
        )

    @cached_property
    def line_ends(self) -> frozenset[int]:
        """The tokens with a line break, where that ends an output: a plain language model goes on."""
        if self.has_encoder or self.chat:
            return frozenset()
        texts = self.tokeniser.batch_decode([[token] for token in range(len(self.tokeniser))])
        return frozenset(token for token, text in enumerate(texts) if "\n" in text)

    def ends_line(self, ids: Sequence[int]) -> bool:
        """A line break before any text ends nothing."""
        return "\n" in self.tokeniser.decode(ids, skip_special_tokens=True).lstrip()

    @cached_property
    def tags(self) -> dict[str, str]:
        """For a model that reads its target language from the start of the source, each code's tag."""
        found = map(_LANGUAGE_TAG.fullmatch, self.tokeniser.get_vocab() if self.has_encoder else ())
        return dict(sorted((tag[1] or tag[2], tag[0]) for tag in found if tag))

    def require_tags(self, sources: Sequence[str]) -> None:
        """The setting, the prompt or each source may give the tag."""
        for source in sources if self.tags else ():
            tag = _LANGUAGE_TAG.match(self.prompt.replace("{}", source))
            if tag or len(self.tags) > 1:
                self._require_code("target", tag and (tag[1] or tag[2]), [*self.tags])

    def room(self, source: Source) -> int:
        """The most tokens that can be written for it."""
        return self.length - len(self.opening if self.has_encoder else source.ids)

    def text(self, ids: Sequence[int], tidy: bool = False) -> str:
        """With `tidy`, the tokeniser may close the spaces before punctuation, as it does by default."""
        written = [token for token in ids if token not in self.ends]
        spaces = {} if tidy else {"clean_up_tokenization_spaces": False}
        text = self.tokeniser.decode(written, skip_special_tokens=True, **spaces).strip()
        return text.partition("\n")[0].strip() if self.line_ends else text

    def pieces(self, ids: Sequence[int], text: str) -> list[str]:
        """`text` cut into a piece for each token. A piece is empty for a special token or half a letter."""
        spelt = self.text(ids)
        # The tokeniser may have normalised the text, or dropped letters that it lacks.
        places = [0] * (len(spelt) + 1)
        for _, start, end, first, last in SequenceMatcher(None, spelt, text, autojunk=False).get_opcodes():
            places[start : end + 1] = [min(first + step, last) for step in range(end - start + 1)]
        cuts = [places[_shared(self.text(ids[:count]), spelt)] for count in range(1, len(ids))]
        cuts = [0, *(max(cuts[: count + 1]) for count in range(len(cuts))), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)][: len(ids)]

    def unspelt(self, text: str, target: bool = False) -> list[str]:
        """The words that hold a letter which the tokeniser lacks. Marian's has other letters for targets."""
        if not (words := list(dict.fromkeys(text.split()))):
            return []
        found = self.targets(words) if target else self.tokeniser(words, add_special_tokens=False).input_ids
        return [word for word, ids in zip(words, found, strict=True) if self.unknowns(ids)]

    def is_whole(self, source: Source, target: list[int]) -> bool:
        """Whether a pair, not yet cut, fits the model and has every letter of its target."""
        return (
            len(source.ids) <= self.source_length
            and len(target) <= self.room(source)
            and not self.unknowns(target)
        )

    def unknowns(self, ids: Sequence[int]) -> int:
        return ids.count(self.unknown)

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        prompts = [self.prompt.replace("{}", text) for text in texts]
        if self.chat:
            prompts = [self._chat(prompt) for prompt in prompts]
        elif not self.has_encoder:
            prompts = [prompt + "\n" for prompt in prompts]
        return self.tokeniser(prompts, add_special_tokens=not self.chat).input_ids if prompts else []

    def _chat(self, *turns: str) -> str:
        roles = zip(("user", "assistant"), turns, strict=False)
        return self.tokeniser.apply_chat_template(
            [{"role": role, "content": text} for role, text in roles],
            tokenize=False,
            add_generation_prompt=len(turns) == 1,
            enable_thinking=False,
            chat_template=self.template,
        )

    def _end_of_turn(self) -> int:
        closing = self._chat("?", _MARKER).partition(_MARKER)[2] if self.chat else ""
        ids = self.tokeniser(closing, add_special_tokens=False).input_ids
        return next((token for token in ids if token in self.ends), self.ends[0])

    def _open(self, generation: Any) -> int:
        """Set `opening` from what the tokeniser puts around a target, and return the token that ends one."""
        around = self.tokeniser(text_target="").input_ids
        self._lead = list(takewhile(lambda token: token not in self.ends, around))
        start = generation.decoder_start_token_id
        if around[
            len(self._lead) + 1 :
        ]:  # the first mBART ends a target with its language, and starts from it
            start = around[-1]
        self.opening = [generation.bos_token_id if start is None else start]
        if self.languages:
            self.opening, self._lead = self.opening + self._lead, []
        elif (forced := generation.forced_bos_token_id) is not None:
            self.opening.append(forced)
            self._lead = [token for token in self._lead if token != forced]
        return self.ends[0]

    def _set_languages(self, source: str | None, target: str | None) -> dict[str, str]:
        tokeniser = self.tokeniser
        if not hasattr(tokeniser, "src_lang"):
            if target and self.tags:
                code = next((code for code, tag in self.tags.items() if tag == target), target)
                self._require_code("target", code, [*self.tags])
                self.prompt = f"{self.tags[code]} {self.prompt}"
            elif source or target:
                raise InputError(f"{self.name} has no language codes. Name the language in the prompt.")
            return {}
        codes = sorted(
            getattr(tokeniser, "lang_code_to_id", None)
            or filter(_LANGUAGE_CODE.fullmatch, tokeniser.get_added_vocab())
        )
        self._require_code("source", source, codes)
        self._require_code("target", target, codes)
        assert source and target
        tokeniser.src_lang, tokeniser.tgt_lang = source, target
        return {"src_lang": source, "tgt_lang": target}

    def _require_code(self, side: str, code: str | None, codes: list[str]) -> None:
        if code not in codes:
            close = [known for known in codes if code and known.startswith(code[:2].lower())]
            shown = get_close_matches(code or "", close, n=6, cutoff=0) or codes
            raise InputError(
                f"{self.name} needs the setting {side}_language to be one of its {len(codes)} codes, "
                f"such as {listed(shown)}"
            )


def files_of(config: LEMSConfig) -> ModelFiles:
    assert config.model and config.model_revision, "the config is not resolved"
    return ModelFiles(config.model, config.model_revision)


def codec_of(config: LEMSConfig) -> Codec:
    return _codec(
        files_of(config),
        config.prompt,
        (config.source_language, config.target_language),
        config.chat_template,
    )


_codec = lru_cache(maxsize=4)(Codec)


def _shared(first: Sequence[Any], second: Sequence[Any]) -> int:
    """The length of the start that they share."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
