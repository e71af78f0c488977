"""Chat, which is what `argus` does with no command, and what goes with it."""

import os
import select
import sys
from pathlib import Path
from typing import Annotated

import typer

from argus.cli.clients import client, records
from argus.cli.options import Json, Repo
from argus.cli.output import answer, say
from argus.cli.text.columns import table
from argus.core.errors import InputError
from argus.core.text import headline
from argus.system.encoding import decode

commands = typer.Typer()
_FORMATS = ("text", "json", "stream-json")
_PIPE_WAIT_SECONDS = 3
_MOST_PIPED_BYTES = 2_000_000


def with_optional_values(argv: list[str]) -> list[str]:
    """`-p` and `--resume` may come with no value, which the parser cannot express."""
    if argv[:1] and not argv[0].startswith("-"):
        return argv
    bare = (
        word in ("-p", "--prompt", "--resume")
        and (following is None or (following[:1] == "-" and " " not in following))
        for word, following in zip(argv, [*argv[1:], None], strict=False)
    )
    return [each for word, alone in zip(argv, bare, strict=True) for each in ([word, ""] if alone else [word])]


def chat(
    context: typer.Context,
    prompt: Annotated[
        str | None, typer.Option("-p", "--prompt", metavar="PROMPT", help="Answer this, with piped input, and exit.")
    ] = None,
    latest: Annotated[
        bool, typer.Option("--continue", "-c", help="Go on with the latest chat in this folder.")
    ] = False,
    resume: Annotated[str | None, typer.Option(metavar="[ID]", help="Go on with a chat, or choose one.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="argus, claude, codex, or your own.")] = None,
    model: Annotated[str, typer.Option(metavar="[PROVIDER:]NAME", show_default=False)] = "",
    api_key: Annotated[str, typer.Option("--api-key", "--api_key", metavar="KEY", show_default=False)] = "",
    base_url: Annotated[str, typer.Option("--base-url", "--base_url", metavar="URL", show_default=False)] = "",
    mode: Annotated[
        str | None,
        typer.Option(
            "--permission-mode", "--permission_mode", metavar="MODE", help="locked, edit-only, planning, yolo."
        ),
    ] = None,
    confined: Annotated[
        bool | None, typer.Option("--sandbox-commands/--no-sandbox-commands", help="Run commands in the sandbox.")
    ] = None,
    image: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Goes with -p. May be repeated.")] = None,
    max_turns: Annotated[
        int | None, typer.Option("--max-turns", "--max_turns", metavar="N", min=1, help="For each prompt.")
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="Its keys replace the configuration's.")] = None,
    form: Annotated[
        str, typer.Option("--output-format", "--output_format", metavar="FORMAT", help="text, json or stream-json.")
    ] = "text",
    json: Json = False,
    version: Annotated[bool, typer.Option("--version", help="Print the release, and exit.")] = False,
) -> None:
    if version:
        from argus.system.release import RELEASE

        answer({"version": RELEASE}, json, f"argus {RELEASE}")
        raise typer.Exit
    if command := context.invoked_subcommand:
        if sys.argv[1:2] != [command] and command in sys.argv:
            raise InputError(f"Options before `{command}` are chat's. Put those for `{command}` after it.")
        return None
    import asyncio

    from argus.chat.setup import ChatOptions, ChatSetup
    from argus.chat.worker import keep_the_terminal_quiet
    from argus.config.agents import Choice
    from argus.system.home import Home

    if (form := "json" if json else form.strip().lower()) not in _FORMATS:
        raise InputError(f"--output-format must be one of: {', '.join(_FORMATS)}.")
    interactive = prompt is None and form == "text" and os.isatty(0) and os.isatty(1)
    said = "" if interactive else "\n\n".join(filter(str.strip, [prompt or "", _read_stdin(wait=not prompt)]))
    resume = _choose_chat(interactive) if resume == "" else "" if latest and not resume else resume
    if not (interactive or said or resume is not None):
        raise InputError('There is no prompt. Run `argus` in a terminal, or `argus -p "..."`. See `argus --help`.')
    if image and not said:
        raise InputError("--image goes with a prompt of -p. In the terminal, name an image with @.")
    options = ChatOptions(config, agent, Choice(model, api_key, base_url), mode, max_turns, resume, confined)
    setup = ChatSetup(Home(), options)
    if not (interactive or said or setup.chat.in_flight):
        raise InputError(f"{setup.chat.id} has nothing left to finish. Give it a prompt with -p.")
    keep_the_terminal_quiet(setup.home, setup.settings)
    if interactive:
        from argus.chat.terminal import loop

        return asyncio.run(loop.run(setup, options))
    from argus.chat import attachments, headless

    images = [*(image or ()), *attachments.mentioned(prompt or "", setup.folder)]
    raise typer.Exit(asyncio.run(headless.run(setup, said, images, form)))  # type: ignore[arg-type]


def _read_stdin(*, wait: bool) -> str:
    """A script may leave a pipe open that it never writes to, so with a prompt in hand that is not waited on."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if not wait and not select.select([sys.stdin], [], [], _PIPE_WAIT_SECONDS)[0]:
        say(f"Nothing came on standard input in {_PIPE_WAIT_SECONDS} s, so it is not read.")
        return ""
    content = sys.stdin.buffer.read(_MOST_PIPED_BYTES + 1)
    if len(content) > _MOST_PIPED_BYTES:
        raise InputError(f"Standard input is over {_MOST_PIPED_BYTES // 1_000_000} MB. Name the file in the prompt.")
    return decode(content, errors="backslashreplace")


def _choose_chat(interactive: bool) -> str:
    recent = client().chats()[:15]
    if not (interactive and recent):
        raise InputError("Say which chat: --resume ID. See `argus chats`.")
    say(
        table(
            (f"{number}.", f"{each.updated_at.astimezone():%b %d %H:%M}", headline(each.title, 55))
            for number, each in enumerate(recent, 1)
        )
    )
    number: int = typer.prompt("Which", default=1, err=True)
    if not 1 <= number <= len(recent):
        raise InputError(f"Choose from 1 to {len(recent)}.")
    return recent[number - 1].id


@commands.command()
def chats(json: Json = False) -> None:
    """List chats, the latest first."""
    views = client().chats()
    rows = [(each.id, f"{each.updated_at.astimezone():%Y-%m-%d %H:%M}", each.folder, each.title) for each in views]
    answer(views, json, table(rows) or "There is no chat yet. `argus` starts one.")


@commands.command()
def export(
    name: Annotated[str, typer.Argument(metavar="ID", help="A chat, a mission, or a session such as ID-3-engineer.")],
    json: Json = False,
) -> None:
    """Print trajectories as JSON lines: prompts, replies, tool calls, models and usage, with keys masked."""
    from json import loads

    lines = client().export(name)
    if json:
        answer(list(map(loads, lines)), json, "")
    else:
        sys.stdout.writelines(lines)


@commands.command()
def trust(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Such as a contract.")] = None,
    repo: Repo = ".",
    revoke: Annotated[bool, typer.Option("--revoke", help="Take trust back.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even in a terminal.")] = False,
    json: Json = False,
) -> None:
    """Let a repository's hooks, MCP servers, configuration or effects be used, exactly as they are now."""
    from argus.client.repository import root_of
    from argus.config.documents import text_of
    from argus.config.extensions.trust import Trust

    root = root_of(repo)
    trusted = Trust(records().home, root)
    chosen = [file.expanduser().resolve() for file in files] if files else trusted.candidates()
    for file in () if revoke else chosen:
        runs = "".join(f"\n(and the script {script.relative_to(root)})" for script in trusted.scripts(file))
        say(f"==> {file} <==\n{text_of(file).strip()}{runs}\n")
    if chosen and not (revoke or yes) and os.isatty(0):
        typer.confirm("These can run programs as you, and receive your keys. Trust them?", abort=True, err=True)
    for file in chosen:
        (trusted.revoke if revoke else trusted.grant)(file)
    done = f"{'No longer trusted' if revoke else 'Trusted'}: {', '.join(map(str, chosen))}"
    result = {"revoked" if revoke else "trusted": list(map(str, chosen))}
    answer(result, json, done if chosen else f"{root} has nothing that needs trust.")
