import pytest

from argus.core.authority.permissions import RULINGS


@pytest.mark.parametrize(
    ("mode", "allowed", "denied"),
    [
        ("locked", {"read"}, set()),
        ("edit-only", {"read", "edit"}, set()),
        ("planning", {"read"}, {"edit", "command"}),
        ("yolo", {"read", "web", "edit", "command"}, set()),
    ],
)
def test_a_mode_asks_about_whatever_it_neither_allows_nor_denies(mode, allowed, denied):
    asks = dict.fromkeys(("read", "web", "edit", "command"), "ask")
    assert RULINGS[mode] == asks | dict.fromkeys(allowed, "allow") | dict.fromkeys(denied, "deny")
