"""How many hallucinations and omissions an encoder flags, among outputs that translators labelled.

    python -m benchmarks.hallucinations [--encoder MODEL]

The corpus is from Guerreiro, Voita and Martins (2023). Thresholds were chosen on its even rows.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from bitext.downloads import PublicFile
from bitext.outputs import SystemOutputs
from fitting.monitor import SILENT
from lems_analysis.meaning import Encoded, find_meaning_errors
from lems_analysis.task import Task
from lems_core.sentence_encoder import LABSE, EncoderVersion, SentenceEncoder

CORPUS = PublicFile(
    path="hallucinations/annotated_corpus.csv",
    url="https://raw.githubusercontent.com/deep-spin/hallucinations-in-nmt/"
    "74890bb6000ba93d7fc588a0016a5c586aab6162/data/annotated_corpus.csv",
    sha256="c57ff4581e1b4575176cc4bb97a8e1d5543aec7c5bfd87b7388f2fdb44bb4f7c",
)
LABELS = ["repetitions", "named-entities", "omission", "strong-unsupport", "full-unsupport"]


def share(flags: np.ndarray) -> str:
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.1%} of {len(flags):,} ({low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=LABSE)
    encoder = SentenceEncoder(EncoderVersion.find(parser.parse_args().encoder), SILENT)
    known: dict[str, Encoded] = {}

    def encode(texts: Sequence[str]) -> list[Encoded]:
        new = [text for text in texts if text not in known]
        known.update(zip(new, encoder.encode(new), strict=True))
        return [known[text] for text in texts]

    corpus = pd.read_csv(CORPUS.fetch(print), on_bad_lines="skip", keep_default_na=False)  # one is malformed
    rows, labels = np.arange(len(corpus)), corpus[LABELS].astype(bool)
    detached = labels["strong-unsupport"] | labels["full-unsupport"]
    data = SystemOutputs(name="hallucinations", sources=list(corpus.src), systems={"mt": list(corpus.mt)})
    for references in ([], [list(corpus.ref)]):
        found = find_meaning_errors(replace(data, references=references), Task.TRANSLATION, encode, SILENT)
        if found.note:
            raise SystemExit(found.note)
        print("With references" if references else "Without references")
        for label, labelled, kind in [
            ("detached", detached, "unsupported"),
            ("fully detached", labels["full-unsupport"], "unsupported"),
            ("omission", labels["omission"], "omission"),
        ]:
            flagged = np.isin(rows, [span.row for span in found.spans["mt"] if span.category == kind])
            print(f"  Labelled {label}, flagged {kind}")
            for name, half in (("tuning", rows % 2 == 0), ("held out", rows % 2 == 1)):
                faulty, sound = flagged[labelled & half], flagged[~labels.any(axis=1) & half]
                print(f"    {name}: found {share(faulty)}, false alarms {share(sound)}")


if __name__ == "__main__":
    main()
