import pytest

from argus.activities.mission.repository_map import ranked, terms_of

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
