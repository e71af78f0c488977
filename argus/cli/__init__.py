"""The `argus` command: a thin layer over the client. Each command imports what it needs, so `--help` stays quick."""

import io
import os
import sqlite3
import sys

from argus.cli.output import print_json, say
from argus.core.errors import ArgusError, InputError
from argus.system.memory import collect_seldom


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # whatever the locale
    try:
        if not (sys.argv[1:2] == ["list"] and _list_quickly()):
            _dispatch()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ArgusError, OSError, sqlite3.OperationalError) as error:
        say(f"argus: {error}")
        if "--json" in sys.argv:
            print_json({"error": str(error)})
        sys.exit(2 if isinstance(error, InputError) else 1)


def _list_quickly() -> bool:
    from argus.cli import quick_list

    return quick_list.run(sys.argv[2:])


def _dispatch() -> None:
    from argus.cli import app

    app.run(sys.argv[1:])
