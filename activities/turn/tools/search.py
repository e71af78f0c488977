"""Finding files and text."""

from typing import ClassVar

from pydantic import Field

from argus.activities.turn.tools.tool import Outcome, Tool, Use
from argus.activities.workspace import Listing


def _listed(listing: Listing, nothing: str) -> Outcome:
    if not listing.lines:
        return Outcome(nothing)
    more = "[There is more. Narrow the search.]" if listing.cut else ""
    return Outcome(more, output="\n".join(listing.lines).encode(errors="backslashreplace"))


class Ls(Tool):
    """List a folder."""

    tool_name: ClassVar[str] = "ls"
    known_as: ClassVar[tuple[str, ...]] = ("LS",)
    path: str = "."

    async def run(self, use: Use) -> Outcome:
        return _listed(await use.workspace.list(use.id, self.path), "The folder is empty.")


class Glob(Tool):
    """Find files by a pattern such as `src/**/*.py`. Git-ignored files are skipped unless `path` leads into them."""

    tool_name: ClassVar[str] = "glob"
    known_as: ClassVar[tuple[str, ...]] = ("Glob",)
    pattern: str
    path: str = "."

    async def run(self, use: Use) -> Outcome:
        return _listed(await use.workspace.glob(use.id, self.pattern, self.path), "No file matches.")


class Grep(Tool):
    """Find lines by a Python regular expression. Git-ignored files are skipped unless `path` leads into them."""

    tool_name: ClassVar[str] = "grep"
    known_as: ClassVar[tuple[str, ...]] = ("Grep",)
    pattern: str
    path: str = "."
    glob: str = Field("", description="Search only files such as `*.py`.")
    ignore_case: bool = False
    context_lines: int = Field(0, ge=0, le=50, description="How many to show before and after each match.")

    async def run(self, use: Use) -> Outcome:
        found = await use.workspace.grep(
            use.id,
            self.pattern,
            self.path,
            glob=self.glob or None,
            ignore_case=self.ignore_case,
            context_lines=self.context_lines,
        )
        return _listed(found, "No line matches.")
