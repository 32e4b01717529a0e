"""Four public test sets whose translations professionals rated with MQM."""

import tarfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bitext.outputs.forms import File, mqm
from bitext.outputs.forms.log import Log, Sample
from bitext.readers.reading import DATA_SET
from bitext.readers.text import read_bytes, read_lines

_EN_DE = "Facebook-AI HuaweiTSC NVIDIA-NeMo Online-W UEdin VolcTrans-AT VolcTrans-GLAT eTranslation"
_ZH_EN = "Borderline DIDI-NLP Facebook-AI IIE-MT MiSS NiuTrans Online-W SMU"
_RATED_AS = {"NVIDIA-NeMo": "Nemo"}


def _wmt21_files(source: str, target: str, references: str, systems: str) -> tuple[str, ...]:
    stem = f"mqm/newstest2021.{source}-{target}"
    return (
        f"mqm/mqm_newstest2021_{source}{target}.avg_seg_scores.tsv",
        f"{stem}.src.{source}",
        *(f"{stem}.ref.{name}.{target}" for name in references.split()),
        *(f"{stem}.hyp.{name}.{target}" for name in systems.split()),
    )


TED_FILES = ("mqm/mqm_ted_zhen.tsv",)
WMT21_EN_DE_FILES = _wmt21_files("en", "de", "C A D", _EN_DE)  # the raters found C the best
WMT21_ZH_EN_FILES = _wmt21_files("zh", "en", "A", _ZH_EN)
WMT23_FILES = (
    "mqm/sxs_mqm_generalMT2023_zhen.3ratingsPerSegment.tsv.tar.gz",
    "mqm/generaltest2023.zh-en.src.zh",
    "mqm/generaltest2023.zh-en.ref.refA.en",
)


def ted(paths: Sequence[Path]) -> Log:
    log = _rated(paths[0], read_bytes(paths[0]))
    log.references = ["refB", "ref"]  # the better one first
    return log


def wmt23(paths: Sequence[Path]) -> Log:
    """The ratings name no references, and their sources have lost some spaces."""
    with tarfile.open(paths[0]) as archive:
        member = archive.extractfile(archive.next() or "")
        log = _rated(paths[0], member.read() if member else b"")
    sources, references = map(read_lines, paths[1:])
    lines = defaultdict(list)
    for line, source in enumerate(sources):
        lines["".join(source.split())].append(line)
    found, line = [], -1
    for source in log.columns[log.source]:
        # A source that several documents share is the one next to the last.
        same = lines["".join(source.split())]
        line = line + 1 if line + 1 in same else same[0]
        found.append(references[line])
    log.columns["reference A"], log.references = found, ["reference A"]
    return log


def wmt21(paths: Sequence[Path]) -> Log:
    """The sentences that were rated. Only their mean scores are read, so there are no spans."""
    rated = (line.split() for line in read_lines(paths[0])[1:])
    scores = {(system, int(number)): float(score) for system, score, number in rated if score != "None"}
    sources = read_lines(paths[1])
    references, systems = (
        {path.name.split(".")[3]: read_lines(path) for path in paths if f".{kind}." in path.name}
        for kind in ("ref", "hyp")
    )
    samples = (
        Sample(
            id=str(number),
            line=number,
            system=system,
            output=outputs[number - 1],
            cells={"source": source}
            | {f"reference {name}": texts[number - 1] for name, texts in references.items()},
            scores={mqm.METRIC: scores[key]},
        )
        for number, source in enumerate(sources, start=1)
        for system, outputs in systems.items()
        if (key := (_RATED_AS.get(system, system), number)) in scores
    )
    log = Log(form=DATA_SET, source="source", id_kind="position", lower_is_better=False).gather(
        samples, paths[0]
    )
    log.references = [f"reference {name}" for name in references]
    return log


def _rated(path: Path, content: bytes) -> Log:
    log = mqm.read(File(path, content))
    assert log is not None  # its sha256 was checked
    log.form = DATA_SET
    return log
