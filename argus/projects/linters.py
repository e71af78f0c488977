"""The linters, formatters and type checkers that Argus knows, and how to run each so that it changes nothing."""

import re
import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

Purpose: TypeAlias = Literal["lint", "format", "types"]

_WRITES = re.compile(
    r"--(?:fix(?:-only)?|unsafe(?:-fixes)?|exit-non-zero-on-fix|write|apply(?:-unsafe)?|in-place|watch|diff"
    r"|allow-(?:dirty|staged)|install-types|non-interactive)|-w"
)


class Linter(NamedTuple):
    name: str
    """Its program, with the subcommand if it has one."""
    purpose: Purpose
    flags: tuple[str, ...] = ()
    """Those that make it check and not write."""
    targets: str = ""
    """What to give it where the project names no files."""
    pattern: str | None = None
    """For findings in a form that a `lint` check does not know."""

    def command(self, arguments: Sequence[str]) -> str:
        kept = [word for word in arguments if not _WRITES.fullmatch(word)]
        flags = [flag for flag in self.flags if flag not in kept]
        return " ".join([self.name, *flags, *map(_quoted, kept)])


KNOWN = (
    Linter("ruff format", "format", ("--check",)),
    Linter("ruff check", "lint", ("--no-fix",)),
    Linter("flake8", "lint"),
    Linter("pylint", "lint", targets="--recursive=y ."),
    Linter("black", "format", ("--check",), "."),
    Linter("isort", "format", ("--check-only",), ".", r"^ERROR: (?P<path>\S+) (?P<message>Imports are .*)"),
    Linter("mypy", "types", targets="."),
    Linter("pyright", "types"),
    Linter("ty check", "types"),
    Linter("eslint", "lint", targets="."),
    Linter("biome check", "lint", targets="."),
    Linter("biome lint", "lint", targets="."),
    Linter("prettier", "format", ("--check",), ".", r"^\[warn\] (?P<message>\S+)$"),
    Linter("tsc", "types", ("--noEmit",)),
    Linter("go vet", "lint", targets="./..."),
    Linter("golangci-lint run", "lint"),
    Linter("staticcheck", "lint", targets="./..."),
    Linter("gofmt", "format", ("-l",), ".", r"^(?P<message>\S+\.go)$"),
    Linter("cargo clippy", "lint"),
    Linter("cargo fmt", "format", ("--check",), pattern=r"^Diff in (?P<message>\S+\.rs)"),
)
BY_NAME = {linter.name: linter for linter in KNOWN}


def recognise(argv: Sequence[str]) -> tuple[Linter, list[str]] | None:
    """The linter that these words run, and its arguments."""
    if {"--version", "--help", "--init"}.intersection(argv):
        return None
    for length in (2, 1):
        if linter := BY_NAME.get(" ".join(argv[:length])):
            return linter, list(argv[length:])
    return None


def writes(argv: Sequence[str]) -> bool:
    """Whether a command changes files or installs something, as far as its words show."""
    if known := recognise(argv):
        if not set(known[0].flags) - {"--no-fix"} <= set(argv):
            return True
    elif argv[0] == "pre-commit" or {"install", "sync", "fmt", "format", "-i"}.intersection(argv):
        return True
    return any(_WRITES.fullmatch(word) for word in argv if word != "--diff")


def _quoted(word: str) -> str:
    """A plain glob is left for the shell. One with `**` or braces is the tool's to expand."""
    return word if re.fullmatch(r"[\w./*-]+", word) and "**" not in word else shlex.quote(word)
