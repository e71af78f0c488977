"""What the gate learns of a call, and the steps by which it asks hooks and people, and calls out under a lease."""

import json
from asyncio import to_thread

from argus.activities.flights import step_id
from argus.activities.hooks import Hooks
from argus.activities.runtime import Runtime, implements
from argus.activities.tools import Refusal, Tool, Use, parse, plugins
from argus.activities.tools.files import Change
from argus.activities.workspace import FileProblem
from argus.core import steps
from argus.core.calls import Call
from argus.core.charter import ContextPolicy
from argus.core.conversation import ToolCall
from argus.core.effects import EffectResult
from argus.core.hooks import Heard, matches
from argus.core.permissions import Access
from argus.core.proposals import Closing, Install
from argus.core.session import Response
from argus.core.text import clip, headline, printable, sendable
from argus.core.transcript import Opening, Transcript


def as_call(call: ToolCall, opening: Opening, *, show: bool) -> Call:
    """`show` says that somebody may be asked about it."""
    plugins()
    try:
        parsed = parse(call, opening)
    except Refusal:
        return Call(id=call.id, summary=f"{headline(call.name, 40)} (not valid)")
    names = (call.name, *(parsed.known_as if isinstance(parsed, Tool) else ()))
    guards = [hook for hook in opening.kit.hooks if hook.event == "PreToolUse" and matches(hook.matcher, names)]
    guarded = bool(guards) and not isinstance(parsed, Closing)
    shown = f"{call.name} {json.dumps(call.arguments, indent=2, ensure_ascii=False)}" if show or guarded else ""
    if not isinstance(parsed, Tool):
        access: Access = "command" if isinstance(parsed, Install) else "read"  # it runs the packages' own scripts
        return Call(id=call.id, summary=call.name, access=access, proposal=parsed, guarded=guarded, shown=shown)
    access = parsed.access_in(opening)
    return Call(
        id=call.id,
        summary=f"{call.name} {headline(parsed.subject, 100)}".strip(),
        access=access,
        shown=(parsed.in_full or shown).replace("\x1b", "\\x1b") if shown else "",  # dropped, a code would hide text
        parts=(parsed.parts if access == parsed.access else ()) if shown else (),
        guarded=guarded,
        proposal=parsed.request(opening),
    )


async def _transcript(runtime: Runtime, scene: steps.Scene) -> Transcript:
    return (await to_thread(runtime.transcripts.load, scene.thread.head)).saying(scene.thread.pending)


@implements(steps.HOOK)
async def hook(runtime: Runtime, request: steps.Occasion) -> Heard:
    hooks = Hooks(runtime, request.scene, await _transcript(runtime, request.scene))
    return await hooks.on(request.event, request.scene.key, request.details)


@implements(steps.SCREEN)
async def screen(runtime: Runtime, request: steps.Screen) -> steps.Screened:
    transcript = await _transcript(runtime, request.scene)
    call = transcript.last_calls[request.call]
    heard = await Hooks(runtime, request.scene, transcript).before(request.scene.key, call)
    if heard.updated_input is not None:
        call = call.but(arguments=heard.updated_input)
    return steps.Screened(heard=heard, call=as_call(call, transcript.opening, show=True))


@implements(steps.CALL_OUT)
async def call_out(runtime: Runtime, request: steps.CallOut) -> EffectResult:
    _, tool, arguments = request.action.argv
    result = await runtime.servers.call(request.run, request.place, request.server, tool, json.loads(arguments))
    whole = await to_thread(runtime.store.put, result.detail.encode())
    return result.but(detail=clip(printable(result.detail), ContextPolicy().output_chars), output=whole)


@implements(steps.CONSULT)
async def consult(runtime: Runtime, request: steps.Consult) -> Response:
    """An edit is shown as its diff. One that could not be made is refused, and nobody is troubled with it."""
    scene, transcript = request.scene, await _transcript(runtime, request.scene)
    call = transcript.last_calls[request.call.id]
    use = Use(f"preview-{step_id()}", runtime, scene, transcript, runtime.attach(scene.place))
    try:
        tool = parse(call.but(arguments=scene.updated.get(call.id, call.arguments)), transcript.opening)
        edits = await tool.edits(use) if isinstance(tool, Change) else ()
    except (Refusal, FileProblem) as problem:
        runtime.audience.call_ends(request.call, str(problem), failed=True)
        return Response(granted=False, text=sendable(str(problem)))
    response = await runtime.audience.permit(request.call, edits, request.rules)
    return response.but(text=runtime.redactor(scene.place.site, scene.place.tree)(response.text))
