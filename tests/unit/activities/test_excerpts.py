import pytest

from argus.activities.mission.excerpts import choose
from argus.activities.mission.repository_map import terms_of

FILLER = "".join(f"def helper_{number}():\n    return {number}\n\n\n" for number in range(100))
TOTAL = '    def total(self):\n        """The sum of the prices."""\n        return sum(self.prices)'
FILES = {
    "README.md": b"A shop. A discount is rounded, and a cart has a total.\n",
    "shop/py.typed": b"# A marker.\n",
    "shop/cart.py": f"{FILLER}class Order:\n{TOTAL}\n\n\nclass Cart:\n{TOTAL}\n".encode(),
    "shop/money.py": f"{FILLER}def apply_discount(price):\n    return round(price * 0.9)\n".encode(),
    "shop/mail.js": b"export function sendReceipt(order) { return post(order) }\n",
    "shop/Tax.java": b"class Tax { int vat() { return 19; } }\n",
    "tests/test_money.py": b"def test_discount():\n    assert apply_discount(10) == 9  # rounded\n",
}


def chosen(task, files=FILES, tests=""):
    return choose(files, terms_of(f"{task}\n{tests}"), task)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Say in README.md. how discounts work", [("README.md", "")]),
        ("A discount is rounded the wrong way", [("shop/money.py", "apply_discount")]),
        ("Make tests/test_money.py pass: the discount is wrong", [("shop/money.py", "apply_discount")]),
        ("Cart.total() forgets the discount", [("shop/cart.py", "total Cart")]),
        ("Order.total() is too low", [("shop/cart.py", "total Order")]),
        ("No receipt is sent", [("shop/mail.js", "")]),
        ("The VAT has gone up", [("shop/Tax.java", "")]),
        ("Make the zebra gallop", []),
    ],
)
def test_the_brief_holds_the_code_that_the_task_is_about(task, expected):
    assert [(each.path, each.qualified_name) for each in chosen(task)] == expected


def test_the_ending_of_a_test_file_names_no_other_file():
    found = chosen("Make the tests pass", tests="tests/test_money.py::test_discount")
    assert [each.path for each in found] == ["shop/money.py"]


def test_a_function_is_shown_as_it_is_indented_and_without_its_docstring():
    (found,) = chosen("Cart.total() is wrong")
    assert found.text == TOTAL.replace("The sum of the prices.", "...")


def test_of_a_named_file_that_is_too_long_a_function_is_shown():
    files = FILES | {"shop/cart.py": f"{FILLER * 2}def no_discount(cart):\n    return cart\n".encode()}
    found = chosen("The discount in cart.py is wrong", files)
    assert [(each.path, each.function) for each in found] == [("shop/cart.py", "no_discount")]


def test_the_excerpts_are_bounded():
    long = "".join(f"def discount_{number}():\n" + "    pass\n" * 270 for number in range(9))
    assert len(chosen("A discount is wrong", {"money.py": long.encode()})) == 2
    assert len(chosen("A helper is wrong", {"money.py": FILLER.encode()})) == 3
