"""Where the cases' missions run."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from support.home import TestHome


def parser_with_sources(description: str | None) -> argparse.ArgumentParser:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "argus-patches"
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cache", type=Path, default=cache, help="where projects are cloned")
    parser.add_argument("--clones", type=Path, help="a folder that has a clone under each project's name already")
    return parser


@contextmanager
def new_home() -> Iterator[TestHome]:
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    os.environ.pop("PYTHONPATH", None)  # Argus's own `tests` must not be found by a project's
    os.environ["OPENAI_API_KEY"] = "scripted"
    with TemporaryDirectory() as folder, closing(TestHome(Path(folder, "home"))) as home:
        home.configure(max_revisions=0)  # a scripted Engineer would hand in the same patch again
        yield home
