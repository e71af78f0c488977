"""Reading from the person: a prompt with history and completion, a question, and keys while the agent works."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_completions
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.styles import Style

from argus.chat.terminal.pasting import BoundedInput
from argus.core.text import sendable

_ESCAPE_SECONDS = 0.05
_MOST_COMPLETIONS = 200
_STYLE = Style.from_dict(
    {"mark": "ansicyan bold", "ask": "ansiyellow bold", "bottom-toolbar": "noreverse ansibrightblack"}
)


class Dismissed(Exception):
    """Esc or Ctrl-C."""


class _History(FileHistory):
    def __init__(self, file: Path, redact: Callable[[str], str]) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(file)
        self._redact = redact

    def store_string(self, string: str) -> None:
        super().store_string(self._redact(sendable(string)))


class _Completer(Completer):
    def __init__(self, commands: Mapping[str, str], choices: Callable[[str], Iterable[str]], folder: Path) -> None:
        self._commands, self._choices, self._folder = commands, choices, folder

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line, word = document.text_before_cursor, document.get_word_before_cursor(WORD=True)
        if line == word and (known := [name for name in self._commands if line and name.startswith(line)]):
            yield from (Completion(name, -len(line), display_meta=self._commands[name]) for name in known)
        elif choices := list(self._choices(line.partition(" ")[0])):
            yield from (Completion(each, -len(word)) for each in choices if each.startswith(word))
        elif complete_event.completion_requested or word.startswith("@"):
            yield from self._paths(word.lstrip("@!"))

    def _paths(self, typed: str) -> Iterator[Completion]:
        folder, start = os.path.split(typed)
        with suppress(OSError, ValueError):
            entries = sorted(os.scandir(self._folder / os.path.expanduser(folder)), key=lambda entry: entry.name)
            shown = [each for each in entries if each.name.startswith(start) and (start or each.name[0] != ".")]
            yield from (Completion(each.name + "/" * each.is_dir(), -len(start)) for each in shown[:_MOST_COMPLETIONS])


class Keyboard:
    def __init__(self) -> None:
        self._input, self.typed_ahead = BoundedInput(sys.stdin), ""
        self.queued: list[str] = []
        """Messages that were entered while the agent worked."""
        self._session: PromptSession[str]

    def prepare(
        self,
        history: Path,
        redact: Callable[[str], str],
        completer: tuple[Mapping[str, str], Callable[[str], Iterable[str]], Path],
        next_mode: Callable[[], None],
        notice: Callable[[str], None],
    ) -> None:
        self._input.on_refusal = notice
        self._session = PromptSession(
            [("class:mark", "> ")],
            multiline=True,
            prompt_continuation="  ",
            history=_History(history, redact),
            completer=_Completer(*completer),
            complete_while_typing=True,
            reserve_space_for_menu=6,
            key_bindings=_editing_keys(next_mode),
            style=_STYLE,
            input=self._input,
            interrupt_exception=Dismissed,
            enable_open_in_editor=True,
        )

    async def prompt(self, status: Callable[[], str]) -> str:
        """Raises `Dismissed` for Ctrl-C on an empty line, and `EOFError` for Ctrl-D."""
        accepted = bool(self.queued)
        if accepted:
            default = self.queued.pop(0)
        else:
            default, self.typed_ahead = self.typed_ahead, ""
        return await self._session.prompt_async(
            default=default, accept_default=accepted, bottom_toolbar=status, handle_sigint=False
        )

    def take_back_queued(self) -> None:
        """They go to the next prompt to be edited, since what they follow on from did not happen."""
        self.typed_ahead, self.queued = "\n".join(filter(None, [*self.queued, self.typed_ahead])), []

    async def ask(self, question: str) -> str:
        """What was typed before the question was shown is not its answer."""
        keys = KeyBindings()
        keys.add("escape", eager=True)(lambda event: event.app.exit(exception=Dismissed))
        session: PromptSession[str] = PromptSession(
            [("class:ask", question)], key_bindings=keys, style=_STYLE, input=self._input, interrupt_exception=Dismissed
        )
        session.app.ttimeoutlen = _ESCAPE_SECONDS
        self._keep(self._input.read_keys(), lambda: None)
        try:
            return (await session.prompt_async(handle_sigint=False)).strip()
        except EOFError:
            raise Dismissed from None

    @contextmanager
    def watching(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Esc and Ctrl-C interrupt, Enter queues a message, and other typing is kept for the next prompt."""
        loop, watched = asyncio.get_running_loop(), True

        def flush() -> None:
            if watched:  # an Esc that came as the work ended must not stop the next
                self._keep(self._input.flush_keys(), interrupt)

        def read() -> None:
            self._keep(self._input.read_keys(), interrupt)
            loop.call_later(_ESCAPE_SECONDS, flush)
            if self._input.closed:
                interrupt()

        self._keep(get_typeahead(self._input), interrupt)
        try:
            with self._input.raw_mode(), self._input.attach(read):
                yield
        finally:
            watched = False
            self._keep(self._input.flush_keys(), lambda: None)

    def _keep(self, presses: list[KeyPress], interrupt: Callable[[], None]) -> None:
        for earlier, press, later in zip([None, *presses], presses, [*presses[1:], None], strict=False):
            typed = self.typed_ahead
            if press.key == Keys.ControlC or (press.key == Keys.Escape and not (later and later.key == Keys.Enter)):
                interrupt()
            elif press.key == Keys.Backspace:
                self.typed_ahead = typed[:-1]
            elif press.key == Keys.ControlJ or (press.key == Keys.Enter and earlier and earlier.key == Keys.Escape):
                self.typed_ahead += "\n"
            elif press.key == Keys.Enter and typed.endswith("\\"):
                self.typed_ahead = typed[:-1] + "\n"
            elif press.key == Keys.Enter and typed.strip():
                self.queued, self.typed_ahead = [*self.queued, typed], ""
            elif press.key == Keys.BracketedPaste or not isinstance(press.key, Keys):
                self.typed_ahead += press.data.replace("\r", "\n")


def _editing_keys(next_mode: Callable[[], None]) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        chosen = buffer.complete_state and buffer.complete_state.current_completion
        if chosen and not buffer.text.startswith("/"):
            buffer.complete_state = None
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    @keys.add("c-j")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("tab")
    def complete(event: KeyPressEvent) -> None:
        """Complete at once if there is one choice. The default binding loses a Tab that comes while the menu is
        built.
        """
        buffer = event.current_buffer
        choices = list(buffer.completer.get_completions(buffer.document, CompleteEvent(completion_requested=True)))
        if buffer.complete_state and len(buffer.complete_state.completions) > 1:
            buffer.complete_next()
        elif len(choices) == 1:
            buffer.apply_completion(choices[0])
        else:
            buffer.start_completion(insert_common_part=True)

    @keys.add("c-c")
    def drop(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(exception=Dismissed)

    keys.add("s-tab", filter=~has_completions)(lambda event: next_mode())
    return keys
