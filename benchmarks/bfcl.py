"""Whether `argus eval bfcl` scores as BFCL's official checker does, reply by reply, on the whole of each category.

First every reply goes straight to both checkers. Then the real command asks a loopback server, in each API's format.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import bfcl_replies
from bfcl_official import Call, Official, as_text, fetched

from argus.cli.text.columns import table
from argus.core.session.conversation import ToolCall
from argus.evaluation.bfcl.cases import CATEGORIES, data_folder, load
from argus.evaluation.bfcl.checker import mistake
from support.provider_server import ProviderServer
from support.provider_wire import WIRES, Turn


class Reply(NamedTuple):
    category: str
    case: str
    kind: str
    calls: list[Call]
    official: bool | None


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.disagreements: list[str] = []

    def add(self, road: str, reply: Reply, ours: bool) -> None:
        counts = self.counts[reply.category]
        if reply.official is None:
            counts["official raised"] += 1
            return
        counts[road] += 1
        counts[f"{road}, agreed"] += ours == reply.official
        counts[f"{road}, wrong"] += not reply.official
        if ours != reply.official:
            self.disagreements.append(f"{road}: {reply}")


def replies(official: Official, category: str) -> Iterator[list[Reply]]:
    """For each case, the right reply and then the distinct changed ones."""
    for entry in official.entries(category):
        made = [("right", bfcl_replies.right(category, entry)), *bfcl_replies.changed(category, entry)]
        distinct = {repr(calls): (kind, calls) for kind, calls in reversed(made)}
        ordered = sorted(distinct.values(), key=lambda each: each[0] != "right")
        yield [Reply(category, entry["id"], *each, official.accepts(category, entry, each[1])) for each in ordered]


def directly(package: Path, category: str, by_case: list[list[Reply]], tally: Tally) -> None:
    for case, some in zip(load(data_folder(str(package)), category), by_case, strict=True):
        tally.counts[category].update({"cases": 1, "own answer passes": some[0].official})
        for reply in (each for each in some if each.kind != "broken JSON"):  # which never gets past an adapter
            calls = [ToolCall(id="", name=name, arguments=given) for name, given in reply.calls]
            tally.add("direct", reply, mistake(case, calls) is None)


def through_the_command(package: Path, provider: str, script: list[Reply], tally: Tally) -> None:
    """With one worker the cases are asked in order, so the server can simply play its script."""
    server = ProviderServer(provider)
    server.script = [
        Turn("Some words.", tuple((f"c{n}", name, as_text(given)) for n, (name, given) in enumerate(reply.calls)))
        for reply in script
    ]
    command = [Path(sys.executable).with_name("argus"), "eval", "bfcl", "--json", "--workers", "1"]
    command += ["--model", f"{provider}:scripted", "--base-url", server.model.base_url]
    command += ["--category", ",".join({reply.category for reply in script})]
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "ARGUS_HOME": home, "PYTHONPATH": str(package)}
        done = subprocess.run(command, env=env, cwd=home, capture_output=True, text=True, check=False)
    server.close()
    if done.returncode:
        sys.exit(done.stderr[-2_000:])
    scored = {case["id"]: case["correct"] for case in json.loads(done.stdout)["cases"]}
    for reply in script:
        tally.add("command", reply, scored[reply.case])


def one_changed(some: list[Reply], chance: Random) -> Reply:
    """Each kind of change is as likely as another."""
    usable = [reply for reply in some[1:] if reply.official is not None]
    kind = chance.choice(sorted({reply.kind for reply in usable}))
    return chance.choice([reply for reply in usable if reply.kind == kind])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="ask each case once, and not twice in each API")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    package, tally, chance = fetched(), Tally(), Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        official = Official(package, Path(scratch))
        every = {category: list(replies(official, category)) for category in CATEGORIES}
    for category, by_case in every.items():
        directly(package, category, by_case, tally)
    for turn, provider in enumerate(WIRES):
        cases = [
            some for category in (CATEGORIES[turn::3] if options.quick else CATEGORIES) for some in every[category]
        ]
        right, changed = [some[0] for some in cases], [one_changed(some, chance) for some in cases]
        mixed = list(map(chance.choice, zip(right, changed, strict=True)))
        for script in [mixed] if options.quick else [right, changed]:
            through_the_command(package, provider, script, tally)
    counts = {**tally.counts, "all": sum(tally.counts.values(), Counter())}
    columns = list(counts["all"])
    rows = [[category, *(f"{each[column]:,}" for column in columns)] for category, each in counts.items()]
    print(json.dumps(counts) if options.json else table([["", *columns], *rows]))
    sys.exit("\n".join(tally.disagreements[:40]) or 0)


if __name__ == "__main__":
    main()
