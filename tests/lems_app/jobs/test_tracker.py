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


def epoch(number, loss, dev_loss=None, task="Backbone"):
    return 0, Progress(task=task, done=number, total=9, epoch=number, loss=loss, dev_loss=dev_loss)


def test_time_left_ignores_the_steps_done_before_a_resume():
    status = after((5, Progress(task="A", done=60, total=100)), (25, Progress(task="A", done=70, total=100)))
    assert status.summary == "A, about 60 s left in this step"


def test_an_overall_report_decides_the_time_left():
    status = after(
        (0, Progress(task="overall", done=0, total=10)),
        (600, Progress(task="overall", done=1, total=10)),
        (601, Progress(task="B", done=1, total=2)),
    )
    assert (status.fraction, status.summary) == (0.1, "B, about 1 h 30 min left")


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
