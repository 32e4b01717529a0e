"""Where a judge is, which key it gets, and the answers that it has given."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from bitext import InputError
from bitext.files import replacing

KEY_VARIABLE = "LEMS_JUDGE_KEY"
_EXAMPLE = "http://localhost:11434/v1"

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Endpoint:
    """Holds no secret, so it can be shown and stored."""

    url: str
    model: str

    @classmethod
    def checked(cls, url: str | None, model: str | None) -> Self:
        """No message repeats the address, which may hold a password."""
        url, model = (url or "").strip(), (model or "").strip()
        if not url or not model:
            raise InputError(f"A judge needs both its address, such as {_EXAMPLE}, and its model's name.")
        if any(sign in url for sign in "@?#"):
            raise InputError(
                "The judge's address is stored with the results, so it cannot hold a password or a query. "
                f"Leave that out, and put the key in the environment variable {KEY_VARIABLE}."
            )
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid or " " in url or not url.isprintable():
            raise InputError(f"The judge's address is not a web address. Give one such as {_EXAMPLE}.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
        return cls(f"{parts.scheme}://{parts.netloc.lower()}{path}", model)

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    @property
    def key_variable(self) -> str | None:
        """The environment variable whose value is sent, if any is. OpenAI's own goes only to OpenAI."""
        names = [KEY_VARIABLE]
        if self.url.startswith("https://api.openai.com/"):
            names.append("OPENAI_API_KEY")
        return next((name for name in names if os.environ.get(name, "").strip()), None)


@dataclass(frozen=True)
class AnswerCache:
    """A file for each request, so that any number of jobs can write at once, and be killed at any time."""

    folder: Path
    endpoint: Endpoint

    def get(self, messages: Messages) -> str | None:
        try:
            return json.loads(self._path(messages).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, messages: Messages, answer: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._path(messages)) as draft:
            draft.write_text(json.dumps(answer), "ascii")

    def _path(self, messages: Messages) -> Path:
        request = json.dumps([self.endpoint.url, self.endpoint.model, messages])
        return self.folder / f"{hashlib.sha256(request.encode()).hexdigest()[:32]}.json"
