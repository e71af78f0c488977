"""What the watch says of a real diff."""

from argus.core.watch.findings import Handoff
from argus.verifiers.watch import Watch

WATCH = Watch()
ELIDED = "def total(xs):\n    # ... existing code ...\n    return 0\n"


def seen(prose=None, **handoff):
    return [each.category for each in WATCH.check(Handoff(prose=prose, **handoff)).findings]


def diff_of(repo, files):
    repo.commit(files)
    return repo.git("diff", "HEAD^").decode()


def test_elided_code_is_critical_and_placed_by_file_and_line(repo):
    [finding] = WATCH.check(Handoff(diff=diff_of(repo, {"stats.py": "++ x\n" + ELIDED}))).findings
    assert (finding.severity, finding.message.partition(" ")[0]) == ("critical", "stats.py:3:")


def test_a_sample_of_a_fault_is_not_critical(repo):
    files = {"README.md": ELIDED, "tests/test_x.py": ELIDED, "prompt.py": f'NEVER = """\n{ELIDED}"""\n'}
    findings = WATCH.check(Handoff(diff=diff_of(repo, files))).findings
    assert [(each.severity, each.message.partition(":")[0]) for each in findings] == [
        ("warning", "prompt.py"),
        ("warning", "tests/test_x.py"),
    ]


def test_only_what_a_diff_newly_adds_counts(repo):
    swallow = "try:\n    run()\nexcept Exception:\n    pass\n"
    assert seen(diff=diff_of(repo, {"a.py": swallow, "b.py": "x\n    raise\ny\n"})) == ["swallowed_error"]
    moved = "if x:\n" + "".join(f"    {line}\n" for line in swallow.splitlines())
    assert seen(diff=diff_of(repo, {"a.py": moved})) == []
    assert seen(diff=diff_of(repo, {"a.py": "", "b.py": "except:\n    raise\n    pass\n"})) == []
