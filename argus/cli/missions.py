"""Starting missions, and reading what they did."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from argus.cli.clients import client, records
from argus.cli.options import (
    BaseUrl,
    Json,
    MaxAttempts,
    MaxCost,
    MaxTime,
    MaxTokens,
    MayChange,
    MissionId,
    Model,
    Network,
    OldTests,
    Sandbox,
)
from argus.cli.output import answer, print_json, say
from argus.cli.text import columns
from argus.cli.text import missions as mission_text
from argus.core.errors import InputError, NoModel

if TYPE_CHECKING:
    from argus.client import Client

commands = typer.Typer()
Detach = Annotated[bool, typer.Option("--detach", help="Return once the mission has started.")]

_BASELINE_WAIT_SECONDS = 5


@commands.command()
def run(
    intent: Annotated[
        str | None, typer.Argument(metavar="INTENT", help="What you want, or the URL of an issue.")
    ] = None,
    repo: Annotated[str | None, typer.Option(metavar="DIR", help="The repository, if not this one.")] = None,
    follows: Annotated[
        str | None, typer.Option("--from", metavar="ID", help="Go on from an earlier mission's result or draft.")
    ] = None,
    pr: Annotated[bool, typer.Option("--pr", help="Push the branch, open a pull request, and follow it.")] = False,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take the issue only if a maintainer has given it this label.")
    ] = None,
    verify: Annotated[
        list[str] | None, typer.Option(metavar="CMD", help="A command that must pass. May be repeated.")
    ] = None,
    must_pass: Annotated[
        list[str] | None,
        typer.Option(metavar="TEST_ID", help="A test that must pass; other old failures then do not block."),
    ] = None,
    may_change: MayChange = None,
    old_tests: OldTests = None,
    network: Network = None,
    contract: Annotated[str | None, typer.Option(metavar="FILE", help="YAML, TOML or JSON. Flags override it.")] = None,
    playbook: Annotated[str | None, typer.Option(metavar="FILE", help="Your own plan, for the Planner's.")] = None,
    runner: Annotated[str | None, typer.Option(metavar="NAME", help="A coding program to be the Engineer.")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    sandbox: Sandbox = None,
    review: Annotated[
        str | None, typer.Option(metavar="auto|always", help="When the Reviewer gets a session with tools.")
    ] = None,
    permission_mode: Annotated[str | None, typer.Option(metavar="MODE", help="yolo, edit-only or locked.")] = None,
    max_attempts: MaxAttempts = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_time: MaxTime = None,
    detach: Detach = False,
    json: Json = False,
) -> None:
    """Start a mission, and follow it.

    Exits 0 if it is verified, reviewed or answered, 1 if it fails, 2 on bad input, 3 if it waits for you, and 4 if
    part of the work is left undone.
    """
    argus = client()
    start = partial(
        argus.start,
        intent,
        repo=repo,
        follows=follows,
        pr=pr,
        label=label,
        verify=verify or (),
        must_pass=must_pass or (),
        may_change=may_change or (),
        old_tests=old_tests,
        network=network or (),
        contract=contract,
        playbook=playbook,
        runner=runner,
        base_url=base_url,
        sandbox=sandbox,
        review=review,
        permission_mode=permission_mode,
        max_attempts=max_attempts,
        max_tokens=max_tokens,
        max_cost=max_cost,
        max_time=max_time,
    )
    try:
        view = start(model=model)
    except NoModel as error:
        view = start(model=_offered(error))
    _follow_or_detach(argus, view.id, detach, json)


def _offered(error: NoModel) -> str:
    for model in error.offers if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else ():
        program = model.partition(":")[0]
        if typer.confirm(f"No model is chosen, but {program} is signed in. Use --model {model}?", True, err=True):
            return model
    raise error


@commands.command()
def replay(
    mission: MissionId,
    step: Annotated[
        str, typer.Argument(metavar="STEP", help="A task or a stage, as `show` lists them. STEP@2 is its second time.")
    ],
    model: Model = None,
    base_url: BaseUrl = None,
    text: Annotated[
        str | None,
        typer.Option("--text", metavar="TEXT", help="A new goal, command or question; for a stage, a new intent."),
    ] = None,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", metavar="NAME=VALUE", help="For the task. May be repeated.")
    ] = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_time: MaxTime = None,
    detach: Detach = False,
    json: Json = False,
) -> None:
    """Start a new mission from a step of an earlier one, and reuse all that came before it.

    The earlier mission is not changed, and none of its approvals carries over. The exit codes are those of `run`.
    """
    if unnamed := [each for each in inputs or () if "=" not in each]:
        raise InputError(f"--input takes NAME=VALUE, and not {unnamed[0]!r}.")
    argus = client()
    view = argus.replay(
        mission,
        step,
        model=model,
        base_url=base_url,
        text=text,
        inputs=dict(each.split("=", 1) for each in inputs or ()),
        max_tokens=max_tokens,
        max_cost=max_cost,
        max_time=max_time,
    )
    _follow_or_detach(argus, view.id, detach, json)


def _follow_or_detach(argus: "Client", mission: str, detach: bool, json: bool) -> None:
    from time import monotonic

    from argus.cli.follow import finish, follow

    if not detach:
        follow(argus, mission, json)
    # A check that cannot run shows itself at once, so wait briefly and report it before detaching.
    deadline = monotonic() + _BASELINE_WAIT_SECONDS
    view = argus.follow(
        mission,
        on_line=lambda line: say(line.text) if line.kind == "baseline.measured" else None,
        until=lambda now: all(each.base for each in now.checks) or monotonic() > deadline,
    )
    finish(view, json, 0)


@commands.command()
def attach(mission: MissionId, json: Json = False) -> None:
    """Follow a mission, with the same exit codes as `run`."""
    from argus.cli.follow import follow

    follow(client(), mission, json)


@commands.command("list")
def list_(
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the newest so many.")] = None,
    json: Json = False,
) -> None:
    """List missions, the newest first."""
    if json:
        print_json(client().missions(limit=limit))
    else:
        print(columns.missions(records().journal.lines(limit)))  # these lines are far quicker to read than whole views


@commands.command()
def show(mission: MissionId, json: Json = False) -> None:
    """Show where a mission stands."""
    argus = client()
    view = argus.mission(mission)
    answer(
        argus.follow(view.id) if view.ended_at and view.branch and not view.commit else view, json, mission_text.mission
    )


@commands.command()
def log(mission: MissionId, json: Json = False) -> None:
    """Show what has happened in a mission, turn by turn."""
    answer(client().log(mission), json, lambda lines: "\n".join(map(mission_text.line, lines)))


@commands.command()
def diff(
    mission: MissionId,
    other: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="A mission to compare it with.")] = None,
    masked: Annotated[bool, typer.Option("--masked", help="Hide the secrets that it quotes, to share it.")] = False,
    json: Json = False,
) -> None:
    """Print a mission's patch, or the one that a wait asks about. Or compare two missions."""
    if other is not None:
        from argus.cli.text.comparison import comparison

        answer(client().compare(mission, other), json, comparison)
        return
    patch = client().diff(mission, masked=masked)
    if not patch:
        say("There is no change to show.")
    if json or sys.stdout.isatty():
        text = patch.decode(errors="backslashreplace")
        answer({"patch": text}, json, text)
    else:
        sys.stdout.buffer.write(patch)  # to the byte, for `git apply`


