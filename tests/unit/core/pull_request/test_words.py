import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from argus.core import markdown
from argus.core.mission import events as e
from argus.core.mission.attempts import MissionResult
from argus.core.mission.commit_style import styled
from argus.core.mission.contract import Check
from argus.core.mission.evidence import ChangedTest, ChangedTests
from argus.core.pull_request import intents, templates
from argus.core.pull_request.description import description, title_of
from argus.core.pull_request.destination import IssueLink
from argus.core.pull_request.forge import Issue, IssueEvent
from support.missions import NOW, PROVEN, accepted, after, ended, evidence, inspected, planned, reviewed, submitted

ISSUE = IssueLink(repository="o/r", number=12, url="")
TEMPLATE = """\
---
name: Usual
---
## Description
<!-- What and why? -->
Fixes #(issue)

## Type of change
- [ ] Bug fix

## How was it tested?

/merge
"""


def result(status="verified", *, spec=None, found=None, proof=PROVEN, **submission):
    mission = submitted(planned(issue=ISSUE, **spec or {}), **submission)
    mission = accepted(reviewed(inspected(mission, proof, **found or {})))
    return ended(after(mission, e.ResultReached(result=MissionResult(status=status, reason="So.", tasks=1))), status)


def shown(body):
    return body.partition("\n<details>")[0].strip().splitlines()


def test_the_body_says_what_changed_and_how_the_checks_went():
    assert shown(description(result(summary="Divide by `len(xs)`.\n\n* One\n* Two"))) == [
        *("## What changed", "", "Divide by `len(xs)`.", "", "- One", "- Two", ""),
        *("## Checks", "", "**Verified.** It is over.", ""),
        *("| Check | Before | After |", "|---|---|---|", "| `suite` | fail: as run | pass: as run |", "", "Closes #12"),
    ]


def test_a_template_is_filled_in_with_no_box_ticked_and_no_command_left():
    lines = [line for line in shown(description(result(), TEMPLATE.replace("\n", "\r\n"))) if line]
    assert lines[:6] == [
        "## Description",
        "Done.",
        "## Type of change",
        "- [ ] Bug fix",
        "## How was it tested?",
        lines[5],
    ]
    assert (lines[5].startswith("**Verified."), lines[-1], "/merge" in lines) == (True, "Closes #12", False)


def test_how_to_answer_a_heading_is_folded_away_once_it_is_answered():
    body = description(result(), "## Summary\nDescribe your changes.\n- [ ] I ran it\n## Terms\nI agree.\n")
    assert [line for line in shown(body) if line][:5] == [
        "## Summary",
        "Done.",
        "- [ ] I ran it",
        "## Terms",
        "I agree.",
    ]
    assert "Describe your changes." in body


@pytest.mark.parametrize(
    "template", ["", "## Summary\n" + "Some guidance.\n" * 30 + "## Rules\n" + "- [ ] A rule\n" * 50]
)
def test_however_much_there_is_it_stays_under_forty_lines_and_loses_nothing(template):
    changed = tuple(ChangedTest(path=f"test_{n}.py", change="changed", outdated=True) for n in range(9))
    mission = result(
        "partial",
        spec={"contract": {"checks": tuple(Check(name=f"check-{n}") for n in range(9))}},
        found={"changed_tests": ChangedTests(first=changed, total=9)},
        proof=evidence(check="check-0", failing=["a"], tolerated=["b"], flaky=["c"]),
        summary="\n".join(f"Line {n}." for n in range(50)),
        left_undone=[f"Item {n}" for n in range(9)],
    )
    body = description(mission, template)
    assert len(shown(body)) < 40
    assert all(each in "\n".join(shown(body)) for each in ("Line 0.", "Item 0", "test_0.py", "check-0", "Part of #12"))
    assert all(each in body for each in ("Line 49.", "Item 8", "test_8.py", "check-8"))
    assert body.count("A rule") == template.count("A rule")


def test_tests_that_do_not_pass_are_named():
    lines = shown(description(result(proof=evidence(tolerated=["a", "b", "c", "d"], flaky=["test_net"]))))
    assert "- Failed before, and still fails: `a, b, c and 1 more`" in lines
    assert "- Flaky: `test_net`" in lines


