import pytest

from argus.core.extensions import Hook
from argus.core.session.hooks import read_hook_result


@pytest.mark.parametrize(
    ("exit_code", "stdout", "ruling"),
    [
        (0, "", None),
        (0, '{"decision": "approve"}', "allow"),
        (0, '{"decision": "block", "hookSpecificOutput": {"permissionDecision": "allow"}}', "deny"),
        (0, '{"hookSpecificOutput": {"permissionDecision": "ask"}}', "ask"),
        *((0, nonsense, "deny") for nonsense in ('{"decision": ', "sure", "[]", '{"decision": "maybe"}')),
        (0, '{"hookSpecificOutput": {"permissionDecision": "yes"}}', "deny"),
        *((code, "", "deny") for code in (1, 2, 127, 137, None)),
    ],
)
def test_a_guard_fails_closed(exit_code, stdout, ruling):
    assert read_hook_result(Hook(event="PreToolUse", command="guard"), exit_code, stdout, "").ruling == ruling
