"""The kinds that are not test runners, and the inspection around them all."""

import hashlib
import json

import pytest

from argus.core.errors import InputError
from argus.core.mission.contract import Check
from support.repo import BUGGY, FIXED

pytestmark = pytest.mark.anyio

BENCH = "import sys\nprint('warning 404', file=sys.stderr)\nprint('loss:', open('loss.txt').read())\n"
SCHEMA = {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}, "text": {"type": "string"}}}
PRINTS_A_SECRET = """import pytest

@pytest.mark.parametrize("key", ["sk-test-" + "0123456789"])
def test_k(key):
    print(key, chr(0), chr(7))
    assert 0
"""
PLUGIN = """from argus.verifiers import Options, Reading

class Settings(Options):
    most: int

class FewFiles:
    def __init__(self, check):
        self.name, self.most = check.name, Settings.of(check).most

    async def measure(self, base):
        files = len(await base.paths())
        return Reading(outcome="pass" if files <= self.most else "fail", summary=f"{files} files")

    async def judge(self, case):
        return (await self.measure(case.candidate)).as_a_whole(self.name, case.before)
"""


async def test_a_contract_may_have_no_checks(verifier):
    await verifier.measure({"kind": "diff", "max_files": 1})
    verifier.contract = verifier.contract.but(checks=())
    verifier.baseline = await verifier.inspector().measure(verifier.base)
    inspection = await verifier.inspect({"stats.py": FIXED})
    assert (inspection.evidence, inspection.findings, verifier.workspaces_opened()) == ((), (), 0)


async def test_mid_plan_only_the_quick_checks_run(verifier):
    await verifier.measure("false", quick=(Check(name="quick", run="test ! -e litter"),))
    evidence = await verifier.judge({"litter": ""}, final=False)
    assert (evidence.check, evidence.broken.first) == ("quick", ("quick",))


async def test_a_timeout_is_never_a_pass(verifier):
    await verifier.measure({"run": "test ! -e hang || sleep 60", "timeout": 2})
    assert (await verifier.judge({"hang": ""})).outcome == "inconclusive"


async def test_secrets_and_control_characters_never_reach_the_store(verifier):
    verifier.repo.commit({"tests/test_stats.py": PRINTS_A_SECRET})
    base = await verifier.measure()
    assert base.failing.first == ("tests/test_stats.py::test_k[***]",)
    assert not any(
        b"sk-test-0123" in verifier.store.get(ref) or b"\x07" in verifier.store.get(ref) for ref in verifier.store
    )


async def test_a_snapshot_that_cannot_be_set_up_is_sent_back(verifier):
    verifier.repo.commit({"requirements.txt": "good\n"})
    await verifier.measure("true", "true && true", sandbox_spec={"setup": ("grep good requirements.txt",)})
    inspection = await verifier.inspect({"requirements.txt": "bad\n"})
    assert [each.outcome for each in inspection.evidence] == ["inconclusive"] * 2
    assert [(each.category, each.severity) for each in inspection.findings] == [("setup_failed", "critical")]


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"kind": "nonesuch"}, "no kind `nonesuch`"),
        ({"run": "true", "retries": 2}, "`retries` is not an option"),
        ({"kind": "command"}, "no command"),
        ({"kind": "junit", "run": "true"}, "`report`"),
        ({"kind": "metric", "run": "echo 1"}, "give a bound"),
        ({"kind": "metric", "run": "echo 1", "better": "lower", "keep_improving": "yes"}, "`keep_improving`"),
        ({"kind": "metric", "run": "echo none", "at_most": 1}, "no number"),
        ({"kind": "metric", "run": "no-such-program", "at_most": 1}, "`no-such-program` was not found"),
        ({"kind": "lint", "run": "echo crashed; false"}, "could not all be read"),
        ({"kind": "file", "path": "../outside"}, "inside the repository"),
        ({"kind": "file", "path": "a", "matches": "("}, "not a regular expression"),
        ({"kind": "data", "path": "a.json", "schema": {"$ref": "other.json"}}, "refers to other.json"),
        ({"kind": "data", "path": "a.json", "schema": {"type": "nonesuch"}}, "not a valid JSON Schema"),
        ({"kind": "api", "package": "absent"}, "no Python at absent"),
    ],
)
async def test_a_bad_check_is_named_with_its_cause(verifier, check, said):
    with pytest.raises(InputError, match=said):
        await verifier.measure(check)


