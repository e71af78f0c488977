"""The allow-list as pure rules. Nothing here looks up a name or opens a connection."""

from io import BytesIO

import pytest

from argus.activities.sandbox.network import rules
from argus.activities.sandbox.network.messages import read_request
from argus.core.workspace import Endpoint, check_host

ALLOWED = [Endpoint.parse(entry) for entry in ("example.com", "*.example.org", "example.net:8443")]
OWN = ["192.0.2.7", "2001:db8::7%eth0"]


@pytest.mark.parametrize(
    ("entry", "normal"),
    [
        (" Example.COM. ", "example.com"),
        ("*.Example.com:0443", "*.example.com:443"),
        ("192.0.2.1:81", "192.0.2.1:81"),
        ("[2001:DB8:0::1]:81", "[2001:db8::1]:81"),
    ],
)
def test_an_entry_has_one_spelling(entry, normal):
    assert check_host(entry) == check_host(normal) == normal


@pytest.mark.parametrize(
    "entry",
    [
        *("", "*", "a.*.com", "*a.com", "https://a.com", "a.com/x", "u@a.com", "a.com:0", "a.com:65536", "a..com"),
        *("a b", "::1", "127.1", "0x7f000001", "*.0.0.1", "bücher.example"),
    ],
)
def test_a_bad_entry_is_refused_with_the_forms_to_use(entry):
    with pytest.raises(ValueError, match=r"`network`.*example\.com:8443"):
        check_host(entry)


@pytest.mark.parametrize("target", ["example.com:80", "example.com:443", "a.b.example.org:443", "example.net:8443"])
def test_a_listed_host_is_allowed(target):
    rules.require_listed(Endpoint.parse(target), ALLOWED)


@pytest.mark.parametrize(
    "target", ["example.com:22", "a.example.com:443", "example.org:443", "badexample.org:443", "example.net:443"]
)
def test_another_host_or_port_is_refused_by_name(target):
    with pytest.raises(rules.Forbidden, match=f"{target}.*`network`"):
        rules.require_listed(Endpoint.parse(target), ALLOWED)


def test_every_spelling_of_this_machine_and_its_link_is_near():
    loopback = ["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "0.0.0.0", "0.1.2.3", "::"]
    others = ["169.254.0.9", "::ffff:169.254.0.9", "fe80::1%eth0", "192.0.2.7", "::ffff:192.0.2.7", "2001:db8::7"]
    assert [address for address in (*loopback, *others) if not rules.near(address, OWN)] == []
    assert not any(rules.near(address, OWN) for address in ("192.0.2.8", "10.0.0.1", "2001:db8::8"))


def test_a_near_address_needs_its_port_listed_and_never_gets_a_reserved_one():
    web, exact = Endpoint("example.com", 443), Endpoint("example.net", 8443)
    rules.require_safe(web, ALLOWED, is_near=False, reserved_ports={443})
    rules.require_safe(exact, ALLOWED, is_near=True, reserved_ports=set())
    with pytest.raises(rules.Forbidden, match="with the port"):
        rules.require_safe(web, ALLOWED, is_near=True, reserved_ports=set())
    with pytest.raises(rules.Forbidden, match="Argus's own"):
        rules.require_safe(exact, ALLOWED, is_near=True, reserved_ports={8443})


def test_a_plain_request_goes_to_the_host_of_its_url():
    head = b"GET http://u@Example.com?q HTTP/1.1\r\nHost: other\r\nProxy-Authorization: x\r\nAccept: */*\r\n\r\n"
    request = read_request(BytesIO(head))
    assert request.target == ("example.com", 80)
    assert request.to_server == b"GET /?q HTTP/1.1\r\nHost: Example.com\r\nAccept: */*\r\nConnection: close\r\n\r\n"


@pytest.mark.parametrize(
    "head",
    [b"", b"\r\n", b"GET / HTTP/1.0\r\n\r\n", b"CONNECT *.example.org:443 HTTP/1.0\r\n\r\n", b"a: b\r\n" * 20_000],
    ids=["nothing", "blank", "no host", "pattern", "endless"],
)
def test_anything_else_is_no_request(head):
    with pytest.raises(ValueError):  # noqa: PT011
        read_request(BytesIO(head))
