"""A mission's pool of workspaces for tasks.

One that already holds the wanted snapshot is used as it is, with whatever was built or installed in it.
Any other is opened anew under its next epoch, which ends the old one.
"""

from typing import Self

from argus.core.mission.attempts import RunResult
from argus.core.values import Tree, Value
from argus.core.workspace import Workspace


class PooledWorkspace(Value):
    workspace: Workspace
    tree: Tree | None
    closed: bool = False


class WorkspacePool(Value):
    idle: tuple[PooledWorkspace, ...] = ()
    made: int = 0

    def take(self, tree: Tree | None) -> tuple[Workspace, Self]:
        """A workspace that holds `tree` if there is one, and the pool without it. With no tree, a fresh one."""
        if not self.idle:
            return Workspace(name=f"work-{self.made + 1}" if self.made else "work"), self.but(made=self.made + 1)
        fitting = next((each for each in self.idle if tree and each.tree == tree), None)
        pooled = fitting or self.idle[0]
        others = self.but(idle=tuple(each for each in self.idle if each is not pooled))
        return pooled.workspace if fitting else pooled.workspace.next_epoch(), others

    @property
    def open(self) -> tuple[PooledWorkspace, ...]:
        return tuple(each for each in self.idle if not each.closed)

    def closed(self) -> Self:
        return self.but(idle=tuple(each.but(tree=None, closed=True) for each in self.idle))

    def given(self, run_result: RunResult) -> Self:
        if run_result.workspace is None:
            return self
        tree = run_result.tree if run_result.reusable and not run_result.failure else None
        return self.but(idle=(*self.idle, PooledWorkspace(workspace=run_result.workspace, tree=tree)))