async def test_a_plugin_adds_a_kind_through_an_entry_point(verifier, tmp_path, monkeypatch):
    (info := tmp_path / "site/few_files-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: few-files\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[argus.verifiers]\nfew = few_files:FewFiles\n")
    (info.parent / "few_files.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(info.parent)
    assert (await verifier.measure({"kind": "few", "most": 3})).summary == "3 files"
    assert (await verifier.judge({"more": ""})).broken.first == ("few",)


@pytest.mark.parametrize("run", ["ruff check --select F .", "ruff check --select F --output-format concise ."])
async def test_lint_allows_old_findings_wherever_they_move(verifier, run):
    verifier.repo.commit({"stats.py": "import os\n" + BUGGY})
    assert (await verifier.measure({"kind": "Lint", "run": run})).summary == "1 finding"
    assert (await verifier.judge({"stats.py": None, "moved.py": "\n\nimport os\n" + FIXED})).outcome == "pass"
    evidence = await verifier.judge({"stats.py": "import sys\n" + FIXED})
    assert (evidence.outcome, evidence.summary) == ("fail", "1 finding, 1 new")


async def test_lint_must_be_met_and_not_silenced(verifier):
    verifier.repo.commit({"stats.py": "import os\n" + BUGGY})
    await verifier.measure({"kind": "lint", "run": "ruff check --select F .", "allow": "NONE"})
    assert (await verifier.judge({"stats.py": BUGGY})).fixed.total == 1
    for source in ("import os  # noqa: F401\n", "# ruff: noqa\nimport os\n"):
        (finding,) = (await verifier.inspect({"stats.py": source + BUGGY})).findings
        assert (finding.category, finding.severity) == ("silenced_check", "critical")
    assert not (await verifier.inspect({"ruff.toml": "exclude = ['stats.py']\n"})).passed
    assert not (await verifier.inspect({".gitignore": "stats.py\n"})).passed


async def test_an_old_finding_of_a_linter_that_argus_added_may_be_silenced_in_the_reviewers_sight(verifier):
    verifier.repo.commit({"stats.py": "import os\n" + BUGGY})
    await verifier.measure(Check(name="ruff", kind="lint", run="ruff check --select F .", author="runtime"))
    (finding,) = (await verifier.inspect({"stats.py": "import os  # noqa: F401\n" + BUGGY})).findings
    assert (finding.category, finding.severity) == ("silenced_check", "warning")


async def test_a_type_checkers_findings_are_read(verifier):
    verifier.repo.commit({"lib.py": "x: int = ''\n"})
    assert (await verifier.measure({"kind": "lint", "run": "mypy lib.py"})).summary == "1 finding"


async def test_a_metric_must_reach_its_bound_by_the_bases_script(verifier):
    verifier.repo.commit({"bench.py": BENCH, "loss.txt": "2.5"})
    assert (await verifier.measure({"kind": "metric", "run": "python bench.py", "at_most": 1})).number == 2.5
    evidence = await verifier.judge({"loss.txt": "5e-1"})
    assert (evidence.outcome, evidence.number, evidence.fixed.total) == ("pass", 0.5, 1)
    assert (await verifier.judge({"bench.py": "print(0)\n"})).number == 2.5
    assert (await verifier.judge({"loss.txt": "nan"})).outcome == "fail"


async def test_a_metric_must_beat_the_base_and_then_the_best(verifier):
    verifier.repo.commit({"score": "100"})
    await verifier.measure(
        {"kind": "metric", "run": "cat score", "better": "Higher", "margin": "10%", "keep_improving": True}
    )
    assert (await verifier.judge({"score": "109"})).outcome == "fail"
    best = await verifier.judge({"score": "150"})
    assert (best.outcome, best.summary) == ("pass", "median 150, against 100 at the base")
    assert (await verifier.judge({"score": "150"}, best=best.tree)).outcome == "fail"
    assert (await verifier.judge({"score": "165"}, best=best.tree)).outcome == "pass"


async def test_a_gain_within_the_noise_does_not_win(verifier):
    verifier.repo.commit({"times": "10\n14\n8\n12\n9\n"})
    await verifier.measure(
        {"kind": "metric", "run": "echo >> turn; sed -n $(($(wc -l < turn)))p times", "better": "lower"}
    )
    evidence = await verifier.judge({"times": "9\n13\n7\n11\n8\n"})
    assert (evidence.outcome, evidence.number) == ("fail", 9)
    assert "noise" in evidence.summary


async def test_drift_falls_on_both_sides_of_a_metric(verifier, tmp_path):
    drifting = f"echo >> '{tmp_path}/clock'; wc -l < '{tmp_path}/clock'"
    await verifier.measure({"kind": "metric", "run": drifting, "better": "lower"}, sandbox_spec={"sandbox": "host"})
    assert (await verifier.judge({"NOTES": ""})).outcome == "fail"


async def test_data_is_held_to_the_bases_schema_counts_and_uniqueness(verifier):
    verifier.repo.commit({"schema.json": json.dumps(SCHEMA)})
    base = await verifier.measure(
        {"kind": "data", "path": "out/*", "schema": "schema.json", "min_records": 2, "unique": "id"}
    )
    assert base.outcome == "fail"
    for name, content, said in [
        ("a.json", '[{"id": 1}, {"id": 2}]', "2 valid records"),
        ("a.jsonl", '\ufeff{"id": 1}\r\n\r\n{"id": 2, "text": "a\u2028b"}\r\n', "2 valid records"),
        ("a.CSV", '\ufeffid,text\r\n1,"a\r\nb"\r\n,\r\n\r\n2,7\r\n', "2 valid records"),
        ("a.csv", "id\n1\nx\n", "line 3: id: 'x' is not of type 'integer'"),
        ("a.csv", "id\n1\n2,3\n", "2 cells under 1 headings"),
        ("a.jsonl", '{"id": 1}\n{"id": 1.0}\n', "line 2: repeats the id of out/a.jsonl, line 1"),
        ("a.jsonl", '{"id": 1}\n{"id": NaN}\n', "line 2: not JSON"),
        ("a.json", '[{"id": 1}]', "at least 2"),
    ]:
        evidence = await verifier.judge({f"out/{name}": content})
        assert said in evidence.summary
        assert (evidence.outcome == "pass") == ("valid" in said)
    assert (await verifier.judge({"out/a.json": "[1, 2]", "schema.json": "{}"})).outcome == "fail"


async def test_a_command_may_make_the_files_that_are_checked(verifier):
    make = "mkdir -p scratch && python -c 'import stats; print(stats.mean([2, 4]))' > scratch/mean.txt"
    await verifier.measure({"kind": "file", "run": make, "path": "scratch/*.txt", "equals": "3.0"})
    assert (await verifier.judge({"stats.py": FIXED})).fixed.total == 1


async def test_a_file_must_exist_match_or_be_gone(verifier):
    notes = "# Notes\r\nv1.2\r\n"
    await verifier.measure(
        {"kind": "file", "name": "text", "path": "NOTES.md", "contains": "Notes", "matches": r"^v\d\.\d$"},
        {
            "kind": "file",
            "name": "hash",
            "path": "NOTES.md",
            "sha256": hashlib.sha256(notes.encode()).hexdigest().upper(),
        },
        {"kind": "file", "name": "gone", "path": "stats.py", "exists": False},
    )
    assert (await verifier.inspect({"NOTES.md": notes, "stats.py": None})).passed
    assert {each.outcome for each in (await verifier.inspect({"NOTES.md": "Notes"})).evidence} == {"fail"}


async def test_a_diff_stays_within_its_paths_and_size_tests_included(verifier):
    await verifier.measure({"kind": "diff", "allow": ["*.py"], "forbid": "setup.py", "max_lines": 2})
    assert (await verifier.judge({"stats.py": FIXED})).summary == "2 lines in 1 file"
    evidence = await verifier.judge({"stats.py": FIXED, "setup.py": "", "tests/test_new.py": "\n"})
    assert evidence.failing.total == 3


async def test_public_signatures_stay_while_the_insides_move(verifier):
    core = "class Box:\n    def put(self, item, *, force=False): ...\n    def _tidy(self): ...\n"
    tools = "import os\n\ndef size(box): ...\n"
    verifier.repo.commit(
        {
            "src/lib/__init__.py": "raise SystemExit\nfrom ._core import Box\n",
            "src/lib/_core.py": core,
            "src/lib/tools.py": tools,
        }
    )
    await verifier.measure({"kind": "api", "package": "src/lib"})
    moved = {
        "src/lib/_core.py": core.replace("_tidy", "_clean").replace("item", "item: int") + "def size(box): ...\n",
        "src/lib/tools.py": "from lib._core import size\n\ndef extra(): ...\n",
    }
    assert (await verifier.judge(moved)).outcome == "pass"
    evidence = await verifier.judge({"src/lib/_core.py": core.replace("False", "True"), "src/lib/tools.py": ""})
    assert [fault.split()[0] for fault in evidence.broken.first] == ["lib.Box.put", "lib.tools.size"]


async def test_lint_counts_findings_only_in_the_paths_that_it_covers(verifier):
    await verifier.measure({"kind": "lint", "run": "ruff check --no-fix", "files": r"\.py$", "exclude": "^vendor/"})
    assert (await verifier.judge({"vendor/old.py": "import os\n"})).outcome == "pass"
    assert (await verifier.judge({"new.py": "import os\n"})).outcome == "fail"
