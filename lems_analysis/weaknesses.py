"""placeholder"""

from lems_analysis.weak_slices import find_slices


def find_weaknesses(candidates, measure, values, others, unflagged):
    return find_slices(candidates, values, lower_is_better=measure.lower_is_better, without=measure.name)
