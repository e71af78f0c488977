"""Which of the agent's tests tell the snapshot from the base."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from argus.verifiers import Reading
from argus.verifiers.comparison import FAILED, Results, family, lies_in


@dataclass(frozen=True)
class Claims:
    """The tests that the agent wrote or may have changed, and that pass on the snapshot."""

    new: tuple[str, ...]
    edited: tuple[str, ...]
    released: tuple[str, ...]

    @classmethod
    def among(
        cls, now: Results, old: Results, edited_names: Collection[str], is_released: Callable[[str], bool]
    ) -> "Claims":
        passing = [test for test, status in now.items() if status == "pass"]
        renamed = {family(test) for test in old if test not in now}
        new = [test for test in passing if test not in old and family(test) not in renamed]
        kept = [test for test in passing if test in old]
        edited = [test for test in kept if family(test).replace("::", ".").rpartition(".")[2] in edited_names]
        return cls(tuple(new), tuple(edited), tuple(filter(is_released, kept)))

    @property
    def tests(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.new + self.edited + self.released))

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
