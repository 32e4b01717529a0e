from collections import Counter

import pytest

from bitext.outputs import read_outputs
from lems_analysis.kinds import flag_errors
from lems_analysis.task import Task, task_of

MAJOR_ERROR = -5


@pytest.mark.public_data
@pytest.mark.parametrize("name", ["mqm-ted-zh-en", "mqm-wmt21-en-de", "mqm-wmt21-zh-en"])
def test_no_kind_flags_one_in_a_hundred_outputs_that_people_rated_sound(name):
    data = read_outputs(name)
    assert task_of(data.sources, data.references[0]) is Task.TRANSLATION
    flagged, total = Counter(), 0
    for system, outputs in data.systems.items():
        ratings = data.scores["mqm"].values[system]
        sound = {row for row, rating in enumerate(ratings) if rating is not None and rating > MAJOR_ERROR}
        spans = flag_errors(data.sources, outputs, data.references, Task.TRANSLATION)
        flagged.update(kind for kind, row in {(span.category, span.row) for span in spans} if row in sound)
        total += len(sound)
    assert total > 2_000
    assert max(flagged.values(), default=0) < total / 100
