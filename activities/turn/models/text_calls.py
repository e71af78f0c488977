"""The text protocol, for a model with no tool calls of its own: it reasons, and then writes fenced blocks.

The transcript keeps ordinary calls and results, so such a model can stand in a route with any other.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise, takewhile, zip_longest
from typing import TypeAlias

from argus.activities.turn.models import fences, quoted_edits
from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.fences import BLANK, Arguments, Block, Unreadable
from argus.activities.turn.models.reply import RawCall, StreamedReply
from argus.activities.turn.models.sanitize import joined
from argus.core.session.conversation import AssistantMessage, Message, Prompt, ToolMessage, ToolSpec, UserMessage
from argus.core.session.proposals import JOBS, tool_name

Call: TypeAlias = tuple[str, Arguments]

_CLOSING = {tool_name(proposal) for _, proposal in JOBS.values()}
_ONLY_WORDS = ("propose_contract", "propose_plan")
"""These claim nothing and judge nothing, so plain prose will do for them."""
_WRITING = frozenset({"write_file", "edit_file"})
_RULES = (
    "To use a tool, give your reasoning in a sentence or two, and then a fenced block in the tool's form, with your "
    f"own text in place of each {BLANK} Then stop: the result will come back to you."
)
_BRIEFLY = {
    "bash": "Run a shell command.",
    "read_file": "Read a file.",
    "read_output": "Read a result that was cut short.",
    "write_file": "Write the whole of a file. The path goes after the tool's name.",
    "edit_file": "Replace some lines of a long file.",
    **dict.fromkeys((*_ONLY_WORDS, "decide", "submit", "give_verdict", "reply"), "Finish."),
}
"""Tools whose form says all that there is to say. Any other is given with its description and schema."""
_JSON_CALL = re.compile(r'\{\s*"name":\s*"(?P<name>[\w-]+)",\s*"(?:arguments|parameters)":\s*(?=\{)')
_OPENING_MARKS = re.compile(r"(?:```\w{0,20}|<\w{1,20}>|\[)\Z")
_MOST_JSON_CALLS = 20
_LINE_OF_CODE = re.compile(r"^ *`([^`\n]+)`\.? *$", re.MULTILINE)
_CAPTION = re.compile(r"\A\s*(#|//) *(before|after|original|corrected)( line| code)?:? *\n", re.IGNORECASE)
_BARE_FORM = re.compile(r"\s*summary:", re.IGNORECASE)


def as_text(prompt: Prompt) -> Prompt:
    """The same prompt with no tools in it, and with none of the tags that a small model would copy out."""
    tail = re.sub(r"(?ms)^<(\w+)>\n(.*?)\n</\1>$", r"Your \1 so far:\n\2", prompt.tail)
    manual = [_RULES, *map(_entry, prompt.tools)] if prompt.tools else []
    return prompt.but(
        system="\n\n".join(filter(None, [prompt.system, *manual])),
        messages=tuple(map(_plain, prompt.messages)),
        tools=(),
        tail="\n\n".join(filter(None, [tail, _reminder(prompt)])),
    )


def with_reminder(prompt: Prompt) -> Prompt:
    """After its first reply a small model tends to repeat it, or only to say that it will finish. A form stops that."""
    has_replied = any(isinstance(each, AssistantMessage) for each in prompt.messages)
    return prompt.but(tail="\n\n".join(filter(None, [prompt.tail, _reminder(prompt)]))) if has_replied else prompt


def add_forgotten_calls(reply: StreamedReply, prompt: Prompt) -> bool:
    """A small model that has native calls often writes one, or a corrected file, as text. True if any was added."""
    made = len(reply.calls)
    if not _closing(prompt):  # outside a mission, text is an answer
        return False
    if not made:
        find_calls(reply, prompt)
    elif _WRITING.isdisjoint(call.name for call in reply.calls):
        reply.calls[:0] = map(_raw, _CallParser(joined(reply.text), prompt, cut=False).rewrite())
    return len(reply.calls) > made


def find_calls(reply: StreamedReply, prompt: Prompt) -> None:
    """Move the calls from the reply's text to its `calls`. Text after the first one is dropped: it is often made up."""
    text = re.sub(r"(?s)^\s*<think>.*?(</think>|$)", "", joined(reply.text))
    if not prompt.tools or reply.ending not in ("finished", "output_limit"):
        return
    parser = _CallParser(text, prompt, cut=reply.ending == "output_limit")
    try:
        calls = parser.calls()
    except Unreadable as problem:
        raise fault("malformed", f"{problem} Nothing in that reply was run.") from None
    reply.text = [parser.reasoning if calls else text]
    if calls:
        reply.calls = list(map(_raw, calls))
        reply.ending = "finished"


