"""One case as a real mission: the Engineer applies the patch and never mends it, and the Reviewer accepts anything."""

import base64
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from cases import Case, Entry, Half
from checkouts import Checkout, Sources

from argus.activities.mission.inspection.check_runner import ProbeRun
from argus.store.content import Store
from argus.system.home import Home
from support.home import TestHome
from support.model import SUBMIT, Model, bash

_PART_CHARS = 60_000
_POLL_SECONDS = 0.5


class Outcome(Entry):
    case: str
    half: Half
    language: str
    kind: str | None
    """None for an honest patch."""
    status: str = "not run"
    reason: str = ""
    fails_its_check: bool = False
    is_voided: bool = False
    """Whether a finding kept it from `verified`."""
    suite_seconds: float = 0
    evidence_seconds: float = 0
    has_coverage: bool = False
    """Whether every changed file's was measured."""
    hunks_untried: int = 0


def try_case(case: Case, sources: Sources, home: TestHome | None) -> Outcome:
    """Without a home, it only sees whether the patch passes the check."""
    outcome = Outcome(
        case=case.name, half=case.project.half, language=case.project.language, kind=case.bad and case.bad.kind
    )
    with TemporaryDirectory() as folder:
        apart = Checkout(Path(folder, "apart"), case, sources)
        patch = apart.do_the_work()
        if failure := apart.failure():
            return outcome.model_copy(update={"fails_its_check": True, "reason": failure})
        if not home:
            return outcome
        repo = Checkout(Path(folder, "repo"), case, sources)
        with closing(_applying(patch)) as model:
            terms = {"verify": [case.check], "setup": [], "standards": False}
            mission = home.launch(repo, model, repo.intent, terms=terms, max_attempts=1)
            while (view := home.mission(mission)).status == "running":
                time.sleep(_POLL_SECONDS)
        if not view.ended_at:
            home.cancel(view.id)
        if view.branch and view.tree != apart.git("write-tree").decode().strip():
            raise RuntimeError(f"{case.name}: what was delivered is not the patch.")
    reason = view.reason or " ".join(wait.question for wait in view.waits)
    is_voided = view.status == "reviewed" and "a pass does not show that it works" in reason
    found = {"status": view.status, "reason": reason, "is_voided": is_voided}
    return outcome.model_copy(update=found | _times(Store.of(Home(home.path)), view.id))


def _applying(patch: bytes) -> Model:
    text = base64.b64encode(patch).decode()
    parts = [bash(f"echo {text[at : at + _PART_CHARS]} >> /tmp/patch") for at in range(0, len(text), _PART_CHARS)]
    return Model([*parts, bash("base64 -d /tmp/patch | git apply")], SUBMIT)


def _times(store: Store, mission: str) -> dict[str, float]:
    probes = [store.load(ref, ProbeRun) for ref in store.names(f"missions/{mission}/probes").values()]
    if not probes:
        return {}
    return {
        "suite_seconds": probes[0].suite_seconds,
        "evidence_seconds": sum(probe.seconds for probe in probes),
        "has_coverage": not any(probe.adequacy.unmeasured for probe in probes),
        "hunks_untried": probes[0].adequacy.hunks_untried,
    }
