"""Argus on this machine: its processes, its configuration and its disk."""

from pathlib import Path
from typing import Annotated

import typer

from argus.cli.clients import client, records
from argus.cli.options import Json
from argus.cli.output import answer
from argus.cli.text.columns import table
from argus.core.errors import InputError
from argus.core.text import count

commands = typer.Typer()
_LEFT_OPEN = (
    "The server and the workers are down. Sandboxes stay open, so that their work can go on after `argus up`.\n"
    "`argus cancel ID` closes a mission's, and `argus gc` any that an ended mission left."
)


@commands.command()
def up(
    install: Annotated[
        bool, typer.Option("--install", help="Also write a service that does this after a reboot.")
    ] = False,
    trust_local_users: Annotated[
        bool, typer.Option("--trust-local-users", help="From now on, start where other users cannot be kept out.")
    ] = False,
    json: Json = False,
) -> None:
    """Start the embedded Temporal server and a background worker."""
    from argus.system import services
    from argus.temporal.local import inherited

    service = services.install(records().home, inherited()) if install else None
    if (found := records()).home.cluster:
        found.remote.prepare()
    if trust_local_users:
        found.home.create()
        found.home.local_users_trusted.touch()
    client().up()
    processes, words = _processes()
    if service:
        processes["service"] = service._asdict()
        words += "\n  ".join([f"\n\nWrote {service.file}. To enable it, run:", *service.commands])
    answer(processes, json, words)


@commands.command()
def down(json: Json = False) -> None:
    """Stop the server and the workers. Missions lose nothing, and go on after `argus up`."""
    client().down()
    status(json)


@commands.command()
def status(json: Json = False) -> None:
    """Show the live processes."""
    processes, words = _processes()
    answer(processes, json, words)


def _processes() -> tuple[dict[str, object], str]:
    from argus.system import supervisors

    found, cluster = records(), None
    local = found.local
    server, workers = local.server(), [{"pid": worker.resident.pid} for worker in local.workers()]
    rows = [("Server", f"pid {server.resident.pid}, at {server.address}"), ("UI", server.ui)] if server else []
    if found.home.cluster:
        survey = found.remote.survey()
        rows = [("Cluster", f"{local.address()}, namespace {survey.namespace}, task queue {found.home.task_queue}")]
        rows += [("Polling", name) for name in survey.workers]
        cluster = {"address": local.address(), "namespace": survey.namespace, "workers": survey.workers}
    rows += [("Worker", f"pid {worker['pid']}") for worker in workers]
    sandboxes = [{"pid": each.resident.pid, "of": each.owner} for each in supervisors.alive(found.home)]
    words = table([*rows, *(("Sandbox", f"pid {each['pid']}, of {each['of']}") for each in sandboxes)])
    if sandboxes and not rows:
        words += f"\n\n{_LEFT_OPEN}"
    shown = server and {"pid": server.resident.pid, "address": server.address, "ui": server.ui}
    processes: dict[str, object] = {"server": shown, "workers": workers, "sandboxes": sandboxes}
    return processes | ({"cluster": cluster} if cluster else {}), words or "Nothing is running. `argus up` starts it."


@commands.command()
def worker(
    slots: Annotated[str | None, typer.Option(metavar="N", help="How many steps it takes on at once.")] = None,
    drain: Annotated[str | None, typer.Option(metavar="TIME", help="How long steps may go on after SIGTERM.")] = None,
    metrics: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics there.")] = None,
    json: Json = False,
) -> None:
    """Run a worker in the foreground, until it is interrupted."""
    from argus.worker import main

    main(slots=slots, drain=drain, metrics=metrics)
    answer({"stopped": True}, json, "")


@commands.command()
def init(json: Json = False) -> None:
    """Write a configuration file to edit. One that exists is left alone."""
    from importlib.resources import files

    from argus.system.files import write_whole
    from argus.system.home import Home

    home = Home()
    home.create()
    created = not home.config.exists()
    write_whole(home.config, files("argus.config").joinpath("template.yaml").read_bytes(), replace=False)
    words = f"Wrote {home.config}." if created else f"{home.config} exists, and was left alone."
    answer({"path": str(home.config), "created": created}, json, f"{words} Edit it, then run `argus doctor`.")


@commands.command()
def doctor(json: Json = False) -> None:
    """Check that this machine is ready for a mission. Exits 1 if it is not."""
    from argus.system.home import Home
    from argus.upkeep.doctor import examine

    found = examine(Home())
    ready = all(each.status != "problem" for each in found)
    answer({"ok": ready, "checks": found}, json, table((each.status, each.name, each.detail) for each in found))
    raise typer.Exit(0 if ready else 1)


@commands.command()
def audit(
    mission: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a bundle that can be checked anywhere.")
    ] = None,
    bundle: Annotated[Path | None, typer.Option(metavar="FILE", help="Check such a bundle, with no server.")] = None,
    json: Json = False,
) -> None:
    """Check a mission's record. Its histories are replayed, and the store and journal compared. Exits 1 if unsound."""
    from argus.upkeep import audit as auditor

    if mission and not bundle:
        result = auditor.audit(records(), mission, export=export)
    elif bundle and not mission and not export:
        result = auditor.audit_bundle(bundle)
    else:
        raise InputError("Give either a mission's id or --bundle FILE.")
    runs = f"{count(result.runs, 'run')} ({result.replayed} replayed)"
    checked = f"{runs}, {count(result.events, 'event')} and {count(result.objects, 'stored object')}"
    lines = [f"Mission {result.mission}: {'sound' if result.ok else 'NOT sound'}. Checked {checked}.", *result.problems]
    answer(result, json, "\n".join(lines + [f"Wrote {export}."] * bool(export and result.ok)))
    raise typer.Exit(0 if result.ok else 1)


@commands.command()
def gc(
    older_than: Annotated[
        str, typer.Option(metavar="TIME", help="Clear missions that ended this long ago; 0 for all.")
    ] = "1d",
    json: Json = False,
) -> None:
    """Free old workspaces and content that nothing refers to. Reports, patches and audits still work."""
    from argus.core.units import parse_seconds
    from argus.upkeep.gc import collect

    try:
        seconds = 0 if older_than.strip() == "0" else parse_seconds(older_than)
    except ValueError as error:
        raise InputError(f"--older-than {error}.") from None
    freed = collect(records(), older_than_seconds=seconds)
    sources = f"{count(freed.missions, 'mission')} and {count(freed.objects, 'stored object')}"
    answer(freed, json, f"Freed {freed.freed_bytes / 1e6:,.1f} MB, from {sources}.")
