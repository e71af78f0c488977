"""How this system can keep other users from the ports that the server itself opens."""

import grp
import os
import pwd
import subprocess
import sys
from collections.abc import Iterable
from typing import Literal

from argus.core.errors import ArgusError
from argus.system.home import Home

Protection = Literal["namespace", "accept_filter", "none"]

_FIRST_PERSON_UID = 500 if sys.platform == "darwin" else 1_000
_ADMINISTRATORS = ("admin", "sudo", "wheel")
_NO_LOGIN = ("false", "nologin")


def available() -> Protection:
    """Each is tried in another process, since a system may refuse its last step, and there is no way back."""
    kinds: tuple[Protection, ...] = ("namespace", "accept_filter") if sys.platform == "linux" else ()
    for kind in kinds:
        trial = [sys.executable, "-P", "-m", f"{__package__}.{kind}"]
        if not subprocess.run(trial, capture_output=True).returncode:
            return kind
    return "none"


def required(home: Home) -> Protection:
    """What is available. Where that is nothing, there must be nobody to keep out."""
    if (protection := available()) != "none" or home.local_users_trusted.exists():
        return protection
    if others := other_users(pwd.getpwall(), grp.getgrall()):
        raise ArgusError(
            f"This system cannot keep its other users ({', '.join(others[:5])}) from Temporal's ports, where they "
            "could act as you. Use a cluster, or run `argus up --trust-local-users` once if you trust them."
        )
    return protection


def other_users(accounts: Iterable[pwd.struct_passwd], groups: Iterable[grp.struct_group]) -> list[str]:
    """Those who can log in, except administrators, who can become this user anyway."""
    administrators = {name for group in groups if group.gr_name in _ADMINISTRATORS for name in group.gr_mem}
    people = (each for each in accounts if _FIRST_PERSON_UID <= each.pw_uid != os.getuid())
    return sorted({each.pw_name for each in people if not each.pw_shell.endswith(_NO_LOGIN)} - administrators)
