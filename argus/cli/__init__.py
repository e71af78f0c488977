"""The `argus` command: a thin face on the client. Each command imports what it needs, so `--help` stays quick."""

import os
import sys

from argus.cli import knowledge, machine, missions, steering  # noqa: F401 - each registers its commands
from argus.cli.app import app, print_json, say
from argus.core.errors import ArgusError, InputError


def main() -> None:
    try:
        app(prog_name="argus")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ArgusError, OSError) as error:
        say(f"argus: {error}")
        if "--json" in sys.argv:
            print_json({"error": str(error)})
        sys.exit(2 if isinstance(error, InputError) else 1)
