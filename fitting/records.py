"""Nested dataclasses of arrays and plain values, as one safetensors file."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

# The name that a file gives each class. It stays as it is when the class is renamed.
Kinds = Mapping[str, type]


def save_record(record: Any, path: Path, kinds: Kinds) -> None:
    names = {kind: name for name, kind in kinds.items()}
    arrays: dict[str, np.ndarray] = {}

    def outline(value: Any, place: str) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            arrays[place] = np.ascontiguousarray(value)
            return {"array": place}
        if is_dataclass(value):
            parts = {f.name: outline(getattr(value, f.name), f"{place}/{f.name}") for f in fields(value)}
            return {"kind": names[type(value)], "fields": parts}
        if isinstance(value, dict):
            return {
                "kind": "dict",
                "fields": {key: outline(part, f"{place}/{key}") for key, part in value.items()},
            }
        if isinstance(value, list) and value and is_dataclass(value[0]):
            return {"items": [outline(part, f"{place}/{at}") for at, part in enumerate(value)]}
        return {"value": value}

    metadata = {"outline": json.dumps(outline(record, ""))}
    path.write_bytes(save(arrays, metadata))


def load_record(path: Path, kinds: Kinds) -> Any:
    """Only the classes in `kinds` can come out of the file."""
    by_name = {"dict": dict, **kinds}
    with safe_open(path, "numpy") as file:

        def build(outline: dict[str, Any]) -> Any:
            if "kind" in outline:
                parts = {name: build(part) for name, part in outline["fields"].items()}
                return by_name[outline["kind"]](**parts)
            if "items" in outline:
                return [*map(build, outline["items"])]
            return file.get_tensor(outline["array"]) if "array" in outline else outline["value"]

        return build(json.loads(file.metadata()["outline"]))
