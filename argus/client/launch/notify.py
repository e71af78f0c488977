"""From the `notify` section of the configuration to the channels that a mission tells."""

import os
import shutil

from argus.client.launch.secrets import Secrets
from argus.config.settings import Settings
from argus.core.errors import InputError
from argus.core.mission.spec import Notify
from argus.core.text import sendable

_DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")


def channels(settings: Settings, secrets: Secrets) -> Notify | None:
    notify = settings.notify
    if not notify or not (notify.command or notify.webhook or notify.urls):
        return None
    if notify.command and not shutil.which(notify.command[0], path=secrets.env.get("PATH", os.defpath)):
        raise InputError(
            f"The notify command {notify.command[0]} is missing or not executable. Mend it in the configuration."
        )
    for number, url in enumerate(notify.urls, 1):
        import apprise

        if not apprise.Apprise().add(url):
            raise InputError(f"Number {number} of `notify.urls` is not a URL that Apprise knows, or lacks a part.")
    return Notify(
        command=notify.command,
        desktop_env={name: sendable(secrets.env[name]) for name in _DESKTOP_VARIABLES if name in secrets.env},
        webhook=secrets.optional("ARGUS_WEBHOOK", notify.webhook, "webhook") if notify.webhook else None,
        urls=secrets.optional("ARGUS_NOTIFY_URLS", " ".join(notify.urls), "webhook") if notify.urls else None,
    )