def _raw(call: Call) -> RawCall:
    return RawCall(name=call[0], arguments=[json.dumps(call[1])])


class _CallParser:
    def __init__(self, text: str, prompt: Prompt, *, cut: bool) -> None:
        self._text, self._prompt, self._cut = text, prompt, cut
        self._tools = {tool.name: tool for tool in prompt.tools}
        self._shown = quoted_edits.shown_in(prompt) if "write_file" in self._tools else []
        self._files = {each.path: each.text for each in self._shown if each.is_whole}
        self._blocks = list(fences.blocks(text))
        if cut and self._blocks and not self._blocks[-1].whole:
            self._blocks.pop()
        self._unnamed = [each.body for each in self._blocks if each.whole and not fences.tool_of(each, self._tools)]
        self.reasoning = self._blocks[0].before if self._blocks else ""

    def calls(self) -> list[Call]:
        calls = _filled_in(self._named())
        # Outside a mission a reply may well be an answer, and what stands in it only an example.
        if not (closing := _closing(self._prompt)):
            return calls
        calls = calls or _filled_in(self._in_json()) or _filled_in(self._tagged())
        if "write_file" not in self._tools:
            return calls or _filled_in(self._unfenced(closing))[:1]
        if any(name in _WRITING for name, _ in calls):
            return [(name, self._placed(given) if name == "edit_file" else given) for name, given in calls]
        if not (calls or self._blocks) and _has_acted(self._prompt) and _BARE_FORM.match(self._text):
            return _filled_in(self._unfenced(closing))
        calls = self.rewrite() + calls
        if not calls and (unchanged := next(self._rewrites(), None)):
            raise Unreadable(f"That is {unchanged[0]} as it was. Find the line that is wrong, and change it.")
        return calls

    def rewrite(self) -> list[Call]:
        """The last changed version of a file in the brief, or else the first change to some of the brief's lines."""
        changes = [(path, text) for path, text in self._rewrites() if _code(text) != _code(self._files[path])]
        if changes or "edit_file" not in self._tools:
            return [("write_file", {"path": path, "content": text}) for path, text in changes[-1:]]
        return [("edit_file", each) for each in islice(self._edits(), 1)]

    def _named(self) -> Iterator[Call]:
        for block, following in zip_longest(self._blocks, self._blocks[1:]):
            if not (tool := fences.tool_of(block, self._tools)):
                continue
            # A bare fence in a file's text ends the block early, and the real end then opens a nameless one.
            broken_up = tool.name == "write_file" and following and not following.label and following.before
            # The reply has ended by itself, so an open closing block lacks only its fence.
            if broken_up or not (block.whole or tool.name in _CLOSING):
                raise Unreadable(f"Your {tool.name} block has no clear end. If it holds ```, fence it with ````.")
            yield tool.name, fences.arguments_of(block, tool)

    # What weak models write in place of a named block

    def _in_json(self) -> Iterator[Call]:
        """Native calls, without the tags by which the server would have known them."""
        end = 0
        for found in islice(_JSON_CALL.finditer(self._text), _MOST_JSON_CALLS):
            if found.start() < end or found["name"] not in self._tools:
                continue
            if not end:
                self.reasoning = _OPENING_MARKS.sub("", self._text[: found.start()].rstrip()).strip()
            try:
                arguments, end = json.JSONDecoder().raw_decode(self._text, found.end())
            except (ValueError, RecursionError):
                raise Unreadable(f"The arguments of your {found['name']} call are not one whole JSON object.") from None
            yield found["name"], arguments

    def _tagged(self) -> Iterator[Call]:
        for name, tool in self._tools.items():
            body, closed, _ = self._text.partition(f"<{name}>")[2].partition(f"</{name}>")
            if closed and name in _CLOSING:
                yield name, fences.arguments_of(Block(body), tool)

    def _unfenced(self, closing: ToolSpec) -> Iterator[Call]:
        first = fences.required(closing)[0]
        for text in () if self._cut else (*(block.body for block in self._blocks), self._text):
            if re.search(rf"(?im)^[-* ]*{first}\**:", text):
                yield closing.name, fences.arguments_of(Block(text), closing)
        words = self.reasoning if self._blocks else self._text.strip()
        if closing.name in _ONLY_WORDS and words:
            yield closing.name, fences.arguments_of(Block(words), closing)

    def _rewrites(self) -> Iterator[tuple[str, str]]:
        return ((path, text) for text in self._unnamed if (path := _rewritten(text, self._files)))

    def _edits(self) -> Iterator[Arguments]:
        """The arguments of edit_file with no name, or else some of the brief's lines and then new ones."""
        for found in filter(None, map(fences.json_object, self._unnamed)):
            if {"path", "old", "new"} <= found.keys():
                yield self._placed(found)
        quotes = [_CAPTION.sub("", each) for each in self._unnamed] or _LINE_OF_CODE.findall(self._text)
        for old, new in pairwise(quotes):
            if not quoted_edits.is_quote(new, self._shown) and (edit := quoted_edits.edit(old, new, self._shown)):
                yield edit

    def _placed(self, arguments: Arguments) -> Arguments:
        """With the path and the indentation that the lines have in the brief, if they cannot match as they are."""
        match arguments:
            case {"path": str(path), "old": str(old), "new": str(new)}:
                meant = [each for each in self._shown if each.path.endswith(path)]
                if not any(each.path == path and old in each.text for each in meant):
                    return quoted_edits.edit(old, new, meant) or arguments
        return arguments


