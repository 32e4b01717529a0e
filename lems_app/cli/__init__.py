"""The `lems` command. Its modules import anything heavy inside their functions, so that help is instant."""

import typer

from lems_app.cli import data, geo, jobs, model_options, predict, runs, serve, study, traam, train
from lems_app.cli.refusals import PlainRefusals

app = typer.Typer(
    cls=PlainRefusals,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def lems() -> None:
    """See inside a sequence-to-sequence model. Start with `lems app`."""


app.command("app", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(serve.serve)
app.add_typer(data.app, name="data")
app.add_typer(traam.app, name="traam")
app.add_typer(runs.app, name="runs")
app.add_typer(jobs.app, name="jobs")
app.command()(runs.export)
app.command("import")(runs.import_)


app.command()(train.train)
app.command()(study.study)
app.command()(predict.predict)
app.command()(predict.evaluate)
app.command()(geo.geo)
app.command()(model_options.settings)


def main() -> None:
    app(prog_name="lems")
