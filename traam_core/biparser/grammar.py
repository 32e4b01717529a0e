"""The bracketing inversion transduction grammar, as an estimator."""

import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save

from bitext import InputError
from bitext.files import replacing_folder
from fitting import Monitor
from fitting.monitor import SILENT
from traam_core.biparser import cohesion
from traam_core.biparser.bitokens import grow
from traam_core.biparser.bracketing import Boundaries, bracket, learn_boundaries
from traam_core.biparser.cells import Words
from traam_core.biparser.cohesion import Cohesion
from traam_core.biparser.config import FORMAT_1, BiparserConfig
from traam_core.biparser.lexicon import Lexicon
from traam_core.biparser.rounds import Estimates, decode, estimate
from traam_core.forms import choose_units, tokenise
from traam_core.trees import Link, Span, Tree

Pairs = Iterable[tuple[str, str]]
# Training holds about 25 bytes for each source word against each target word of a pair.
MAX_CELLS = 400_000_000
_BLOCK = 30_000


@dataclass(frozen=True)
class Biparse:
    tree: Tree
    posterior: np.ndarray  # (source words, target words): each link's probability over all parses


class _Parse(NamedTuple):
    words: Words
    bitokens: list[Span]
    posterior: np.ndarray


class LeftOut(UserWarning):
    """Some pairs have an empty side, or one that is too long."""


