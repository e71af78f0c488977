"""What a verifier is, what it is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, Self, TypeAlias

from pydantic import JsonValue

from argus.core.errors import InputError
from argus.core.mission.evidence import Outcome
from argus.core.text import clip
from argus.core.values import Value
from argus.core.workspace import FileChange

Status: TypeAlias = Literal["pass", "fail", "error", "skip", "flaky"]
"""An `error` belongs to no one test: a file that does not load, or a teardown. A `flaky` test failed, then passed."""


class CannotRun(InputError):
    """The check itself is at fault, and no change to the code would mend it. The message gives cause and remedy."""


class Ran(NamedTuple):
    exit_code: int | None
    """None if it ran out of time."""
    output: str
    seconds: float = 0
    cut: bool = False
    """Whether the middle of the output was dropped."""

    @property
    def quoted(self) -> str:
        """The output, for a message to the operator."""
        return f"It printed:\n{clip(self.output.strip(), 1_500)}" if self.output.strip() else "It printed nothing."


class Shell(Protocol):
    """A throw-away copy of a snapshot, in a sandbox. A path is absolute, or relative to `root`."""

    @property
    def root(self) -> str: ...

    @property
    def original(self) -> str:
        """The user's checkout. The same as `root` where the sandbox mounts the copy in its place."""

    def new_folder(self) -> str:
        """An unused path outside the tree. Writing a file under it makes it."""

    async def run(self, command: str, *, timeout_seconds: float) -> Ran: ...

    async def read(self, path: str) -> bytes | None: ...

    async def write(self, path: str, content: bytes) -> None: ...

    async def find(self, glob: str) -> Sequence[str]:
        """The files that match, whether or not git ignores them."""


class Subject(Protocol):
    """A snapshot. Reading it runs nothing."""

    async def paths(self) -> Sequence[str]: ...

    async def read(self, path: str) -> bytes | None: ...

    async def changes(self) -> Sequence[FileChange]:
        """How it differs from the base."""

    async def shell(self) -> Shell:
        """A copy to run commands in, made on first use."""


class Reading(Value):
    """One check's result. The shared fields mean what they do in `Evidence`."""

    outcome: Outcome
    summary: str
    output: str = ""
    failing: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    tolerated: tuple[str, ...] = ()
    number: float | None = None
    tests: dict[str, Status] | None = None
    """Each test's result, by id. None for a check that has no tests."""
    protects: tuple[str, ...] = ()
    """Globs of further files that the check rests on, and that must therefore come from the base."""
    test_files: tuple[str, ...] = ()
    """Globs of the files in which it found tests, or would."""
    doctests: tuple[str, ...] = ()
    """The source files and documents whose examples it ran as tests."""
    plugins: tuple[str, ...] = ()
    """pytest and the installed packages that it loaded as plugins. Empty if it did not start."""
    details: JsonValue = None
    """Whatever else the verifier wants back as `Case.before`."""

    def as_a_whole(self, name: str, before: "Reading | None" = None) -> Self:
        """Let a check that has no parts stand for itself."""
        change = (before.outcome if before else None, self.outcome)
        return self.but(
            failing=(name,) * (self.outcome != "pass"),
            broken=(name,) * (change == ("pass", "fail")),
            fixed=(name,) * (change == ("fail", "pass")),
        )


@dataclass(frozen=True)
class Moves:
    """What became of tests whose ids a run no longer reports. Any other such test is missing, and has not passed."""

    renamed: dict[str, str] = field(default_factory=dict)
    """From the old id to the new."""
    removed: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Case:
    """A snapshot to judge, and what to judge it against."""

    candidate: Subject
    base: Subject
    before: Reading
    best: Subject | None = None
    """The verified snapshot to beat, in a mission that keeps improving."""
    must_pass: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    """If given, no other test's result will be looked at, so the others need not run."""
    is_released: Callable[[str], bool] = lambda test: False
    """Whether a test lies in a file that the operator released and the agent changed."""
    tolerant: bool = False
    """Whether what failed at the base may go on failing, unless `must_pass` names it."""
    moves: Callable[[Mapping[str, Status]], Moves] = lambda results: Moves()
    """Given this run's results, the tests of `before` that the agent renamed or removed in the open."""


class Verifier(Protocol):
    """One kind of check. It is made by calling its class with the `Check`, which is when it validates its options."""

    async def measure(self, base: Subject) -> Reading:
        """Read the base. Raises `CannotRun` for a check that no snapshot could pass."""

    async def judge(self, case: Case) -> Reading: ...
