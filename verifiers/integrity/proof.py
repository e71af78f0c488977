"""Which of the agent's tests tell the snapshot from the base."""

from dataclasses import dataclass

from argus.verifiers import Reading
from argus.verifiers.checks.comparison import FAILED, Results, family, lies_in
from argus.verifiers.integrity.guard import Guard


@dataclass(frozen=True)
class Claims:
    """The tests that the agent wrote or may have changed, and that pass on the snapshot."""

    new: tuple[str, ...]
    edited: tuple[str, ...]
    uncertain: tuple[str, ...]
    """Old tests that may hold something new: released ones, and the cases of a function that has other cases now."""

    @classmethod
    def among(cls, now: Results, old: Results, guard: Guard) -> "Claims":
        passing = [test for test, status in now.items() if status == "pass"]
        renamed = {family(test) for test in old if test not in now}
        new = [test for test in passing if test not in old and family(test) not in renamed]
        kept = [test for test in passing if test in old]
        edited = [test for test in kept if _function(test) in guard.edited_tests]
        # An id may hold a case's position, so only a run on the base tells which of the cases are the new ones.
        extended = [test for test in passing if _function(test) in guard.extended_tests]
        return cls(tuple(new), tuple(edited), (*filter(guard.is_released, kept), *extended))

    @property
    def tests(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.new + self.edited + self.uncertain))

    def proving(self, on_base: Reading, baseline: Results) -> list[str]:
        """A test whose file cannot load on the base fails there, unless it is old and passed before the edit."""
        results = on_base.tests or {}
        errors = [test for test, status in results.items() if status == "error"]

        def did_not_load(test: str) -> bool:
            return test not in results and (not results or any(lies_in(test, group) for group in errors))

        return [
            test
            for test in (self.tests if on_base.outcome != "inconclusive" else ())
            if results.get(test) in FAILED or (did_not_load(test) and baseline.get(test) != "pass")
        ]

    def idle(self, on_base: Reading) -> list[str]:
        return [test for test in self.new + self.edited if (on_base.tests or {}).get(test) == "pass"]


def _function(test: str) -> str:
    return family(test).replace("::", ".").rpartition(".")[2]
