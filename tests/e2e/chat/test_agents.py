import json

import pytest

from support.provider_wire import Turn
from support.repo import FIXED

PATCH = """*** Begin Patch
*** Update File: stats.py
*** Move to: maths/stats.py
@@ def mean(xs):
-    return total(xs) / (len(xs) + 1)
+    return total(xs) / len(xs)
*** Add File: NOTES
+Moved.
*** Delete File: .gitignore
*** End Patch"""
AGENTS = {
    "claude": ("anthropic", [("write_file", {"path": "maths/stats.py", "content": FIXED})]),
    "codex": (
        "openai",
        [
            ("update_plan", {"plan": [{"step": "Move it", "status": "in_progress"}]}),
            ("apply_patch", {"input": PATCH}),
            ("shell", {"command": ["bash", "-lc", "cat NOTES; test ! -e stats.py -a ! -e .gitignore"]}),
        ],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("agent", AGENTS)
def test_each_agent_speaks_its_own_api_with_its_own_tools(argus, repo, serve, agent):
    provider, calls = AGENTS[agent]
    server = serve(provider)
    server.script = [
        Turn(
            thought="Hm.",
            calls=tuple((f"call_{at}", name, json.dumps(given)) for at, (name, given) in enumerate(calls)),
        )
    ]
    env = {f"{agent.upper()}_BASE_URL": server.model.base_url, "API_KEY": "sk-the-missions-own-key"}
    done = argus.cli("-p", "Move it.", "--agent", agent, "--permission-mode", "yolo", cwd=repo.path, env=env)
    assert (done.code, done.stdout) == (0, "Done.\n")
    assert (repo.path / "maths/stats.py").read_text() == FIXED
    assert ("Moved.\\n[exit 0]" in json.dumps(server.body)) == (agent == "codex")
    assert argus.cli("-p", "Thanks.", "--continue", cwd=repo.path, env=env).stdout == "Done.\n"
    assert len(server.seen) == 3
