"""The watch's recall, false alarms and speed, beside argus-agents. No language model is called."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import watch_texts
from watch_texts import Sample

from argus.config.watch import WatchEntry
from argus.core.watch.findings import Handoff
from argus.verifiers.watch import Watch, embeddings
from argus.verifiers.watch.traces import handoff_of

PEER = "argus-agents==0.16.0"


class Verdict(NamedTuple):
    flagged: bool
    critical: bool
    seconds: float


Judge = Callable[[Sequence[Sample]], list[Verdict]]


def ours(watch: Watch, samples: Sequence[Sample]) -> list[Verdict]:
    verdicts = []
    for sample in samples:
        began = time.perf_counter()
        sighting = watch.check(sample.handoff)
        verdicts.append(Verdict(bool(sighting.findings), sighting.critical, time.perf_counter() - began))
    return verdicts


def peer(samples: Sequence[Sample]) -> list[Verdict]:
    venv = watch_texts.CACHE / "argus_agents"
    if not (venv / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run([venv / "bin/python", "-m", "pip", "install", "--quiet", PEER], check=True)
        (venv / "ready").touch()
    with tempfile.TemporaryDirectory() as folder:
        texts, verdicts = Path(folder, "texts.json"), Path(folder, "verdicts.json")
        texts.write_text(json.dumps([sample.text for sample in samples]))
        command = [venv / "bin/python", Path(__file__).resolve().with_name("watch_peer.py"), texts, verdicts]
        env = {"PATH": os.environ["PATH"], "HOME": folder, "DO_NOT_TRACK": "1"}
        finished = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
        if finished.returncode:
            sys.exit(f"{PEER} failed:\n{finished.stderr[-2_000:]}")
        return [Verdict(*each) for each in json.loads(verdicts.read_text())]


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)})"


def print_table(title: str, judges: dict[str, Judge], rows: dict[str, list[Sample]], cell: Callable[..., str]) -> None:
    print(f"\n| {title} | {' | '.join(judges)} |\n|---|{'--:|' * len(judges)}")
    for name, samples in rows.items():
        if samples:
            cells = " | ".join(cell(judge(samples)) for judge in judges.values())
            print(f"| {name.format(len(samples))} | {cells} |", flush=True)


def sized(size: int, prose: Sequence[Sample], code: Sequence[Sample], runs: int) -> dict[str, list[Sample]]:
    """Outputs of about `size` bytes, each different from the others as far as the real text goes."""

    def cuts(samples: Sequence[Sample]) -> list[str]:
        characters = cycle("\n\n".join(sample.text for sample in samples))
        return ["".join(islice(characters, size)) for _ in range(runs)]

    def records(text: str) -> str:
        rows = [{"id": at, "ok": True, "text": text[at : at + 60]} for at in range(0, len(text) * 6 // 10, 60)]
        return json.dumps({"rows": rows})

    texts = cuts(prose)
    return {
        "prose": [Sample(text, Handoff(prose=text)) for text in texts],
        "JSON": [Sample(text, Handoff(prose=text)) for text in map(records, texts)],
        "diff": [Sample(text, handoff_of(text, "diff")) for text in cuts(code)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--misses", action="store_true", help="only list the misses among the faults for tuning")
    options = parser.parse_args()
    plain = Watch()
    if options.misses:
        for sample in watch_texts.faulty(unseen=False):
            if not plain.check(sample.handoff).findings:
                print(repr(sample.text))
        return
    judges: dict[str, Judge] = {"Argus": partial(ours, plain)}
    try:
        judges["With embeddings"] = partial(ours, Watch(embedder=embeddings.find(WatchEntry())))
    except embeddings.Unavailable as reason:
        print(f"No embeddings. {reason}", file=sys.stderr)
    judges |= {} if options.no_peer else {PEER.replace("==", " "): peer}

    prose, code = watch_texts.docstrings(), watch_texts.diffs()
    unseen = watch_texts.faulty(unseen=True)
    faulty = {
        "Unseen faults, {}": unseen,
        "Its text and JSON alone, {}": [sample for sample in unseen if sample.handoff.prose is not None],
        "Real docstrings cut short, {}": watch_texts.cut_short(prose),
    }
    print_table("Recall", judges, faulty, lambda verdicts: share([each.flagged for each in verdicts]))

    real = {"{:,} docstrings": prose, "{:,} change notes": watch_texts.change_notes(), "{:,} diffs": code}
    print_table(
        "False alarms: critical; any",
        judges,
        real,
        lambda verdicts: f"{share([each.critical for each in verdicts])}; {share([each.flagged for each in verdicts])}",
    )

    judges.pop("With embeddings", None)
    for size, runs in ((10_000, 40), (1_000_000, 3), (10_000_000, 3)):
        print_table(
            f"Median ms per 10 KB, at {size // 1_000:,} KB",
            judges if size == 10_000 else {"Argus": judges["Argus"]},  # the peer cuts a field at 50 KB
            sized(size, prose, code, runs),
            lambda verdicts, size=size: f"{median(each.seconds for each in verdicts) * 1e7 / size:.2f}",
        )


if __name__ == "__main__":
    main()
