from argus.activities.turn.tools.web import is_public


def test_only_global_addresses_are_public():
    private = ["127.0.0.1", "10.0.0.1", "169.254.0.9", "100.64.0.1", "0.0.0.0", "::1", "fd00::1", "224.0.0.1"]
    assert not any(map(is_public, [*private, "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fe80::1%lo"]))
    assert is_public("::ffff:11.0.0.1")
