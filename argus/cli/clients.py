"""The client, imported only once a command needs it."""

from typing import TYPE_CHECKING

from argus.cli.output import say

if TYPE_CHECKING:
    from argus.client import Client
    from argus.client.records import Records


def client() -> "Client":
    from argus.client import Client

    return Client(on_notice=say, cwd=".")


def records() -> "Records":
    from argus.client.records import Records
    from argus.config.fleet import located
    from argus.system.files import work_tree_of

    return Records(located(), work_tree_of("."))
