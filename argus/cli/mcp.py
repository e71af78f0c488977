"""MCP in both directions: serving missions, and signing in to a remote server."""

from typing import Annotated

import typer

from argus.cli.options import Json, Repo
from argus.cli.output import answer, say

mcp = typer.Typer(name="mcp")
Server = Annotated[str, typer.Argument(metavar="SERVER", help="Its name in the configuration or in `.mcp.json`.")]


@mcp.callback(invoke_without_command=True)
def serve(context: typer.Context) -> None:
    """Serve missions to an editor or a chat agent, over standard input and output. Nothing can be approved there."""
    if not context.invoked_subcommand:
        from argus.mcp_server import server

        server().run()


@mcp.command()
def skill() -> None:
    """Print a SKILL.md that tells an agent how to hand work to Argus."""
    from importlib.resources import files

    print(files("argus").joinpath("mcp_server/SKILL.md").read_text("utf-8"), end="")


@mcp.command()
def login(server: Server, repo: Repo = ".", json: Json = False) -> None:
    """Sign in to a remote MCP server, in your browser. Missions and chats then use that login."""
    from argus.client.mcp_logins import sign_in

    tools = sign_in(server, repo, say)
    answer({"server": server, "tools": tools}, json, f"{server} can be used. Its tools: {', '.join(tools) or 'none'}.")


@mcp.command()
def logout(server: Server, repo: Repo = ".", json: Json = False) -> None:
    """Forget the login to a remote MCP server."""
    from argus.client.mcp_logins import sign_out

    sign_out(server, repo, say)
    answer({"server": server}, json, f"Signed out of {server}.")