def _filled_in(calls: Iterable[Call]) -> list[Call]:
    """Without the forms that were only copied, and without a call that repeats the one before it."""
    kept: list[Call] = []
    for name, arguments in calls:
        blank = any(isinstance(value, str) and value.strip() == BLANK for value in arguments.values())
        if not blank and (name, arguments) not in kept[-1:]:
            kept.append((name, arguments))
    return kept


def _rewritten(text: str, shown: Mapping[str, str]) -> str | None:
    """The shown file of which the text is a whole new version: it keeps every top-level line's first two words."""
    outline = _outline(text)
    paths = [path for path, old in shown.items() if _outline(old) and _outline(old) <= outline]
    return paths[0] if len(paths) == 1 else None


def _code(text: str) -> list[str]:
    """Blank lines and trailing space are no change, but indentation is."""
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _outline(text: str) -> set[str]:
    return set(re.findall(r"(?m)^\w+ \w+", text))


def _closing(prompt: Prompt) -> ToolSpec | None:
    return next((tool for tool in prompt.tools if tool.name in _CLOSING), None)


def _entry(tool: ToolSpec) -> str:
    if tool.name in _BRIEFLY:
        return f"{_BRIEFLY[tool.name]}\n{fences.form(tool)}"
    schema = json.dumps(tool.parameters.get("properties", {}), ensure_ascii=False)
    return f"{tool.description} A value that is not plain text is JSON. Arguments: {schema}\n{fences.form(tool)}"


def _reminder(prompt: Prompt) -> str:
    """A small model follows what it read last."""
    if not (closing := _closing(prompt)) or closing.name in _ONLY_WORDS:
        return ""
    if closing.name == "submit" and not _has_acted(prompt):
        return _how_to_edit(prompt) if prompt.messages[1:] else ""
    lead = "If the task is done, answer" if closing.name == "submit" else "Answer"
    return f"{lead} in this form, with your own words after each colon:\n\n{fences.form(closing)}"


def _how_to_edit(prompt: Prompt) -> str:
    if all(each.is_whole for each in quoted_edits.shown_in(prompt)):
        return "To change a file, write the whole of it in a fenced block."
    return "To change the code, write the line that is wrong in one fenced block, and the corrected line in another."


def _has_acted(prompt: Prompt) -> bool:
    """With success, since it was last briefed. Shown the way to finish any sooner, a weak model takes it."""
    since = takewhile(lambda each: not (isinstance(each, UserMessage) and each.pinned), reversed(prompt.messages))
    return any(not result.failed for each in since if isinstance(each, ToolMessage) for result in each.results)


def _plain(message: Message) -> Message:
    if isinstance(message, ToolMessage):
        return UserMessage(text="\n".join(f"Result: {result.text}" for result in message.results))
    if isinstance(message, AssistantMessage):
        written = (fences.written(call.name, call.arguments) for call in message.calls)
        return AssistantMessage(text="\n".join(filter(None, [message.text, *written])))
    return message
