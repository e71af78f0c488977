"""`argus eval`, with a file for each kind of suite."""

import typer

from argus.cli.evaluation import bfcl, comparisons

commands = typer.Typer(
    name="eval",
    help="Measure a model, or Argus itself, on a suite of cases. A run that is stopped can be resumed.",
    no_args_is_help=True,
)
commands.command()(bfcl.bfcl)
commands.command()(comparisons.tasks)
commands.command()(comparisons.swebench)
