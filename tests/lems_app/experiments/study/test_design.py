import pytest

from bitext import InputError
from lems_app.experiments.study.design import Arm, cells, checked_variants, parse_counts


@pytest.mark.parametrize(
    ("text", "counts"), [("1-3", (1, 2, 3)), ("4, 1,2", (1, 2, 4)), ("2-3,3,8", (2, 3, 8))]
)
def test_counts_are_lists_and_ranges(text, counts):
    assert parse_counts(text) == counts


@pytest.mark.parametrize("text", ["", "0-3", "6-1", "two", "1-", "-2", "1.5", "1-999999999", "33"])
def test_other_counts_are_refused(text):
    with pytest.raises(InputError):
        parse_counts(text)


@pytest.mark.parametrize(
    "settings", [{"seed": 3}, {"colour": "red"}, {"covariance": "round"}, {"epochs": None}]
)
def test_an_arm_needs_a_setting_that_can_vary(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Arm.of(**settings)


def test_every_arm_has_controls_and_only_the_main_one_has_baselines():
    rows = cells([2], checked_variants(["random", "mgmae"]), [Arm.of(beam=1)])
    assert [cell.label for cell in rows] == [
        *("mgmae", "single", "lems", "random"),
        *("single (beam=1)", "lems (beam=1)", "random (beam=1)"),
    ]
