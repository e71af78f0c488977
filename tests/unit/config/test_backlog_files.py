"""One backlog, in each format and as each editor saves it."""

import pytest

from argus.config.campaign import backlog_file
from argus.core.campaign.backlog import Item, id_for
from argus.core.errors import InputError

EXPECTED = (
    Item(id="cache", text="Fix the cache, naïvely", priority=1),
    Item(id=id_for("Say `so`; briefly"), text="Say `so`; briefly", needs=("cache",), verify=("make docs",)),
)
FILES = {
    "list.md": (
        "---\ntags:\n- work\n---\n# To do\n\nSome words.\n\n- [x] Old work\n  - id: old\n- [ ] Fix the cache, naïvely\n"
        "  - ID: Cache\n  - Priority: HIGH\n- [ ]\n\n## Later\n\n1. Say `so`; briefly\n   needs: cache, old\n"
        "   verify: `make docs`\n\n```\n- no item\n```\n"
    ),
    "table.md": (
        "| Id | Task | Priority | Depends on | Check |\n|---|---|---|---|---|\n"
        "| cache | Fix the cache, naïvely | P1 | - | |\n| | | | | |\n| | Say `so`; briefly | | cache | `make docs` |\n"
    ),
    "commas.csv": (
        'id,text,priority,needs,verify,status\nold,Old work,,,,Done\ncache,"Fix the cache, naïvely",1,,,open\n'
        ",,,,,\n,Say `so`; briefly,,cache old,make docs,\n"
    ),
    "SEMICOLONS.CSV": (
        "sep=;\nOur backlog;;;;\nID; Title; PRIORITY; Blocked By; Verify;\nCACHE; Fix the cache, naïvely; High;;;\n"
        ';"Say `so`; briefly";Normal;#cache;make docs;\n'
    ),
    "tabs.tsv": (
        "Task\tKey\tPrio\tAfter\tCheck\nFix the cache, naïvely\tcache\t1.0\nSay `so`; briefly\t\t\tcache\tmake docs\n"
    ),
    "lines.jsonl": (
        '{"ID": "cache", "Text": "Fix the cache, naïvely", "priority": 1, "needs": null}\n'
        '{"title": "Say `so`; briefly", "dependsOn": ["Cache"], "verify": "make docs", "done": false}\n'
    ),
}
SAVED = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "empty rows": lambda text: f"{text}\n  \n\n".encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


def load(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return backlog_file.load(folder / name)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_form_reads_the_same(tmp_path, name, saved):
    assert load(tmp_path, name, SAVED[saved](FILES[name])).items == EXPECTED


def test_what_is_under_an_entry_or_beside_a_title_is_part_of_its_text(tmp_path):
    [entry] = load(tmp_path, "a.md", "* Split it\n  - in two\n  ```\n  id: 3\n  ```\n").items
    assert entry.text == "Split it\n- in two\n```\nid: 3\n```"
    read = load(tmp_path, "a.csv", 'Owner,Description,Summary\nKim,"In\ntwo",Split it\n')
    assert (read.items[0].text, read.unread) == ("Split it\n\nIn\ntwo", ("Owner",))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Fix it,1\n", "line 1: No header names a column"),
        ("a.csv", "text,priority\n\nFix it, now,1\n", "line 3: The row has more cells"),
        ("a.csv", 'text\n"Fix it\nAnd this\n', "line 2: The row cannot be read"),
        ("a.csv", "text,priority\nFix it,soon\n", "line 2: 'soon' is not a priority"),
        ("a.csv", "text,status\nFix it,maybe\n", "line 2: The status 'maybe'"),
        ("a.csv", "id,text\n1,A\n1,B\n", "line 3: The id 1 is used twice"),
        ("a.csv", "id,text\n1,\n", "line 2: The item has no text"),
        ("a.csv", "text\n", "no items"),
        ("a.csv", "text\nnaïve\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("a.jsonl", '"A"\n\n{"text": "B"\n', "line 3: This is not JSON"),
        ("a.jsonl", '{"text": {"a": 1}}', "line 1: .* stands where a text"),
        ("a.md", "# Nothing\n", "no list or table"),
        ("a.md", f"- A\n- {'b' * 9_000}\n", "line 2: An item's text must be"),
        ("a.xlsx", "", "must end in"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_line_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, name, content)
