"""Playbooks: plans that a user writes."""

from json import dumps
from typing import Annotated

import typer

from argus.cli.clients import client
from argus.cli.options import Json
from argus.cli.output import answer
from argus.core.text import count

playbook = typer.Typer(name="playbook", help="Check and draw plans that you write yourself.", no_args_is_help=True)

File = Annotated[str, typer.Argument(metavar="FILE", help="YAML or JSON.")]


@playbook.command()
def check(
    file: File,
    contract: Annotated[str | None, typer.Option(metavar="FILE", help="Hold it to this contract too.")] = None,
    json: Json = False,
) -> None:
    """Compile a playbook, and run nothing. Exits 2 if anything is wrong with it."""
    view = client().playbook(file, contract=contract)
    answer(view, json, f"{file} compiles: {count(len(view.tasks), 'task')} ({', '.join(view.tasks)}).")


@playbook.command()
def draw(file: File, json: Json = False) -> None:
    """Print a playbook as a Mermaid flowchart."""
    answer(client().playbook(file), json, lambda view: view.mermaid)


@playbook.command()
def schema(json: Json = False) -> None:
    """Print the JSON Schema of a playbook, for an editor."""
    from argus.config import playbook_schema

    answer(playbook_schema.schema(), json, lambda whole: dumps(whole, indent=2))
