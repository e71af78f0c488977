"""An agent program, such as Claude Code, as a model.

The program runs outside the sandbox under its own login, with its own tools off and the prompt's tools in their place.
When it calls one, the call is parked and returned as the model's reply. The next prompt holds the result, which
answers the parked call. So the program waits while the workflow gates and runs each call, as it does for any model.

    pool          the live conversations, and when each ends
    conversation  one process, and how much of the transcript it has seen
    telling       the transcript as text, for a process that has not seen it
    program       what a program's file supplies: `claude_code`, `codex`, `acp`, `opencode`
    process       starts it, talks to it in lines of JSON, and sees that it never outlives the worker
    tool_server   the prompt's tools, over MCP; `tool_socket` carries that for an ACP agent

A process is only a cache. The transcript is the record, and a new process can always carry on from it.
"""

from argus.activities.turn.models.programs.pool import complete, end_sessions

__all__ = ["complete", "end_sessions"]
