import json
from dataclasses import asdict, replace

from fitting import Progress
from lems_app.figures.losses import loss_figure
from lems_app.jobs import Status
from lems_app.jobs.status import Tracker

NEW = Status(id="run-1", kind="run", title="t", device="cpu", submitted=0.0)


def after(*timed_reports, start=NEW):
    now = 0.0
    tracker = Tracker(start, publish=lambda status: None, clock=lambda: now)
    for now, progress in timed_reports:  # noqa: B007 - the clock reads it
        tracker.report(progress)
    return tracker.status


def steps(task, done_by_time):
    return [(time, Progress(task=task, done=done, total=100)) for time, done in done_by_time.items()]


def epoch(number, loss, dev_loss=None, task="Backbone"):
    return 0, Progress(task=task, done=number, total=9, epoch=number, loss=loss, dev_loss=dev_loss)


def test_time_left_ignores_the_steps_done_before_a_resume():
    status = after(*steps("A", {0: 59, 5: 60, 25: 70}))
    assert status.summary == "A, about 60 s left in this step"


def test_a_slow_first_step_sets_no_pace():
    assert after(*steps("overall", {0: 0, 10: 0.1})).time_left == ""
    assert after(*steps("overall", {0: 0, 10: 0.1, 14: 1})).time_left == ""
    assert after(*steps("overall", {0: 0, 10: 1, 14: 20})).time_left == "about 20 s left in the whole job"


def test_the_estimate_is_shown_only_at_first():
    start = replace(NEW, estimated_seconds=80)
    assert (
        after(*steps("overall", {0: 0, 10: 0.1}), start=start).time_left == "about 70 s left in the whole job"
    )
    assert after(*steps("overall", {0: 0, 30: 0.1}), start=start).time_left == ""


def test_a_task_that_begins_again_is_timed_afresh():
    assert after(*steps("A", {0: 0, 1: 10, 9: 100, 500: 0, 501: 10, 505: 50})).seconds_left == 5


def test_an_overall_report_decides_the_time_left():
    status = after(*steps("overall", {0: 0, 60: 1, 600: 10}), *steps("B", {601: 50}))
    assert (status.fraction, status.summary) == (0.1, "B, about 1 h 30 min left in the whole job")


def test_repeated_epochs_replace_their_points():
    earlier = replace(NEW, curves={"Backbone": [[1, 3.0, None], [2, 2.0, None], [3, 1.0, None]]})
    status = after(epoch(2, 2.5), start=earlier)
    assert [point[:2] for point in map(tuple, status.curves["Backbone"])] == [(1, 3.0), (2, 2.5)]


def test_a_diverged_loss_is_still_json():
    json.dumps(asdict(after(epoch(1, float("nan"), float("inf")))), allow_nan=False)


def test_the_figure_has_a_dev_curve_only_where_there_are_dev_losses():
    status = after(epoch(1, 3.0, 3.5), epoch(2, 2.0, 2.5), epoch(1, 1.0, task="<b>Filter</b>"))
    traces = [(trace.name, trace.line.dash, trace.y) for trace in loss_figure(status.curves).data]
    assert traces == [
        ("Backbone", "solid", (3.0, 2.0)),
        ("Backbone", "dot", (3.5, 2.5)),
        ("&lt;b&gt;Filter&lt;/b&gt;", "solid", (1.0,)),
    ]
