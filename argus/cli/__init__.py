"""The `argus` command: a thin face on the client. Each command imports what it needs, so `--help` stays quick."""

import gc
import io
import os
import sqlite3
import sys
from typing import NoReturn

from argus.core.errors import ArgusError, InputError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # whatever the locale
    try:
        if not (sys.argv[1:] == ["list"] and _listed()):
            _dispatch()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SystemExit as ending:
        if ending.code == 2 and (usage := getattr(ending.__context__, "format_message", None)):
            _fail(usage(), 2)  # Typer has said it already
        raise
    except (ArgusError, OSError, sqlite3.OperationalError) as error:
        from argus.cli.app import say

        say(f"argus: {error}")
        _fail(str(error), 2 if isinstance(error, InputError) else 1)


def _listed() -> bool:
    """People and shell prompts run this one all day, and loading the parser would take most of its time."""
    from argus.cli.text import columns
    from argus.config.fleet import located
    from argus.store import listing

    home = located()
    if (lines := None if home.bucket else listing.lines(home.journal)) is not None:
        print(columns.missions(lines))
    return lines is not None


def _dispatch() -> None:
    gc.disable()  # what imports make is never garbage, and searching it takes a fifth of the time of `--help`
    # Each registers its commands, and `--help` lists them in this order.
    from argus.cli import chat, missions, steering, machine, playbooks, knowledge, campaigns, watch, dashboard  # noqa: F401  # isort: skip
    from argus.cli.evaluation import options, comparisons  # noqa: F401  # isort: skip
    from argus.cli.app import app

    gc.freeze()
    gc.enable()
    app(chat.with_optional_values(sys.argv[1:]), prog_name="argus")


def _fail(message: str, exit_code: int) -> NoReturn:
    from argus.cli.app import print_json

    if "--json" in sys.argv:
        print_json({"error": message})
    sys.exit(exit_code)
