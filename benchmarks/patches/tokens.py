"""A whole mission's billable input against its Engineer's alone, on small real commits.

The Engineer is scripted to work as models do: it searches, reads each file that the commit changes, makes one edit for
each hunk, runs the check and submits. The Manager and the Reviewer answer at once.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from cases import Case, cases_in
from checkouts import Checkout, Sources
from setting import new_home, parser_with_sources
from unidiff import PatchSet
from workload import billable_bytes

from argus.demo.loopback import Call
from support.home import TestHome
from support.model import SUBMIT, Model, bash, edit, read

MOST_FILES, MOST_LINES = 3, 60
ROLES = {"propose_contract": "Manager", "submit": "Engineer", "give_verdict": "Reviewer"}


def is_small(patch: PatchSet) -> bool:
    only_edits = all(file.is_modified_file and not file.is_rename and len(file) for file in patch)
    return only_edits and len(patch) <= MOST_FILES and patch.added + patch.removed <= MOST_LINES


def steps(case: Case, patch: PatchSet) -> Iterator[Call]:
    yield "grep", {"pattern": max(re.findall(r"\w+", "".join(patch[0][0].source)), key=len)}
    yield from (read(file.path) for file in patch)
    for path, hunk in ((file.path, hunk) for file in patch for hunk in file):
        old, new = ("".join(line.value for line in lines) for lines in (hunk.source_lines(), hunk.target_lines()))
        yield edit(path, old, new)
    yield from (bash(case.check), SUBMIT)


def by_role(case: Case, sources: Sources, home: TestHome) -> Counter[str] | None:
    """None if the commit is not small."""
    with TemporaryDirectory() as folder:
        patch = PatchSet(Checkout(Path(folder, "apart"), case, sources).do_the_work().decode())
        if not is_small(patch):
            return None
        repo = Checkout(Path(folder, "repo"), case, sources)
        with closing(
            Model(*steps(case, patch), propose_contract={"objective": repo.intent, "one_task": True})
        ) as model:
            terms = {"verify": [case.check], "setup": [], "standards": False}
            done = home.settled(home.launch(repo, model, repo.intent, terms=terms, max_attempts=1))
    if not done.branch:
        print(f"{case.name} is left out: it is {done.status}. {done.reason}", file=sys.stderr)
        return None
    billed = Counter[str]()
    for closing_tool, role in ROLES.items():
        requests = [each.raw for each in model.seen_by(closing_tool)]
        billed[role] = round(sum(map(billable_bytes, requests, [b"", *requests])))
    return billed


def main() -> None:
    parser = parser_with_sources(__doc__)
    parser.add_argument("--each", type=int, default=2, help="commits from each project")
    options = parser.parse_args()
    sources, taken, missions = Sources(options.cache.resolve(), options.clones), Counter(), []
    with new_home() as home:
        for case in cases_in([Path(__file__).parent / "projects"]):
            if not case.bad and taken[case.project.name] < options.each and (billed := by_role(case, sources, home)):
                taken[case.project.name] += 1
                missions.append(billed)
    total, ratios = sum(missions, Counter()), sorted(each.total() / each["Engineer"] for each in missions)
    print(f"{len(missions)} commits to {len(taken)} projects.\n\n| Role | Mean billable input, KB |\n|---|--:|")
    print(*(f"| {role} | {total[role] / len(missions) / 1_000:.1f} |" for role in ROLES.values()), sep="\n")
    print(f"\nThe whole against the Engineer: {total.total() / total['Engineer']:.2f} over all. ", end="")
    print(f"For one commit the median is {median(ratios):.2f}, and the range {ratios[0]:.2f} to {ratios[-1]:.2f}.")


if __name__ == "__main__":
    main()
