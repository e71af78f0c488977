"""What a session does about a model's fault: change the request, back off, fall back, or ask the operator."""

from typing import Literal, NamedTuple

from argus.core.models import ModelFault
from argus.core.session.context import ContextLimits
from argus.core.session.state import MOST_OVERFLOWS, Session

_SHRINK_TO = 0.7
_TRIES_WITH_ADVICE = 2
"""How often a reply that is cut at the highest limit is retried, before the model is given up."""


class Recovery(NamedTuple):
    step: Literal["retry", "advise", "fall back", "sleep", "ask"]
    session: Session
    delay_seconds: float = 0


def recover(session: Session, fault: ModelFault, estimated_tokens: int, now: float) -> Recovery:
    """`now` is a timestamp."""
    return _with_the_same_model(session, fault, estimated_tokens) or _with_another_model(session, fault, now)


def _with_the_same_model(session: Session, fault: ModelFault, estimated_tokens: int) -> Recovery | None:
    advised = Recovery("advise", session.but(failures=0, missteps=session.missteps + 1))
    match fault.kind:
        case "malformed":
            return advised
        case "truncated":
            if _reply_limit(raised := session.but(truncations=session.truncations + 1)) > _reply_limit(session):
                return Recovery("retry", raised)
            # At a model's own limit each try is costly. Under one that the user set low, a new attempt is cheap.
            gives_up = session.has_fallback or session.model.max_output_tokens is None
            return None if gives_up and session.missteps >= _TRIES_WITH_ADVICE else advised
        case "refused":
            return None if session.has_fallback or session.refused else Recovery("advise", session.but(refused=True))
        case "transient":
            retry_settings = session.policy.retry_settings
            if retry_settings.is_too_long(fault.retry_after_seconds):
                return None
            if delay := retry_settings.delay_seconds(session.failures + 1, fault.retry_after_seconds):
                return Recovery("retry", session.but(failures=session.failures + 1), delay)
    if (fault.kind != "overflow" and not fault.may_be_overflow) or session.overflows >= MOST_OVERFLOWS:
        return None
    if fault.window_tokens and fault.window_tokens < session.model.window_tokens:
        return Recovery("retry", session.but(overflows=session.overflows + 1, window_tokens=fault.window_tokens))
    cap = int(min(estimated_tokens, session.window_cap or estimated_tokens) * _SHRINK_TO)
    return Recovery("retry", session.but(overflows=session.overflows + 1, window_cap=cap))


def _with_another_model(session: Session, fault: ModelFault, now: float) -> Recovery:
    retry_settings, index = session.policy.retry_settings, session.model_index
    if fault.kind == "transient" and retry_settings.is_too_long(fault.retry_after_seconds):
        back_at = now + (fault.retry_after_seconds or 0)
        session = session.but(rate_limited={**session.rate_limited, index: back_at})
    if fault.kind != "quota" and session.has_fallback:
        return Recovery("fall back", session.using(index + 1))
    if session.rate_limited and retry_settings.wait_for_reset and session.returns < retry_settings.retries:
        # No fallback works, and a model that was only rate-limited needs nobody's help.
        index, back_at = min(session.rate_limited.items(), key=lambda item: item[1])
        returning = session.using(index).but(rate_limited={}, returns=session.returns + 1)
        return Recovery("sleep", returning, back_at - now) if back_at > now else Recovery("retry", returning)
    return Recovery("ask", session.using(index).but(rate_limited={}, returns=0))


def _reply_limit(session: Session) -> int:
    return ContextLimits.of(session.model, session.policy.context, session.window_cap, session.truncations).reply
