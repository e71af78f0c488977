"""The dashboard."""

import json as jsonlib
from typing import Annotated

import typer

from argus.cli.clients import records
from argus.cli.output import say

commands = typer.Typer()


@commands.command()
def ui(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65_535, help="By default, any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open it in your browser.")] = True,
    json: Annotated[bool, typer.Option("--json", help="Print its URL as one line of JSON, and go on serving.")] = False,
) -> None:
    """Serve the dashboard on this machine, until interrupted."""
    from argus.dashboard.server import serve

    def announce(url: str) -> None:
        print(jsonlib.dumps({"url": url}) if json else url, flush=True)
        say("Whoever has this URL can act as you. Ctrl-C stops the dashboard, and missions go on.")

    serve(records(), port=port, browser=browser, announce=announce)
