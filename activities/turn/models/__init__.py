"""Calling a model: a prompt goes in, and a whole, validated turn or a typed fault comes out.

    transcript   checks and cleans the prompt, the same way for every provider
    schemas      brings tool schemas into the form that providers take
    adapter      what a provider's file supplies: `anthropic_messages`, `openai_responses`, `openai_chat`
    transport    sends one request through the provider's SDK, and yields its events
    access       the secrets of a call; `network` and `clouds` turn them into a proxy, certificates and a login
    reply        what the events add up to, and whether that is a turn
    text_calls   the protocol for a model with no tool calls of its own, written in `fences`
    faults       what a server's error means
    programs     an agent program in the place of an API
    completion   joins these, under deadlines

Nothing here retries or waits. That is the caller's work, since only the caller can do it durably.
"""

from argus.activities.turn.models.access import Access
from argus.activities.turn.models.completion import complete
from argus.activities.turn.models.reply import Completion
from argus.activities.turn.models.tokens import estimate_input_tokens
from argus.activities.turn.models.transport import warm_up

__all__ = ["Access", "Completion", "complete", "estimate_input_tokens", "warm_up"]
