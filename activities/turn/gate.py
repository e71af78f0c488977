"""What the gate learns of a call, and the activities by which it asks hooks and people, and calls out under a lease."""

import json
from asyncio import to_thread

from argus.activities.runtime import Runtime, implements
from argus.activities.runtime.running import activity_key
from argus.activities.turn.hooks import Hooks
from argus.activities.turn.tools import Refusal, Tool, Use, parse, plugins
from argus.activities.turn.tools.files import FileChangeTool
from argus.activities.workspace import FileProblem
from argus.core import activities
from argus.core.authority.effects import EffectResult
from argus.core.authority.permissions import Access
from argus.core.mission.spec import ContextPolicy
from argus.core.session.conversation import ToolCall
from argus.core.session.gated_call import GatedCall
from argus.core.session.hooks import HookResult, matches
from argus.core.session.proposals import Closing, Install
from argus.core.session.state import Response
from argus.core.session.transcript import Opening, Transcript
from argus.core.text import clip, headline, printable, sendable


def as_call(call: ToolCall, opening: Opening, *, show: bool) -> GatedCall:
    """`show` says that somebody may be asked about it."""
    plugins()
    try:
        parsed = parse(call, opening)
    except Refusal:
        return GatedCall(id=call.id, summary=f"{headline(call.name, 40)} (not valid)")
    names = (call.name, *(parsed.known_as if isinstance(parsed, Tool) else ()))
    guards = [hook for hook in opening.extensions.hooks if hook.event == "PreToolUse" and matches(hook.matcher, names)]
    guarded = bool(guards) and not isinstance(parsed, Closing)
    shown = f"{call.name} {json.dumps(call.arguments, indent=2, ensure_ascii=False)}" if show or guarded else ""
    if not isinstance(parsed, Tool):
        access: Access = "command" if isinstance(parsed, Install) else "read"  # it runs the packages' own scripts
        return GatedCall(id=call.id, summary=call.name, access=access, proposal=parsed, guarded=guarded, shown=shown)
    access = parsed.access_in(opening)
    return GatedCall(
        id=call.id,
        summary=f"{call.name} {headline(parsed.subject, 100)}".strip(),
        access=access,
        # escapes are spelt out, since dropping one would hide text
        shown=(parsed.in_full or shown).replace("\x1b", "\\x1b") if shown else "",
        parts=(parsed.parts if access == parsed.access else ()) if shown else (),
        guarded=guarded,
        proposal=parsed.request(opening),
    )


async def _transcript(runtime: Runtime, turn_context: activities.TurnContext) -> Transcript:
    return (await to_thread(runtime.transcripts.load, turn_context.thread.head)).saying(turn_context.thread.pending)


@implements(activities.RUN_HOOKS)
async def run_hooks(runtime: Runtime, request: activities.RunHooks) -> HookResult:
    hooks = Hooks(runtime, request.turn_context, await _transcript(runtime, request.turn_context))
    return await hooks.on(request.event, request.turn_context.key, request.details)


@implements(activities.SCREEN_CALL)
async def screen_call(runtime: Runtime, request: activities.ScreenCall) -> activities.ScreenedCall:
    transcript = await _transcript(runtime, request.turn_context)
    call = transcript.last_calls[request.call]
    hook_result = await Hooks(runtime, request.turn_context, transcript).before(request.turn_context.key, call)
    if hook_result.updated_input is not None:
        call = call.but(arguments=hook_result.updated_input)
    return activities.ScreenedCall(hook_result=hook_result, call=as_call(call, transcript.opening, show=True))


@implements(activities.CALL_MCP_TOOL)
async def call_mcp_tool(runtime: Runtime, request: activities.CallMcpTool) -> EffectResult:
    _, tool, arguments = request.action.argv
    result = await runtime.servers.call(request.run, request.location, request.server, tool, json.loads(arguments))
    whole = await to_thread(runtime.store.put, result.detail.encode())
    return result.but(detail=clip(printable(result.detail), ContextPolicy().output_chars), output=whole)


@implements(activities.ASK_USER)
async def ask_user(runtime: Runtime, request: activities.AskUser) -> Response:
    """An edit is shown as its diff. One that could not be made is refused, and the user is not asked."""
    turn_context, transcript = request.turn_context, await _transcript(runtime, request.turn_context)
    call = transcript.last_calls[request.call.id]
    use = Use(f"preview-{activity_key()}", runtime, turn_context, transcript, runtime.attach(turn_context.location))
    try:
        tool = parse(call.but(arguments=turn_context.updated.get(call.id, call.arguments)), transcript.opening)
        edits = await tool.edits(use) if isinstance(tool, FileChangeTool) else ()
    except (Refusal, FileProblem) as problem:
        runtime.observer.call_ends(request.call, str(problem), failed=True)
        return Response(granted=False, text=sendable(str(problem)))
    response = await runtime.observer.permit(request.call, edits, request.rules)
    return response.but(
        text=runtime.redactor(turn_context.location.sandbox_spec, turn_context.location.tree)(response.text)
    )
