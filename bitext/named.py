"""The data sets that go by a name: what each is, whom to credit, and how its files become pairs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from bitext import mqm_sets, pud, wmt22
from bitext.corpus import Corpus, Dataset
from bitext.downloads import Report, public_files, silent
from bitext.errors import InputError
from bitext.generated.blocks import blocks_world
from bitext.generated.geography import demo_geography
from bitext.generated.tasks import demo_tasks
from bitext.readers import ReadOptions, read_corpus
from bitext.readers.table import Table
from bitext.readers.text import clean

Files = tuple[str, ...]  # one table, or two line-aligned files


@dataclass(frozen=True, kw_only=True)
class NamedSet:
    name: str
    description: str
    credit: str
    generate: Callable[[], Dataset] | None = None
    splits: Mapping[str, list[Files]] = field(default_factory=dict)
    published_split: bool = True  # otherwise all is under "train", to be split like a user's corpus
    lower_case: bool = False
    facts: str | None = None
    words: Files = ()
    links: str | None = None
    languages: Sequence[str] = ()  # of each split's parts, for the column `language`
    tagged: bool = False  # whether each source starts with its language's tag
    # A test set with systems' outputs, and the files that it is made from. As a corpus, it is its references.
    outputs: Callable[[Sequence[Path]], Table] | None = None
    output_files: Files = ()
    treebanks: Files = ()

    @property
    def files(self) -> list[str]:
        pairs = [path for parts in self.splits.values() for part in parts for path in part]
        others = [*self.output_files, *self.treebanks, *self.words, self.facts, self.links]
        return [*dict.fromkeys(filter(None, [*pairs, *others]))]

    @property
    def ready(self) -> bool:
        """Whether it loads without a download."""
        return all(public_files()[path].place.is_file() for path in self.files)

    def fetch(self, report: Report = silent) -> list[Path]:
        return [public_files()[path].fetch(report) for path in self.files]

    def load(self, report: Report = silent) -> Dataset:
        if self.generate:
            return self.generate()
        if self.treebanks:
            return Dataset(name=self.name, train=pud.corpus_of(self.fetch(report)))
        if self.outputs:
            return Dataset(name=self.name, train=_corpus_of(self.outputs(self.fetch(report))))
        splits = {split: self._read(parts, report) for split, parts in self.splits.items()}
        return Dataset(name=self.name, facts=self.load_facts(report), **splits)

    def load_facts(self, report: Report = silent) -> str | None:
        if self.generate:
            return self.generate().facts
        return public_files()[self.facts].fetch(report).read_text(encoding="utf-8") if self.facts else None

    def load_words(self, report: Report = silent) -> Corpus:
        return self._read([self.words], report) if self.words else Corpus()

    def _read(self, parts: list[Files], report: Report) -> Corpus:
        pairs: list[tuple[str, str]] = []
        languages: list[str] = []
        for part, language in zip_longest(parts, self.languages):
            paths = [public_files()[path].fetch(report) for path in part]
            corpus = read_corpus(paths, ReadOptions(header=False)).corpus
            pairs += [
                (f"<{language}> {source}" if self.tagged else source, target) for source, target in corpus
            ]
            languages += [language] * len(corpus)
        if self.lower_case:
            pairs = [(source.lower(), target.lower()) for source, target in pairs]
        return replace(Corpus.of(pairs), columns={"language": languages} if self.languages else {})


def _corpus_of(table: Table) -> Corpus:
    """A test set's sources and references, without the systems."""
    source, first, *others = (
        [*map(clean, table.columns[name])] for name in (table.source, *table.references)
    )
    references = {f"reference {number}": cells for number, cells in enumerate(others, start=2)}
    about = {name: table.columns[name] for name in ("document", "domain") if name in table.columns}
    return Corpus(source, first, references | about)


def _rated(name: str, description: str, outputs: Callable[[Sequence[Path]], Table], files: Files) -> NamedSet:
    return NamedSet(
        name=name,
        description=f"For lems inspect. {description}",
        credit="MQM ratings by professional translators (Freitag et al., 2021), Apache-2.0. The texts are "
        "those of TED, WMT and the teams whose systems took part, and this copy states no licence for them.",
        outputs=outputs,
        output_files=files,
        published_split=False,
    )