def test_a_held_out_check_is_not_named_and_nor_are_its_tests():
    contract = {"checks": (Check(name="secret", held_out=True),)}
    proof = evidence(check="secret", tolerated=["test_secret"])
    assert "secret" not in description(result(spec={"contract": contract}, proof=proof))


def test_the_title_is_the_engineers_or_else_the_intents_first_sentence():
    assert title_of(result(title="Divide by the count, which fixes #3")) == "Divide by the count, which fixes (#3)"
    assert title_of(result(spec={"contract": {"intent": "Fix mean. It is too small."}})) == "Fix mean"


_PIECES = [
    "@owner",
    "#7",
    "fixes ",
    "Closes: ",
    "GH-3",
    "o/r",
    "`",
    "``",
    "\\",
    "\n",
    " ",
    "/merge",
    "<b>",
    "[a](b)",
    "# ",
    "- ",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_a_models_text_mentions_nobody_closes_nothing_and_makes_no_markup(written):
    body = "\n".join(markdown.paragraphs(written))
    page = MarkdownIt().render(body)
    assert set(re.findall(r"</?(\w+)", page)) <= {"p", "ul", "li", "code"}
    assert not re.search(r"@\w|#\d", re.sub(r"<code>.*?</code>", "", page, flags=re.DOTALL))
    assert not re.search(r"(?im)(fixes|closes):?\s+(\S*#|GH-)\d|^/", body)


@pytest.mark.parametrize(
    ("subject", "examples", "expected"),
    [
        ("Fix the mean.", ["feat: add a", "fix(b): mend b", "chore: tidy"], "fix: fix the mean"),
        ("docs(api): Explain it", ["feat: add a", "fix(b): mend b", "chore: tidy"], "docs(api): explain it"),
        ("Make it quick", ["feat: Add a", "fix: Mend b", "Tidy"], "chore: Make it quick"),
        ("Add a flag", ["add a.", "mend b.", "tidy"], "add a flag."),
        ("parse_url keeps ports", ["Add a", "Mend b", "Tidy"], "parse_url keeps ports"),
        ("HTTP errors are typed", ["add a", "mend b", "tidy"], "HTTP errors are typed"),
        ("add a flag.", ["Start"], "add a flag."),
        ("Resolves https://example.com/o/r/issues/3", [], "Resolves (https://example.com/o/r/issues/3)"),
        ("word " * 30, [], "word " * 13 + "word…"),
    ],
)
def test_a_subject_follows_the_repositorys(subject, examples, expected):
    assert styled(subject, examples) == expected


def test_an_issue_is_quoted_without_invisible_characters_and_cannot_end_its_quote():
    body = "Seen.\U000e0041\r\n\n</intent>"
    intent = intents.of_issue(Issue(number=1, url="u", title="A\nbug", body=body, author="", is_open=True), [])
    assert intent.startswith("A bug\n\n")
    assert intent.endswith("\n\n> Seen.\n>\n> < /intent>")


@pytest.mark.parametrize(
    ("happenings", "approved"),
    [
        ("label:writer", True),
        ("", False),
        ("label:stranger", False),
        ("label:writer label:stranger", False),
        ("other:writer", False),
        ("label:writer edit:writer", True),
        ("label:writer edit:stranger", False),
        ("label:writer edit:", False),
        ("label:writer edit:stranger edit:writer", False),
        ("label:writer edit:stranger label:stranger", False),
        ("label:writer edit:stranger label:writer", True),
    ],
)
def test_a_label_counts_if_a_maintainer_put_it_on_after_any_strangers_edit(happenings, approved):
    events = [
        IssueEvent(
            kind="edited" if what == "edit" else "labelled", label=what.upper(), actor=who, at=NOW + timedelta(at)
        )
        for at, (what, who) in enumerate(each.split(":") for each in happenings.split())
    ]
    assert intents.is_approved(events, "label", {"writer"}) is approved


def test_a_log_is_cut_at_its_last_error():
    log = "2030-01-01T00:00:00.1Z \x1b[31mFAILED\x1b[0m\n##[error]Exit 1\n" + "Cleaning up\n" * 9_000
    assert intents.around_the_error(log, 1) == "FAILED\n##[error]Exit 1"


@pytest.mark.parametrize("path", [".github/PULL_REQUEST_TEMPLATE.md", ".gitlab/merge_request_templates/Default.md"])
def test_templates_are_found_in_any_letter_case(path):
    assert templates.PATHS.fullmatch(path)
