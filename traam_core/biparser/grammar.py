"""The bracketing inversion transduction grammar, as an estimator."""

import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from bitext import InputError
from fitting import Monitor
from fitting.monitor import SILENT
from traam_core.biparser.bracketing import Cohesion, bracket
from traam_core.biparser.cells import Words
from traam_core.biparser.config import BiparserConfig
from traam_core.biparser.lexicon import Lexicon
from traam_core.biparser.rounds import Estimates, decode, estimate
from traam_core.trees import Link, Tree

Pairs = Iterable[tuple[str, str]]
# Training holds about 20 bytes for each source word against each target word of a pair.
MAX_CELLS = 400_000_000
_BLOCK = 50_000


@dataclass(frozen=True)
class Biparse:
    tree: Tree
    posterior: np.ndarray  # (source words, target words): each link's probability over all parses


class BracketingITG:
    """Learns from sentence pairs alone which words translate each other, and how often order is inverted.

    Words are separated by spaces. A pair outside `config.fits` gives None in its place, and a warning.
    """

    def __init__(self, config: BiparserConfig | None = None) -> None:
        self.config = config or BiparserConfig()
        self._estimates: Estimates | None = None
        self._training: list[Words] = []

    def fit(self, pairs: Pairs, word_list: Pairs = (), monitor: Monitor = SILENT) -> Self:
        """`word_list` holds known translations of words or short phrases."""
        # Each pair is judged by the counts of the others, which a copy of itself would flatter.
        training = [words for words in self._read(dict.fromkeys(map(_pair, pairs))) if words]
        if not training:
            raise InputError(
                f"No pair has 1 to {self.config.max_words} words on each side, so none can be parsed."
            )
        if (cells := sum(len(source) * len(target) for source, target in training)) > MAX_CELLS:
            most = len(training) * MAX_CELLS // cells
            raise InputError(
                f"The corpus is too large to biparse in memory. Keep about {most:,} of its pairs."
            )
        entries = [
            (source.split(), target.split())
            for source, target in word_list
            if self.config.fits(source, target)
        ]
        self._estimates, self._training = estimate(training, entries, self.config, monitor), training
        vars(self).pop("_cohesion", None)
        return self

    @property
    def inversion_rate(self) -> float:
        """The learnt share of joins that are inverted: near 0 for like word orders, 1 for mirror images."""
        return self._fitted().inversion

    def align(self, pairs: Pairs) -> list[list[Link] | None]:
        """The links of each pair's best parse: 0-based, source first."""
        return [found and found[1] for found in self._decode(pairs)]

    def parse(self, pairs: Pairs) -> list[Tree | None]:
        return [found and bracket(found[0], found[1], self._cohesion) for found in self._decode(pairs)]

    def explain(self, source: str, target: str) -> Biparse:
        if not self.config.fits(source, target):
            raise InputError(f"Each side needs 1 to {self.config.max_words} words, separated by spaces.")
        [(words, links, posterior)] = filter(None, self._decode([(source, target)]))
        return Biparse(bracket(words, links, self._cohesion), posterior)

    def save(self, folder: str | Path) -> None:
        model, folder = self._fitted(), Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        lexicons = {"words": model.words, "stems": model.stems}
        arrays = {
            f"{kind}.{name}": x for kind, lexicon in lexicons.items() for name, x in lexicon.arrays().items()
        }
        (folder / "grammar.safetensors").write_bytes(save(arrays | {"jumps": model.jumps}))
        record = {
            "config": asdict(self.config),
            "inversion": model.inversion,
            "cohesion": self._cohesion.tables,
        }
        record |= {kind: lexicon.forms for kind, lexicon in lexicons.items()}
        (folder / "grammar.json").write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        if not (folder / "grammar.json").is_file():
            raise InputError(f"{folder} holds no saved grammar: it has no grammar.json.")
        record, arrays = (
            json.loads((folder / "grammar.json").read_bytes()),
            load_file(folder / "grammar.safetensors"),
        )

        def lexicon(kind: str) -> Lexicon:
            own = {name.removeprefix(f"{kind}."): array for name, array in arrays.items()}
            return Lexicon.from_arrays(tuple(record[kind]), own)

        grammar = cls(BiparserConfig(**record["config"]))
        grammar._estimates = Estimates(
            lexicon("words"), lexicon("stems"), arrays["jumps"], record["inversion"]
        )
        grammar._cohesion = Cohesion(record["cohesion"])
        return grammar

    @cached_property
    def _cohesion(self) -> Cohesion:
        return Cohesion.learn(self._training)

    def _fitted(self) -> Estimates:
        if self._estimates is None:
            raise InputError("This grammar is not trained yet. Call fit(pairs) first.")
        return self._estimates

    def _decode(self, pairs: Pairs) -> Iterator[tuple[Words, list[Link], np.ndarray] | None]:
        model, read = self._fitted(), self._read(map(_pair, pairs))
        for start in range(0, len(read), _BLOCK):
            block = read[start : start + _BLOCK]
            usable = [words for words in block if words]
            decoded = iter(decode(usable, model, self.config) if usable else [])
            for words in block:
                if words is None:
                    yield None
                    continue
                partners, posterior = next(decoded)
                yield words, [(i, j) for i, j in enumerate(partners.tolist()) if j >= 0], posterior

    def _read(self, pairs: Pairs) -> list[Words | None]:
        read = [(s.split(), t.split()) if self.config.fits(s, t) else None for s, t in pairs]
        if left_out := read.count(None):
            limit = f"1 to max_words={self.config.max_words} words a side"
            warnings.warn(
                f"Left out {left_out:,} of {len(read):,} pairs, which do not have {limit}.", stacklevel=3
            )
        return read


def _pair(pair: tuple[str, str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(side, str) for side in pair):
        raise InputError(f"Expected pairs of strings, such as [('a b', 'x y')], but found {pair!r:.80}.")
    return pair[0], pair[1]
