import os
from grp import struct_group
from pwd import struct_passwd

import pytest

from argus.temporal.relay.protection import other_users


@pytest.mark.parametrize(
    ("uid", "shell", "group", "counts"),
    [
        (4_242, "/bin/zsh", "staff", True),
        (4_242, "", "staff", True),
        (4_242, "/bin/zsh", "admin", False),
        (4_242, "/bin/bash", "sudo", False),
        (65_534, "/usr/sbin/nologin", "nogroup", False),
        (4_242, "/usr/bin/false", "staff", False),
        (105, "/bin/bash", "postgres", False),
        (os.getuid(), "/bin/bash", "staff", False),
    ],
)
def test_another_user_is_one_who_can_log_in_and_cannot_become_this_one(uid, shell, group, counts):
    account = struct_passwd(("guest", "x", uid, 20, "", "/home/guest", shell))
    assert other_users([account], [struct_group((group, "x", 20, ["guest"]))]) == ["guest"] * counts