@commands.command()
def report(
    mission: MissionId,
    full: Annotated[bool, typer.Option("--full", help="With the contract, the diff, dead ends and spend.")] = False,
    json: Json = False,
) -> None:
    """Print the account of a mission. It is Markdown, and fit for a pull request."""
    markdown = client().report(mission, full=full)
    answer({"markdown": markdown}, json, markdown)


@commands.command()
def apply(
    mission: MissionId,
    draft: Annotated[bool, typer.Option("--draft", help="Take the best attempt of a mission with no result.")] = False,
    partial: Annotated[
        bool, typer.Option("--partial", help="Take only the accepted tasks of a mission with no result.")
    ] = False,
    json: Json = False,
) -> None:
    """Put a mission's patch into your working tree."""
    argus = client()
    view = argus.mission(mission)
    applied = argus.apply(view.id, partial=partial, draft=draft)
    label = view.status if view.branch else "not verified"
    done = f"Applied to {view.repo}" if applied else f"Already in {view.repo}"
    result = {"id": view.id, "applied": applied, "label": label, "tasks": view.accepted_tasks}
    what = "the draft" if draft and view.draft else ", ".join(view.accepted_tasks)
    answer(result, json, f"{done}: {what} ({label}).")


@commands.command()
def discard(mission: MissionId, json: Json = False) -> None:
    """Mark a mission's work as unwanted, and delete its branch unless anything of yours is on it."""
    view = client().discard(mission)
    answer(view, json, f"Discarded. `argus diff {view.id}` still prints the patch.")


@commands.command()
def pr(mission: MissionId, json: Json = False) -> None:
    """Push a mission's branch and open its pull request. Argus then answers review and CI until it is merged.

    Exits 3 if it waits for you, as when the push would publish work of your own.
    """
    from argus.cli.follow import follow_request

    argus = client()
    follow_request(argus, argus.pull_request(mission), json)


@commands.command()
def update(
    mission: MissionId,
    base: Annotated[str | None, typer.Option(metavar="REF", help="If not the branch that it began from.")] = None,
    detach: Detach = False,
    json: Json = False,
) -> None:
    """Merge the base into a mission's branch, resolve any conflicts, and verify it again.

    A new mission does it, and the exit codes are those of `run`.
    """
    argus = client()
    if view := argus.update(mission, base=base):
        _follow_or_detach(argus, view.id, detach, json)
    answer(argus.mission(mission), json, "The branch has all of its base already.")


@commands.command()
def fetch(
    mission: MissionId,
    repo: Annotated[str | None, typer.Option(metavar="DIR", help="Another clone of the repository.")] = None,
    json: Json = False,
) -> None:
    """Make the branch of a mission that a fleet ran."""
    view = client().fetch(mission, repo=repo)
    answer(view, json, f"{view.branch} is at {view.commit}.")


@commands.command()
def demo(model: Model = None, base_url: BaseUrl = None, sandbox: Sandbox = None, json: Json = False) -> None:
    """Run a mission on a sample project. The model is scripted, unless --model names a real one."""
    from argus.cli.follow import follow
    from argus.demo import staged

    argus = client()
    with staged(argus, say, model=model, base_url=base_url, sandbox=sandbox) as mission:
        follow(argus, mission, json)