def _aligned(stem: str, source: str, target: str) -> Files:
    return f"{stem}.{source}", f"{stem}.{target}"


_GEOQUERY_CREDIT = "Zelle and Mooney (1996); tokenised by Jia and Liang (2016). This copy states no licence."
_MULTI30K_STEMS = {"train": "train", "dev": "val", "test": "test_2016_flickr"}
_MULTI30K_LANGUAGES = ("fr", "de", "cs")
_G2P_LANGUAGES = ["arm_e", "bul", "dut", "fre", "geo", "hbs_latn", "hun", "jpn_hira", "kor", "vie_hanoi"]
_G2P = NamedSet(
    name="g2p",
    description="Words to their phonemes in ten languages, with a tag such as <fre> before each word: "
    "80,000 training, 10,000 dev and 10,000 test",
    credit="SIGMORPHON 2021, task 1, from Wiktionary. CC BY-SA 3.0.",
    splits={
        split: [(f"g2p/{code}_{split}.tsv",) for code in _G2P_LANGUAGES] for split in ("train", "dev", "test")
    },
    languages=_G2P_LANGUAGES,
    tagged=True,
)
_WMT22_CREDIT = "Kocmi et al. (2022), and the teams whose systems took part. This copy states no licence."

_SETS = [
    NamedSet(
        name="demo-geography",
        description="US geography questions and commands, to logical forms that can be executed",
        credit="Generated by this project from model-written templates.",
        generate=demo_geography,
    ),
    NamedSet(
        name="demo-tasks",
        description="Four tasks in one: numbers, dates, reminders and French, named in the column task",
        credit="Generated by this project from a model-written grammar.",
        generate=demo_tasks,
    ),
    NamedSet(
        name="blocks-world",
        description="Telugu and English commands about blocks",
        credit="Generated by this project from a model-written grammar.",
        generate=blocks_world,
    ),
    NamedSet(
        name="geoquery",
        description="GeoQuery in the LEMS paper's split: 480 training, 120 dev and 280 test questions",
        credit=_GEOQUERY_CREDIT,
        splits={
            "train": [("geoquery/geo_train.tsv",)],
            "dev": [("geoquery/geo_dev.tsv",)],
            "test": [("geoquery/geo880_test280.tsv",)],
        },
        facts="geoquery/geobase.dlog",
    ),
    NamedSet(
        name="geoquery-600",
        description="GeoQuery in the standard split: 600 training and 280 test questions, and no dev",
        credit=_GEOQUERY_CREDIT,
        splits={"train": [("geoquery/geo880_train600.tsv",)], "test": [("geoquery/geo880_test280.tsv",)]},
        facts="geoquery/geobase.dlog",
    ),
    NamedSet(
        name="multi30k-en-fr",
        description="Image captions, English to French, tokenised: 29,000 training, 1,014 dev and 1,000 test",
        credit="Elliott, Frank, Sima'an and Specia (2016); French by Elliott, Frank, Barrault, Bougares "
        "and Specia (2017). This copy states no licence: use it for non-commercial research.",
        splits={
            split: [_aligned(f"multi30k/{stem}.lc.norm.tok", "en", "fr")]
            for split, stem in _MULTI30K_STEMS.items()
        },
    ),
    NamedSet(
        name="multi30k-en-xx",
        description="Image captions, English to French, German and Czech, with a tag such as <fr> before "
        "each source: 87,000 training, 3,042 dev and 3,000 test",
        credit="Elliott, Frank, Sima'an and Specia (2016); French by Elliott et al. (2017), Czech by "
        "Barrault et al. (2018). This copy states no licence: use it for non-commercial research.",
        splits={
            split: [_aligned(f"multi30k/{stem}", "en.gz", f"{code}.gz") for code in _MULTI30K_LANGUAGES]
            for split, stem in _MULTI30K_STEMS.items()
        },
        languages=_MULTI30K_LANGUAGES,
        tagged=True,
    ),
    NamedSet(
        name="medical-en-fr",
        description="Medical text, English to French: 10,000 pairs, for adapting a pretrained model",
        credit="OPUS (ELRC, EMEA, SciELO and TICO-19), as prepared by Moslem, Haque and Way (2023). "
        "This copy states no licence.",
        splits={"train": [_aligned("medical/all-filtered", "en.real.trainsmall", "fr.real.trainsmall")]},
        published_split=False,
    ),
    _G2P,
    replace(
        _G2P, name="g2p-untagged", description="As g2p, with no tag to tell a word's language", tagged=False
    ),
    NamedSet(
        name="wmt22-en-de",
        description="For lems inspect. English to German: 2,037 sentences, two references and 4 systems",
        credit=_WMT22_CREDIT,
        outputs=wmt22.english_german,
        output_files=wmt22.EN_DE_FILES,
        published_split=False,
    ),
    NamedSet(
        name="wmt22-en-zh",
        description="For lems inspect. English to Chinese: 2,037 sentences, two references and 13 systems",
        credit=_WMT22_CREDIT,
        outputs=wmt22.english_chinese,
        output_files=wmt22.EN_ZH_FILES,
        published_split=False,
    ),
    _rated(
        "mqm-ted-zh-en",
        "Chinese to English: 529 sentences of talks and 13 systems, with people's scores and marked errors",
        mqm_sets.ted,
        mqm_sets.TED_FILES,
    ),
    _rated(
        "mqm-wmt23-zh-en",
        "Chinese to English: 377 segments of news and 10 systems, with people's scores and marked errors",
        mqm_sets.wmt23,
        mqm_sets.WMT23_FILES,
    ),
    _rated(
        "mqm-wmt21-en-de",
        "English to German: 527 sentences of news and 8 systems, with people's scores",
        mqm_sets.wmt21,
        mqm_sets.WMT21_EN_DE_FILES,
    ),
    _rated(
        "mqm-wmt21-zh-en",
        "Chinese to English: 650 sentences of news and 8 systems, with people's scores",
        mqm_sets.wmt21,
        mqm_sets.WMT21_ZH_EN_FILES,
    ),
    NamedSet(
        name="hansards",
        description="Canadian parliament, English to French: 25,447 pairs, the first 447 with gold links",
        credit="Parliament of Canada; sentences aligned by Germann (2001), words by Och and Ney (2000); "
        "shared task of Mihalcea and Pedersen (2003). This copy states no licence.",
        splits={"train": [_aligned("hansards/combination25000", "e", "f")]},
        published_split=False,
        lower_case=True,
        links="hansards/test.wa.nonullalign",
    ),
    NamedSet(
        name="pud-en-fr",
        description="News and Wikipedia, English to French: 1,000 pairs with treebanks' phrases, for TRAAM",
        credit="Parallel Universal Dependencies and its annotators (Zeman et al., 2017), CC BY-SA 3.0.",
        treebanks=pud.FILES,
        published_split=False,
    ),
    NamedSet(
        name="telugu",
        description="Telugu to English: 3,226 Wikipedia and 234 Tatoeba sentences, with a word list",
        credit="Post, Callison-Burch and Osborne (2012), CC BY-SA 3.0; Tatoeba's contributors, "
        "CC BY 2.0 FR, as extracted by Artetxe and Schwenk (2018).",
        splits={
            "train": [
                *(_aligned(f"telugu/{stem}.te-en", "te", "en.0") for stem in ("dev", "devtest", "test")),
                _aligned("telugu/tatoeba.tel-eng", "tel", "eng"),
            ]
        },
        published_split=False,
        words=_aligned("telugu/dict.te-en", "te", "en"),
    ),
]
NAMED_SETS = {named.name: named for named in _SETS}


def named_set(name: str) -> NamedSet:
    if name not in NAMED_SETS:
        raise InputError(f"No data set is named {name!r}. The names are {', '.join(NAMED_SETS)}.")
    return NAMED_SETS[name]
