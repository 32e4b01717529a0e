"""The n-best lists of Marian and Moses: `number ||| output ||| features ||| score`, the best first."""

import re

from bitext.errors import InputError
from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample

FORM = "n-best list"
_ENTRY = re.compile(r"\s*(\d{1,9}) ?\|\|\|(.*?)\|\|\|")


def read(file: File) -> Log | None:
    if not (file.opening and all(map(_ENTRY.match, file.opening[:2]))):
        return None
    samples: list[Sample] = []
    for line in filter(str.strip, file.lines()):
        if not (entry := _ENTRY.match(line)):
            raise InputError(
                f"{file.path.name}, line {file.line}: not `number ||| output ||| …`, as the rest of this "
                "n-best list is. Mend or remove it."
            )
        if not samples or samples[-1].id != entry[1]:
            samples.append(Sample(id=entry[1], line=file.line, output=entry[2]))
    return Log(form=FORM, id_kind="row").gather(samples, file.path)
