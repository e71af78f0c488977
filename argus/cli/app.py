"""The tree of commands. `--help` lists them in this order."""

import sys

import typer

from argus.cli import (
    campaigns,
    chat,
    dashboard,
    evaluation,
    knowledge,
    machine,
    mcp,
    missions,
    playbooks,
    steering,
    watch,
)
from argus.core.errors import ArgusError, InputError

app = typer.Typer(
    help="Hand a goal and a git repository to Argus, and get a branch whose checks pass, or an honest account of why "
    "not.\n\nWith no command, it is a coding agent in your terminal. The options are for that.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback(invoke_without_command=True)(chat.chat)
for commands in (
    chat.commands,
    missions.commands,
    steering.commands,
    machine.commands,
    watch.commands,
    dashboard.commands,
    steering.leases,
    playbooks.playbook,
    knowledge.knowledge,
    campaigns.campaigns,
    mcp.mcp,
    watch.signatures,
    evaluation.commands,
):
    app.add_typer(commands)


def run(args: list[str]) -> None:
    """With `--json`, a usage error is raised and not printed, so that it can be reported as JSON."""
    try:
        sys.exit(app(chat.with_optional_values(args), prog_name="argus", standalone_mode="--json" not in args))
    except typer.TyperException as error:
        raise InputError(error.format_message()) from None
    except typer.Abort:
        raise ArgusError("Aborted.") from None
