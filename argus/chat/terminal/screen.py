"""What the person sees while the agent works. Finished parts scroll away, and only the last is redrawn."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text
from rich.theme import Theme

from argus.activities.runtime.observer import Edit
from argus.chat.conversation import Listener
from argus.chat.terminal.drawing import diff, markdown, plain, safe, whole_blocks
from argus.chat.terminal.keyboard import Dismissed, Keyboard
from argus.core.session.gated_call import GatedCall
from argus.core.session.state import Response
from argus.core.text import count, headline
from argus.core.units import format_seconds

_RESULT_LINES = 5
_OUTPUT_LINES = 12
_QUEUED_LINES = 5
_DIFF_LINES = 40
_LIVE_CHARS = 6_000
_COMMANDS = ("bash", "shell", "start_job")
_SHOWN_WHOLE = ("todo", "update_plan")
_ONLY_COUNTED = ("read_file", "read_many_files", "read_output", "ls", "glob", "grep", "web_fetch", "web_search")
_THEME = Theme({"markdown.code": "cyan", "markdown.link_url": "underline", "markdown.block_quote": "italic"})


class Screen(Listener):
    shows_output = True

    def __init__(self, keyboard: Keyboard) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False, theme=_THEME)
        self.status: Callable[[], str] = str
        self.on_always: Callable[[tuple[str, ...]], None] = lambda rules: None
        self.can_confine: Callable[[], bool] = bool
        self._output: list[str] = []
        self._keyboard, self._spinner = keyboard, Spinner("dots", style="cyan")
        self._live: Live | None = None
        self._interrupt: Callable[[], None] = lambda: None
        self._coming, self._doing, self._began = "", "", 0.0
        self._aside = self._stopping = False
        self._previewed = ""

    @contextmanager
    def working(self, doing: str, interrupt: Callable[[], None]) -> Iterator[None]:
        def stop() -> None:
            self._stopping = True
            interrupt()

        self._doing, self._began, self._stopping, self._interrupt = doing, time.monotonic(), False, stop
        self._start_drawing()
        try:
            with self._keyboard.watching(stop):
                yield
        finally:
            self._stop_drawing()
            self._finish_reply()

    def show(self, what: RenderableType) -> None:
        self.console.print(what)
        self.console.print()

    def notice(self, text: str) -> None:
        self._finish_reply()
        self.show(plain(text[:1].upper() + text[1:] if text.startswith(("tries ", "falls ")) else text, "yellow"))

    def reply_begins(self, *, aside: bool) -> None:
        self._finish_reply()
        self._aside, self._doing = aside, "Working aside" if aside else "Thinking"

    def text(self, piece: str) -> None:
        if self._aside or self._stopping or not self._live:
            return
        self._coming, self._doing = self._coming + piece, "Writing"
        if "\n" in self._coming[-len(piece) - 1 :] and (settled := whole_blocks(self._coming)):
            done, self._coming = self._coming[:settled], self._coming[settled:]
            self.show(markdown(done))

    def call_begins(self, call: GatedCall) -> None:
        self._finish_reply()
        self._doing = f"Running {call.summary.partition(' ')[0]}"
        if self._previewed != call.id and not self._stopping:
            self.console.print(self._title(call))

    def output(self, lines: str) -> None:
        self._output = [*self._output, *lines.splitlines()][-_OUTPUT_LINES:]

    def call_ends(self, call: GatedCall, result: str, *, failed: bool, edits: Sequence[Edit] = ()) -> None:
        self._output = []
        if self._stopping or not self._live:
            return
        if not self._doing.startswith("Running"):  # it was refused before it began
            self.call_begins(call)
        shown = [diff(edit, _DIFF_LINES) for edit in edits if self._previewed != call.id]
        self._previewed, self._doing = "", "Thinking"
        self.show(Group(*shown) if shown else _result(call.summary.partition(" ")[0], result, failed=failed))

    async def permit(self, call: GatedCall, edits: Sequence[Edit], rules: Sequence[str]) -> Response:
        self._finish_reply()
        self._stop_drawing()
        self.console.print(self._title(call))
        details = call.shown.removeprefix(call.summary.partition(" ")[0]).strip()
        if edits or details != call.summary.partition(" ")[2]:
            self.console.print(
                Group(*(diff(edit, None) for edit in edits)) if edits else Padding(plain(details), (0, 2))
            )
        if rules:
            self.console.print(
                Padding(plain(f"always: {headline(', '.join(rules), 200)}", "dim"), (0, 2), expand=False)
            )
        confinable = call.summary.partition(" ")[0] in _COMMANDS and self.can_confine()
        choices = f"[y]es, {'[s]andboxed, ' * confinable}{'[a]lways, ' * bool(rules)}[n]o"
        try:
            said = ""
            while not said:
                said = await self._keyboard.ask(f"Allow? {choices}, or say what to do: ")
        except Dismissed:
            self._interrupt()
            await asyncio.Future()  # the interruption cancels this activity
        self._start_drawing()
        if confinable and said.lower() in ("s", "sandboxed"):
            self._previewed = call.id
            return Response(confined=True)
        return self._response(call, said, tuple(rules))

    def _response(self, call: GatedCall, said: str, rules: tuple[str, ...]) -> Response:
        if always := said.lower() in ("a", "always"):
            self.on_always(rules)
        if always or said.lower() in ("y", "yes"):
            self._previewed = call.id
            return Response(always=always)
        self.console.print()
        refusal = "" if said.lower() in ("n", "no") else f"The user did not allow this call, and says: {safe(said)}"
        return Response(granted=False, text=refusal)

    def _title(self, call: GatedCall) -> Text:
        name, _, subject = call.summary.partition(" ")
        return Text.assemble(("↳ " if self._aside else "● ", "cyan"), plain(name, "bold"), plain(f" {subject}"))

    def _finish_reply(self) -> None:
        text, self._coming = self._coming, ""
        if text.strip():
            self.show(markdown(text))

    def _start_drawing(self) -> None:
        self._live = Live(console=self.console, get_renderable=self._now, transient=True, refresh_per_second=12)
        self._live.start()

    def _stop_drawing(self) -> None:
        if self._live:
            self._live.stop()
        self._live, self._output = None, []

    def _now(self) -> RenderableType:
        doing = "Stopping" if self._stopping else self._doing
        self._spinner.update(
            text=plain(f"{doing} · {format_seconds(time.monotonic() - self._began)} · Esc interrupts", "dim")
        )
        lines = (
            self.console.render_lines(markdown(text[-_LIVE_CHARS:]), pad=False)
            if (text := self._coming.strip())
            else []
        )
        output = [_one_line(f"  {line}", "dim") for line in self._output]
        below = [*self._typing(), _one_line(self.status(), "bright_black")]
        room = max(self.console.height - 3 - len(output) - len(below), 1)
        return Group(SegmentLines(lines[-room:], new_lines=True), *output, self._spinner, *below)

    def _typing(self) -> Iterator[Text]:
        for message in self._keyboard.queued[-_QUEUED_LINES:]:
            yield _one_line(f"Queued: {headline(message, 200)}", "cyan")
        if typed := self._keyboard.typed_ahead:
            yield _one_line("> " + typed.rpartition("\n")[2][4 - self.console.width :], "")


def _one_line(text: str, style: str) -> Text:
    return Text(safe(text).expandtabs(4), style, no_wrap=True, overflow="ellipsis")


def _result(tool: str, result: str, *, failed: bool) -> RenderableType:
    lines = safe(result).removesuffix("[exit 0]").strip("\n").expandtabs(4).split("\n")
    if tool in _ONLY_COUNTED and not failed and len(lines) > 1:
        lines = [count(len(lines), "line")]
    elif tool not in _SHOWN_WHOLE and len(lines) > _RESULT_LINES + 1:
        lines = [f"… {count(len(lines) - _RESULT_LINES, 'line')} above", *lines[-_RESULT_LINES:]]
    style = "red" if failed else "" if tool in _SHOWN_WHOLE else "dim"
    text = Text("\n".join(lines) or "(no output)", style, no_wrap=len(lines) > 1, overflow="ellipsis")
    return Padding(text, (0, 0, 0, 2), expand=False)
