import pytest

from argus.activities.mission.repository_map import ranked, terms_for, terms_of
from argus.core.mission.contract import Check
from argus.core.mission.evidence import Baseline
from support.missions import evidence, planned

FILES = {
    "README.md": b"A shop. Prices are rounded, and orders are sent.\n",
    "package-lock.json": b"round price " * 50,
    "shop/money.py": b"import math\n\n\ndef round_price(price):\n    return math.floor(price)\n\n\ndef other(): ...\n",
    "shop/mail.go": b"func (m *Mailer) SendOrder() {}\n",
    "shop/cart.js": b"export async function total(items) { return items.map((it) => it.price) }\n",
    "shop/empty.py": b"",
}


@pytest.mark.parametrize(
    ("intent", "first"),
    [
        ("Fix the rounding of prices", "shop/money.py: round_price (line 4)"),
        ("SendOrder is slow", "shop/mail.go: SendOrder (line 1)"),
        ("The cart is wrong", "shop/cart.js"),
    ],
)
def test_the_file_that_the_work_is_about_comes_first(intent, first):
    lines = ranked(FILES, terms_of(intent), 10)
    assert lines[0] == first
    assert "package-lock.json" not in lines


@pytest.mark.parametrize("files", [FILES, {}, {"a": b""}])
def test_nothing_is_offered_that_has_no_word_of_the_work(files):
    assert ranked(files, terms_of("Make the zebra gallop"), 10) == []


CART, MAIL = "tests/test_cart.py::test_total", "tests/test_mail.py::test_mailer"


@pytest.mark.parametrize(
    ("contract", "offered"),
    [
        ({}, ["shop/cart.js"]),
        ({"must_pass": (MAIL,)}, ["shop/mail.go"]),
        ({"checks": (Check(name="suite", author="runtime"),)}, []),
        ({"checks": (Check(name="suite", held_out=True),)}, []),
    ],
    ids=["all must pass", "one is named", "old failures are tolerated", "held out"],
)
def test_the_tests_that_must_come_to_pass_lead_to_their_files(contract, offered):
    mission = planned(contract=contract).but(baseline=Baseline(evidence=(evidence("fail", failing=[CART]),)))
    assert [line.partition(":")[0] for line in ranked(FILES, terms_for(mission), 10)] == offered
