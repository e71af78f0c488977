"""The watch, outside a mission: scanning output, and the signatures that it knows."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from argus.cli.clients import records
from argus.cli.options import Json
from argus.cli.output import answer
from argus.cli.text.columns import table
from argus.core.errors import InputError
from argus.core.text import count, headline
from argus.system.encoding import decode

if TYPE_CHECKING:
    from argus.client.signatures import CandidateView, Checked, Signatures

commands = typer.Typer()
_LARGEST_BYTES = 50_000_000

signatures = typer.Typer(
    name="signatures",
    help="See, approve and share the patterns by which the watch knows a silent failure.",
    no_args_is_help=True,
)

Project = Annotated[str | None, typer.Option("--repo", metavar="DIR", help="The project, if not the current folder.")]
CandidateId = Annotated[str, typer.Argument(metavar="CANDIDATE", help="As `argus signatures candidates` lists it.")]
Kind = StrEnum("Kind", ["text", "json", "diff", "tool", "trace"])


def _signatures(repo: str | None = None) -> "Signatures":
    from argus.client.signatures import Signatures

    return Signatures(records(), repo)


@commands.command()
def scan(
    file: Annotated[str, typer.Argument(metavar="[FILE]", help="Standard input, if there is none.")] = "-",
    kind: Annotated[
        Kind | None, typer.Option("--as", case_sensitive=False, help="What it is, if its look does not say.")
    ] = None,
    repo: Project = None,
    json: Json = False,
) -> None:
    """Look for silent failures in text, JSON, a diff or a trace of steps. Exits 1 if there are any."""
    from argus.verifiers.watch.traces import scan_text

    report = scan_text(_signatures(repo).watch(), _read(file), cast(Any, kind))
    answer(report, json, str)
    raise typer.Exit(1 if report.findings else 0)


def _read(file: str) -> str:
    if file == "-" and sys.stdin.isatty():
        raise InputError("There is nothing to scan. Name a file, or pipe the output in.")
    name = "The input" if file == "-" else file
    try:
        with sys.stdin.buffer if file == "-" else open(file, "rb") as stream:
            content = stream.read(_LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    if len(content) > _LARGEST_BYTES:
        raise InputError(f"{name} is over {_LARGEST_BYTES // 1_000_000} MB, which is the limit.")
    return decode(content)


@signatures.command("list")
def list_signatures(repo: Project = None, json: Json = False) -> None:
    """List the signatures that are at work: bundled, private and community."""
    active = _signatures(repo).active()
    rows = [(each.id, each.tier, each.scope, each.category, each.severity, each.message) for each in active]
    answer(active, json, table([("SIGNATURE", "TIER", "SCOPE", "CATEGORY", "SEVERITY", "MEANING"), *rows]))


@signatures.command()
def candidates(
    decided: Annotated[bool, typer.Option("--all", help="Those that were decided, too.")] = False, json: Json = False
) -> None:
    """List the learned signatures that wait for a decision, in every project."""
    answer(_signatures().candidates(decided=decided), json, _described)


def _described(found: Sequence["CandidateView"]) -> str:
    def facts(each: "CandidateView") -> list[tuple[str, str]]:
        return [
            ("Candidate", f"{each.id} ({each.state}): {each.category} in {each.scope}, from project {each.project}"),
            ("Pattern", each.pattern),
            ("Why", each.explanation),
            *(("Evidence", headline(quote, 300)) for quote in each.evidence),
            ("Seen in", ", ".join(each.sources)),
        ]

    return "\n\n".join(table(row for row in facts(each) if row[1]) for each in found) or "No candidate is waiting."


@signatures.command()
def propose(
    quote: Annotated[str, typer.Argument(metavar="WORDS", help="The words that give the failure away.")],
    category: Annotated[str, typer.Option(metavar="NAME", help="Such as refusal, placeholder or stub.")],
    scope: Annotated[str, typer.Option(metavar="NAME", help="prose, json, diff or tool.")] = "prose",
    repo: Project = None,
    json: Json = False,
) -> None:
    """Make a candidate from a failure that the watch missed."""
    candidate = _signatures(repo).propose(quote, category, scope)
    answer(candidate, json, f"{_described([candidate])}\n\nTo use it: argus signatures approve {candidate.id}")


@signatures.command()
def approve(
    candidate: CandidateId,
    shared: Annotated[
        bool, typer.Option("--shared/--private", help="For all projects and the community, or its own project alone.")
    ] = False,
    json: Json = False,
) -> None:
    """Put a candidate to work."""
    approved = _signatures().approve(candidate, shared=shared)
    reach = f"every project, and its pattern is on the community's branch {approved.branch}"
    answer(approved, json, f"Approved for {reach if shared else f'project {approved.project}'}.")


@signatures.command()
def reject(candidate: CandidateId, json: Json = False) -> None:
    """Turn a candidate down, so that it is not proposed again."""
    answer(_signatures().reject(candidate), json, "Rejected.")


@signatures.command()
def retire(candidate: CandidateId, json: Json = False) -> None:
    """Withdraw an approval."""
    answer(_signatures().retire(candidate), json, "Retired.")


@signatures.command("test")
def try_signatures(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...")] = None,
    repo: Project = None,
    json: Json = False,
) -> None:
    """Try signatures on their examples and on known-good outputs. Exits 1 if any fails."""
    _conclude(_signatures(repo).test(files or ()), json, "passed")


@signatures.command()
def sync(json: Json = False) -> None:
    """Fetch the community's signatures. Exits 1 if any had to be left out."""
    _conclude(_signatures().sync(), json, "taken from the community")


def _conclude(checked: "Checked", json: bool, outcome: str) -> None:
    answer(checked, json, "\n".join((*checked.problems, f"{count(checked.sound, 'signature')} {outcome}.")))
    raise typer.Exit(1 if checked.problems else 0)


@signatures.command("fetch-model")
def fetch_model(json: Json = False) -> None:
    """Download the small model with which the watch catches paraphrases."""
    folder = _signatures().fetch_model()
    answer({"folder": folder}, json, f"The model is in {folder}.")
