"""A model's files, in a folder or on the hub: which version they are, what is missing, and fetching it."""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import httpx
from tqdm import tqdm

from bitext import InputError
from fitting import Monitor, Progress

_CHECKSUM = "sha256:"
# In transformers' order of preference. It reads a .bin file as tensors only, and runs nothing in it.
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
VOCABULARIES = ("tokenizer.json", "spiece.model", "tokenizer.model", "sentencepiece.bpe.model", "vocab.json")
_SETTINGS = (
    *("generation_config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.jinja", "merges.txt", "source.spm", "target.spm", "target_vocab.json"),
)
_DECIDING = ("generation_config.json", "tokenizer_config.json")
_ASKED_FOR: set["ModelFiles"] = set()  # a mirror's "no such file" is not cached, so each process asks once
_READ = ("*config.json", "*token*", "*vocab*", "merges.txt", "*.model", "*.spm", "*.jinja", "*model*.*")


@dataclass(frozen=True)
class ModelFiles:
    name: str  # on the hub, or a folder's full path
    revision: str  # a commit, or the folder's checksum

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Self:
        """The version that `name` stands for now. Without a network, that is the last one fetched."""
        folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own fails on an unknown user)
        if os.path.exists(folder):  # noqa: PTH110 (and on a long name)
            if not (folder / "config.json").is_file():
                raise InputError(
                    f"{name} is no model's folder: it has no config.json. Give the folder that "
                    "save_pretrained wrote; merge an adapter into its model first."
                )
            return cls(str(folder.resolve()), _checksum(folder))
        with _explained(name):
            return cls(name, Path(hf_hub_download(name, "config.json", revision=revision)).parent.name)

    @property
    def is_folder(self) -> bool:
        return self.revision.startswith(_CHECKSUM)

    @property
    def title(self) -> str:
        return Path(self.name).name if self.is_folder else self.name

    def folder(self) -> Path:
        """Holds all but the weights, which come last."""
        if self.is_folder:
            return Path(self.name)
        _fetch_settings(self)
        with _explained(self.name):
            return Path(hf_hub_download(self.name, "config.json", revision=self.revision)).parent

    def record(self, file: str) -> dict[str, Any]:
        path = self.folder() / file
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (ValueError, TypeError):
            raise InputError(f"The {file} of {self.name} is not a JSON object.") from None

    def require_unchanged(self) -> None:
        if not self.is_folder:
            return
        if not Path(self.name).is_dir():
            raise InputError(f"This run needs the model in {self.name}, which is not there. Put it back.")
        if _checksum(Path(self.name)) != self.revision:
            raise InputError(
                f"The model in {self.name} has changed since this run was made. Put it back, or train again."
            )

    def has(self, file: str) -> bool:
        """Whether it is on this machine."""
        if self.is_folder:
            return Path(self.name, file).is_file()
        return isinstance(try_to_load_from_cache(self.name, file, revision=self.revision), str)

    def missing(self) -> dict[str, int]:
        """The bytes of each file of weights that is not on this machine."""
        self.folder()
        for first in sorted(_WEIGHTS, key=lambda file: not self.has(file)):
            if first.endswith(".json"):
                self.fetch_if_any(first)
                files = sorted(set(self.record(first).get("weight_map", {}).values()))
            else:
                files = [first]
            sizes = {file: self._size(file) for file in files if not self.has(file)}
            if files and all(sizes.values()):
                return sizes
        raise InputError(f"{self.name} has no weights that transformers reads, such as {_WEIGHTS[0]}.")

    def fetch(self, monitor: Monitor) -> Path:
        """The folder that holds the weights, once they are all there."""
        missing, done = self.missing(), 0

        class Reporting(tqdm):
            def __init__(self, **settings: Any) -> None:
                super().__init__(total=settings.get("total"), initial=settings.get("initial", 0), file=sink)

            def update(self, n: float | None = 1) -> None:
                super().update(n)
                monitor.report(Progress(task=task, done=done + self.n, total=sum(missing.values())))

        task, sink = "Downloading the model", io.StringIO()
        for file, size in missing.items():
            with _explained(self.name):
                hf_hub_download(self.name, file, revision=self.revision, tqdm_class=Reporting)
            done += size
        return self.folder()

    def is_known(self, file: str) -> bool:
        """Whether the cache has it, or remembers that this commit has no such file."""
        return bool(try_to_load_from_cache(self.name, file, revision=self.revision))

    def fetch_if_any(self, file: str) -> None:
        if not self.is_folder and not self.is_known(file):
            self._download_if_any(file)

    def _size(self, file: str) -> int:
        found = None if self.is_folder else self._download_if_any(file, dry_run=True)
        return (found and found.file_size) or 0

    def _download_if_any(self, file: str, **options: Any) -> Any:
        with _explained(self.name):
            try:
                return hf_hub_download(self.name, file, revision=self.revision, **options)
            except OSError as error:
                # By the status, since a mirror's answer lacks the header that names what is not found.
                if getattr(getattr(_cause(error), "response", None), "status_code", None) != 404:
                    raise
        return None


def _fetch_settings(files: ModelFiles) -> None:
    """Another program may have fetched the weights without the settings that decide how they decode."""
    usable = any(map(files.has, _WEIGHTS)) and any(map(files.has, (*VOCABULARIES, "tokenizer_config.json")))
    if usable and (files in _ASKED_FOR or all(map(files.is_known, _DECIDING))):
        return
    _ASKED_FOR.add(files)
    # Without a network, a copy that is here must do.
    with suppress(InputError) if usable else nullcontext():
        for file in (*_SETTINGS, *VOCABULARIES):
            files.fetch_if_any(file)


def _cause(error: Exception) -> BaseException:
    return error if isinstance(error, errors.HfHubHTTPError) else error.__cause__ or error


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError:
        raise InputError(
            f"There is no folder {name[:200]}, and that is no name for a model on the hub, "
            "such as google-t5/t5-small."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{name} has no such revision on the hub.") from None
    except errors.RemoteEntryNotFoundError:
        raise InputError(f"{name} is no model for transformers: the hub has no config.json for it.") from None
    except (OSError, httpx.HTTPError) as error:
        cause = _cause(error)
        if isinstance(cause, errors.GatedRepoError):
            message = f"{name} is gated. Accept its terms on the hub, then sign in with `hf auth login`."
        elif isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in (401, 403, 404):
            message = (
                f"There is no folder {name}, and the hub offers no model of that name. Check its spelling; "
                "for a private model, sign in with `hf auth login`."
            )
        elif getattr(cause, "errno", None):
            raise
        else:
            message = (
                f"The hub cannot be reached, and this machine has no whole copy of {name}. "
                "Connect to download it once, or give a folder that holds it."
            )
        raise InputError(message) from None


def _checksum(folder: Path) -> str:
    """Of what is read; a trainer's logs and optimiser states may come and go."""
    paths = sorted({path for pattern in _READ for path in folder.glob(pattern) if path.is_file()})
    digests = [(path.name, _digest(path, path.stat().st_size, path.stat().st_mtime_ns)) for path in paths]
    return _CHECKSUM + hashlib.sha256(json.dumps(digests).encode()).hexdigest()


@lru_cache(maxsize=256)
def _digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
