"""Following a mission: a live view and inline questions in a terminal, and plain lines anywhere else."""

import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from argus.cli.output import answer, say
from argus.cli.text import missions
from argus.client import Client
from argus.client.views import LogLine, MissionView, WaitView
from argus.core.errors import InputError
from argus.core.text import headline, printable
from argus.core.units import format_seconds

EXIT_CODES = {
    "verified": 0,
    "reviewed": 0,
    "answered": 0,
    "failed": 1,
    "no_go": 1,
    "cancelled": 1,
    "waiting": 3,
    "paused": 3,
    "partial": 4,
}
_DETACHED = 130
_STYLES = {
    "turn.taken": "dim",
    "session.noted": "yellow",
    "wait.opened": "yellow",
    "verdict.reached": "bold",
    "route.rejected": "red",
}


def follow(client: Client, mission: str, as_json: bool) -> NoReturn:
    """Until the mission ends, or needs an answer that cannot be asked for here. Ctrl-C leaves it running."""
    mission = client.mission(mission).id
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    try:
        view = _Follower(client, mission).follow(can_ask=can_ask)
    except KeyboardInterrupt:
        say(f"\nDetached. The mission goes on; see `argus attach {mission}` and `argus cancel {mission}`.")
        answer(client.mission(mission), as_json, "")
        raise typer.Exit(_DETACHED) from None
    finish(view, as_json, EXIT_CODES[view.status])


def follow_request(client: Client, view: MissionView, as_json: bool) -> NoReturn:
    """As `follow`, without the log of a mission that is long over."""
    if view.waits and sys.stdin.isatty() and sys.stderr.isatty():
        view = _Follower(client, view.id, lines_shown=len(client.log(view.id))).follow(can_ask=True)
    answer(view, as_json, missions.pull_request)
    has_request = view.pull_request and view.pull_request.state != "closed"
    raise typer.Exit(EXIT_CODES["waiting"] if view.waits else 0 if has_request else 1)


def finish(view: MissionView, as_json: bool, exit_code: int) -> NoReturn:
    if view.refused:
        raise InputError(view.reason)
    answer(view, as_json, lambda view: "\n" + missions.outcome(view))
    raise typer.Exit(exit_code)


class _Follower:
    def __init__(self, client: Client, mission: str, lines_shown: int = 0) -> None:
        self._client, self._mission = client, mission
        self._lines_shown = lines_shown
        self._view = client.mission(mission)

    def follow(self, *, can_ask: bool) -> MissionView:
        while True:
            with self._display() as show:
                view = self._watch(show, stop_at=("waiting",) if can_ask else ("waiting", "paused"))
            if not view.waits or not can_ask or not self._ask(view.waits[0]):
                return view

    def _watch(self, show: Callable[[LogLine], None], stop_at: tuple[str, ...]) -> MissionView:
        heard = 0

        def on_line(line: LogLine) -> None:
            nonlocal heard
            heard += 1
            if heard > self._lines_shown and not self._view.refused:
                self._lines_shown = heard
                show(line)

        def until(view: MissionView) -> bool:
            self._view = view
            return view.status in stop_at

        return self._client.follow(self._mission, on_line=on_line, until=until)

    @contextmanager
    def _display(self) -> Iterator[Callable[[LogLine], None]]:
        if not sys.stderr.isatty():
            yield lambda line: say(missions.line(line))
            return
        from rich.console import Console, Group
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        console, spinner = Console(stderr=True, highlight=False), Spinner("dots", style="cyan")

        def one_line(text: str, style: str) -> Text:
            return Text(headline(text, 300), style, no_wrap=True, overflow="ellipsis")

        def status() -> Group:
            view = self._view
            where = ["paused" if view.status == "paused" else view.stage, *[f"task {view.task}"] * bool(view.task)]
            spinner.update(
                text=one_line(
                    " · ".join([*where, missions.spend(view.usage), format_seconds(view.seconds)]), "bold cyan"
                )
            )
            return Group(spinner, one_line(view.activity or "Ctrl-C detaches, and the mission goes on.", "dim"))

        def show(line: LogLine) -> None:
            terse = line.kind == "turn.taken"
            console.print(
                Text(missions.line(line), _STYLES.get(line.kind, "")),
                no_wrap=terse,
                overflow="ellipsis" if terse else None,
            )

        with Live(console=console, get_renderable=status, transient=True, refresh_per_second=8):
            yield show

    def _ask(self, wait: WaitView) -> bool:
        """False if the person would rather answer later."""
        say(f"\n{missions.wait(wait)}")
        while (typed := self._prompt(wait)) is not None:
            if typed.lower() == "later" or (typed == "l" and wait.choices is None):
                return False
            try:
                if self._act(wait, typed):
                    break
            except InputError as error:
                say(str(error))
        return True

    def _prompt(self, wait: WaitView) -> str | None:
        """None if the wait is answered from somewhere else in the meantime."""
        question = {
            "approval": "Approve?",
            "amendment": "Release them?",
            "unknown_outcome": "Did it happen?",
            "budget": "Raise the budget as shown?",
        }.get(wait.kind, "Try again?")
        prompt = f"{question} [y]es, [n]o, {'[d]iff, ' * bool(wait.tree)}[l]ater"
        if wait.choices is not None:
            prompt = f"{', '.join(wait.choices) or 'Your answer'}, or later"
        print(f"{prompt}: ", end="", file=sys.stderr, flush=True)
        while any(each.id == wait.id for each in self._client.mission(self._mission).waits):
            if select.select([sys.stdin], [], [], 0.5)[0]:
                typed = (sys.stdin.readline() or "later").strip()
                if wait.choices is not None:
                    return typed
                return "later" if typed.lower() in ("n", "no") and len(wait.commands) == 1 else typed.lower()
        say("answered elsewhere")
        return None

    def _act(self, wait: WaitView, typed: str) -> bool:
        if wait.choices is not None:
            return bool(self._client.answer(wait.id, typed))
        if typed in ("d", "diff") and wait.tree:
            say(printable(self._client.diff(wait.id)))
        if typed not in ("y", "yes", "n", "no"):
            return False
        yes = typed.startswith("y")
        if wait.kind == "unknown_outcome":
            self._client.resolve(wait.id, happened=yes)
        elif wait.kind in ("approval", "amendment"):
            self._client.approve(wait.id) if yes else self._client.deny(wait.id)
        else:
            flags = wait.commands[0].split()[3:]
            self._client.resume(
                wait.mission,
                **{flag[2:].replace("-", "_"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)},
            )
        return True
