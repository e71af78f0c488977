"""Answering and steering missions that are under way."""

from typing import Annotated

import typer

from argus.cli.clients import client
from argus.cli.options import BaseUrl, Expires, Json, MaxCost, MaxTime, MaxTokens, MissionId, Model, Uses, WaitId
from argus.cli.output import answer
from argus.cli.text import missions as mission_text
from argus.core.errors import InputError

commands = typer.Typer()
leases = typer.Typer(name="leases", help="List, grant and revoke approvals of effects.", no_args_is_help=True)


@commands.command()
def pause(mission: MissionId, json: Json = False) -> None:
    """Hold a mission after the call that is under way."""
    view = client().pause(mission)
    standing = "paused, and still waits for you" if view.status == "waiting" else view.status
    answer(view, json, f"Mission {view.id} is {standing}. `argus resume {view.id}` lifts the pause.")


@commands.command()
def resume(
    mission: MissionId,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_time: MaxTime = None,
    model: Model = None,
    base_url: BaseUrl = None,
    json: Json = False,
) -> None:
    """Let a paused or waiting mission go on. It can take a larger budget, and a new key or model."""
    view = client().resume(
        mission, max_tokens=max_tokens, max_cost=max_cost, max_time=max_time, model=model, base_url=base_url
    )
    answer(view, json, mission_text.outcome)


@commands.command()
def steer(mission: MissionId, text: Annotated[str, typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Give a mission guidance. Every role hears it from its next turn on."""
    view = client().steer(mission, text)
    answer(
        view,
        json,
        f"Mission {view.id} ended first: {view.status}." if view.ended_at else f"Mission {view.id} has your guidance.",
    )


@commands.command()
def cancel(mission: MissionId, json: Json = False) -> None:
    """End a mission. Its accepted tasks stay available."""
    answer(client().cancel(mission), json, mission_text.outcome)


@commands.command()
def approvals(json: Json = False) -> None:
    """List everything that waits for you."""
    answer(client().waits(), json, lambda waits: "\n\n".join(map(mission_text.wait, waits)) or "Nothing waits for you.")


@commands.command()
def approve(wait: WaitId, uses: Uses = 1, expires: Expires = None, json: Json = False) -> None:
    """Approve an effect or an amendment."""
    view = client().approve(wait, uses=uses, expires=expires)
    answer(view, json, f"Approved. `argus attach {view.id}` follows the mission.")


@commands.command()
def deny(wait: WaitId, json: Json = False) -> None:
    """Deny an effect or an amendment. The mission goes on without it."""
    view = client().deny(wait)
    answer(view, json, f"Denied. `argus attach {view.id}` follows the mission.")


@commands.command("answer")
def answer_(wait: WaitId, text: Annotated[str, typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Answer a playbook's question."""
    view = client().answer(wait, text)
    answer(view, json, f"Recorded. `argus attach {view.id}` follows the mission.")


@commands.command()
def resolve(
    wait: WaitId,
    happened: Annotated[bool, typer.Option("--happened", help="It did, so it is not run again.")] = False,
    did_not_happen: Annotated[bool, typer.Option("--did-not-happen", help="It did not, so it is run again.")] = False,
    json: Json = False,
) -> None:
    """Say whether an effect that was cut off happened."""
    if happened == did_not_happen:
        raise InputError("Give either --happened or --did-not-happen.")
    view = client().resolve(wait, happened=happened)
    answer(view, json, f"Recorded. `argus attach {view.id}` follows the mission.")


@leases.command("list")
def list_leases(mission: Annotated[str | None, typer.Argument(metavar="[ID]")] = None, json: Json = False) -> None:
    """List one mission's leases, or those of all."""
    views = [client().mission(mission)] if mission else client().missions()
    answer([lease for view in views for lease in view.leases], json, mission_text.leases)


@leases.command()
def grant(
    mission: MissionId,
    effect: Annotated[str, typer.Argument(metavar="EFFECT")],
    args: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    uses: Uses = 1,
    expires: Expires = None,
    json: Json = False,
) -> None:
    """Approve one exact action before it is asked for."""
    if bare := [each for each in args or () if "=" not in each]:
        raise InputError(f"Write the argument {bare[0]!r} as NAME=VALUE.")
    values = dict(each.split("=", 1) for each in args or ())
    answer(
        client().grant(mission, effect, values, uses=uses, expires=expires),
        json,
        lambda lease: mission_text.leases([lease]),
    )


@leases.command()
def revoke(lease: Annotated[str, typer.Argument(metavar="LEASE")], json: Json = False) -> None:
    """Take back a lease's remaining uses. A run that has begun is not stopped."""
    answer(client().revoke(lease), json, f"Lease {lease} is revoked.")
