import pytest

from argus import InputError
from argus.activities.turn.gate import as_call
from argus.activities.turn.mcp import Catalogue
from argus.chat.setup import ChatOptions, ChatSetup
from argus.config.agents import Choice
from argus.core.session.conversation import ToolCall
from argus.system.home import Home


def test_editing_the_script_of_a_hook_or_a_server_counts_as_a_command(repo, tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    home.create()
    home.hooks.write_text("""hooks: {Stop: {hooks: 'sh "$CLAUDE_PROJECT_DIR/check.sh" stats.py'}}""")
    home.config.write_text("mcp: {servers: {own: {command: python3, args: [server.py]}}}")
    repo.commit({"check.sh": "true", "server.py": "pass"})
    monkeypatch.chdir(repo.path / "tests")
    opening = ChatSetup(home, ChatOptions(choice=Choice("ollama:any"))).opening(Catalogue())
    for name, access in {"check.sh": "command", "server.py": "command", "stats.py": "edit"}.items():
        call = ToolCall(id="1", name="write_file", arguments={"path": f"../{name}", "content": ""})
        assert as_call(call, opening, show=True).access == access


def test_a_deleted_working_folder_is_named_as_the_cause(tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    with pytest.raises(InputError, match="working folder has been deleted"):
        ChatSetup(Home(tmp_path / "home"), ChatOptions())
