import pytest

from argus.core.extensions import McpLaunch
from argus.system.mcp_launch import written_secret


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ({"headers": {"Authorization": "Bearer ${TOKEN}", "X-Team": "platform"}}, None),
        ({"command": "npx -y docs --api-key ${KEY} --no-auth --max-tokens 10", "env": {"KEY_FILE": "/k"}}, None),
        ({"url": "https://me:${PASSWORD}@example.com/mcp?api_key=${KEY}&team=a"}, None),
        ({"headers": {"Authorization": "Bearer hunter2"}}, "Authorization"),
        ({"env": {"SHOP_TOKEN": "${SHOP:-hunter2}"}}, "SHOP_TOKEN"),
        ({"env": {"GH": "ghp_" + "aB3dE6gH9" * 4}}, "GH"),
        ({"command": "server", "args": ["--api-key", "hunter2"]}, "--api-key"),
        ({"command": "server --token=hunter2"}, "--token"),
        ({"command": "remote", "args": ["--header", "Authorization: Bearer hunter2"]}, "Authorization"),
        ({"url": "https://example.com/mcp?api_key=hunter2"}, "api_key"),
        ({"command": "db", "args": ["postgres://me:hunter2@db/shop"]}, "the password in its address"),
    ],
)
def test_a_secret_that_is_written_out_is_found_and_a_variable_is_none(written, place):
    assert written_secret(McpLaunch(**written)) == place
