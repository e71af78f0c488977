import re

from support import ROOT


def test_every_test_that_the_guarantees_name_exists():
    page = (ROOT / "docs/guarantees.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\S+\.py)` \| (.+) \|$", page, re.MULTILINE)
    named = {(file, test) for file, tests in rows for test in re.findall(r"`(\w+)`", tests)}
    defined = {
        (file, test)
        for file, _ in rows
        for test in re.findall(r"^(?:async def |def |class )?(\w+)", (ROOT / "tests" / file).read_text("utf-8"), re.M)
    }

    assert {test for _, test in named} == set(re.findall(r"`([tT]est\w+)`", page))
    assert named - defined == set()
