"""What a project has learned."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from argus.cli.clients import records
from argus.cli.options import Json, Repo
from argus.cli.output import answer
from argus.cli.text.columns import table
from argus.core.text import count, headline

if TYPE_CHECKING:
    from argus.client.knowledge import ProjectKnowledge

knowledge = typer.Typer(name="knowledge", help="See and correct what a project has learned.", no_args_is_help=True)

LessonId = Annotated[str, typer.Argument(metavar="LESSON", help="A lesson's id, or a unique prefix.")]


def _project(repo: str) -> "ProjectKnowledge":
    from argus.client.knowledge import ProjectKnowledge

    return ProjectKnowledge(records(), repo)


@knowledge.command("list")
def list_lessons(repo: Repo = ".", json: Json = False) -> None:
    """List the lessons, with how the missions that used each one fared."""
    lessons = _project(repo).lessons()
    rows = [
        (each.id, each.kind, each.state, f"{each.successes}/{each.successes + each.failures}", headline(each.text, 60))
        for each in lessons
    ]
    answer(
        lessons,
        json,
        table([("LESSON", "KIND", "STATE", "WON", "TEXT"), *rows]) if rows else "This project has no lessons yet.",
    )


@knowledge.command()
def show(lesson: LessonId, repo: Repo = ".", json: Json = False) -> None:
    """Show one lesson, with where it came from."""
    found = _project(repo).lesson(lesson)
    facts = [
        (name.replace("_", " ").capitalize(), ", ".join(value) if isinstance(value, tuple) else str(value))
        for name, value in found
        if value and name != "text"
    ]
    answer(found, json, f"{table(facts)}\n\n{found.text}")


@knowledge.command()
def history(repo: Repo = ".", json: Json = False) -> None:
    """List the versions."""
    versions = _project(repo).history()
    rows = [
        (
            str(each.version),
            f"{each.made_at.astimezone():%Y-%m-%d %H:%M}" if each.made_at else "",
            str(each.lessons),
            each.note,
        )
        for each in versions
    ]
    answer(
        versions,
        json,
        table([("VERSION", "MADE", "LESSONS", "CHANGE"), *rows]) if rows else "This project has no knowledge yet.",
    )


@knowledge.command()
def admit(lesson: LessonId, repo: Repo = ".", json: Json = False) -> None:
    """Let later missions have a lesson that was proposed from a maintainer's review."""
    version = _project(repo).admit(lesson)
    answer({"version": version}, json, f"Admitted, in version {version}.")


@knowledge.command()
def retire(lesson: LessonId, repo: Repo = ".", json: Json = False) -> None:
    """Keep a lesson out of later missions."""
    version = _project(repo).retire(lesson)
    answer({"version": version}, json, f"Retired, in version {version}.")


@knowledge.command()
def rollback(version: Annotated[int, typer.Argument(metavar="VERSION")], repo: Repo = ".", json: Json = False) -> None:
    """Go back to an earlier version; 0 is none at all."""
    made = _project(repo).roll_back(version)
    answer({"version": made}, json, f"Version {made} has the lessons of version {version}, with their use counts kept.")


@knowledge.command()
def export(
    folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]")] = None, repo: Repo = ".", json: Json = False
) -> None:
    """Write the lessons to a folder, as Markdown and SKILL.md files. With no folder, print them as JSON."""
    if folder is None:
        return answer(_project(repo).lessons(), True, "")
    files = _project(repo).export(folder)
    return answer({"files": files}, json, f"Wrote {count(len(files), 'file')} to {folder}.")