class BracketingITG:
    """Learns from sentence pairs alone which words translate each other, and how often order is inverted.

    A pair that does not fit `config.max_words` gives None in its place, and a warning.
    """

    def __init__(self, config: BiparserConfig | None = None) -> None:
        self.config = config or BiparserConfig()
        self.units = ("words", "words")  # of each side, for `forms.tokenise`; `fit` chooses them
        self._estimates: Estimates | None = None
        self._boundaries: list[Boundaries] = []
        self._cohesion = Cohesion([])

    def fit(self, pairs: Pairs, word_list: Pairs = (), monitor: Monitor = SILENT) -> Self:
        """`word_list` holds known translations of words or short phrases."""
        if self.config.version == 1:
            raise InputError("Stored grammars of version 1 open, but none is trained. Leave out the setting.")
        # Each pair is judged by the counts of the others, which a copy of itself would flatter.
        distinct = list(dict.fromkeys(map(_pair, pairs)))
        self.units = choose_units(distinct, self.config.tokens)
        training = [words for words in self._read(distinct) if words]
        if not training:
            raise InputError(
                f"No pair has 1 to {self.config.max_words} {self._unit} on each side, so none can be parsed."
            )
        if (cells := sum(len(source) * len(target) for source, target in training)) > MAX_CELLS:
            most = len(training) * MAX_CELLS // cells
            raise InputError(
                f"The corpus is too large to biparse in memory. Keep about {most:,} of its pairs."
            )
        entries = [words for entry in word_list if (words := self._fitting(*entry))]
        self._estimates = estimate(training, entries, self.config, monitor)
        self._boundaries = learn_boundaries(training, self.inversion_rate)
        return self

    @property
    def inversion_rate(self) -> float:
        """The learnt share of joins that are inverted: near 0 for like word orders, 1 for mirror images."""
        return self._fitted().inversion

    def fits(self, source: str, target: str) -> bool:
        """Whether each side has 1 to `max_words` tokens, in the units that `fit` chose."""
        return bool(self._fitting(source, target))

    def align(self, pairs: Pairs) -> list[list[Link] | None]:
        """The links of each pair's best parse: 0-based, source first."""
        return [
            found and [link for span in found.bitokens for link in span.links()]
            for found in self._decode(pairs)
        ]

    def parse(self, pairs: Pairs) -> list[Tree | None]:
        return [found and self._bracket(found) for found in self._decode(pairs)]

    def explain(self, source: str, target: str) -> Biparse:
        if not self.fits(source, target):
            raise InputError(f"Each side needs 1 to {self.config.max_words} {self._unit}.")
        [found] = filter(None, self._decode([(source, target)]))
        return Biparse(self._bracket(found), found.posterior)

    def save(self, folder: str | Path) -> None:
        model = self._fitted()
        lexicons = {"words": model.words, "stems": model.stems}
        arrays = {
            f"{kind}.{name}": x for kind, lexicon in lexicons.items() for name, x in lexicon.arrays().items()
        }
        record = {
            "config": asdict(self.config),
            "inversion": model.inversion,
            "cohesion": self._cohesion.tables,
            "boundaries": list(map(vars, self._boundaries)),
            "units": self.units,
        }
        record |= {kind: lexicon.forms for kind, lexicon in lexicons.items()}
        with replacing_folder(Path(folder)) as draft:
            (draft / "grammar.safetensors").write_bytes(save(arrays | {"jumps": model.jumps}))
            (draft / "grammar.json").write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        if not (folder / "grammar.json").is_file():
            raise InputError(f"{folder} holds no saved grammar: it has no grammar.json.")
        record = json.loads((folder / "grammar.json").read_bytes())
        arrays = load_file(folder / "grammar.safetensors")

        def lexicon(kind: str) -> Lexicon:
            own = {name.removeprefix(f"{kind}."): array for name, array in arrays.items()}
            return Lexicon.from_arrays(tuple(record[kind]), own)

        grammar = cls(BiparserConfig(**FORMAT_1 | record["config"]))
        grammar._estimates = Estimates(
            lexicon("words"), lexicon("stems"), arrays["jumps"], record["inversion"]
        )
        grammar._cohesion = Cohesion(record["cohesion"])
        grammar._boundaries = [Boundaries(**language) for language in record.get("boundaries", [])]
        grammar.units = tuple(record.get("units", grammar.units))
        return grammar

    @property
    def _unit(self) -> str:
        return " or ".join(sorted(set(self.units), reverse=True))

    def _fitted(self) -> Estimates:
        if self._estimates is None:
            raise InputError("This grammar is not trained yet. Call fit(pairs) first.")
        return self._estimates

    def _decode(self, pairs: Pairs) -> Iterator[_Parse | None]:
        model, read = self._fitted(), self._read(map(_pair, pairs))
        head_final = [language.head_final for language in self._boundaries]
        for start in range(0, len(read), _BLOCK):
            block = read[start : start + _BLOCK]
            decoded = decode([words for words in block if words], model, self.config)
            for words in block:
                if words is None:
                    yield None
                    continue
                links, posterior, sentences = next(decoded)
                if self.config.multiword:
                    yield _Parse(words, grow(links, sentences, head_final), posterior)
                else:
                    yield _Parse(words, [Span(i, i + 1, j, j + 1) for i, j in links], posterior)

    def _bracket(self, found: _Parse) -> Tree:
        if self.config.version > 1 or self.config.multiword:
            return bracket(found.words, found.bitokens, self._boundaries)
        return cohesion.bracket(found.words, [(i, j) for i, _, j, _ in found.bitokens], self._cohesion)

    def _fitting(self, source: str, target: str) -> Words | None:
        words = tokenise(source, self.units[0]), tokenise(target, self.units[1])
        return words if all(0 < len(side) <= self.config.max_words for side in words) else None

    def _read(self, pairs: Pairs) -> list[Words | None]:
        read = [self._fitting(*pair) for pair in pairs]
        if left_out := read.count(None):
            limit = f"1 to max_words={self.config.max_words} {self._unit} a side"
            message = f"Left out {left_out:,} of {len(read):,} pairs, which do not have {limit}."
            warnings.warn(message, LeftOut, stacklevel=3)
        return read


def _pair(pair: tuple[str, str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(side, str) for side in pair):
        raise InputError(f"Expected pairs of strings, such as [('a b', 'x y')], but found {pair!r:.80}.")
    return pair[0], pair[1]
