"""All that the operator settles when a mission starts. The worker outlives the shell, so nothing else reaches it."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from argus.core.authority.effects import Action, Effect
from argus.core.authority.leases import Grant
from argus.core.authority.permissions import PermissionMode
from argus.core.budget import Amount
from argus.core.extensions import Extensions
from argus.core.mission.contract import Contract
from argus.core.mission.predecessor import Predecessor
from argus.core.mission.replay_seed import Replay
from argus.core.mission.round import Round
from argus.core.models import ModelSettings
from argus.core.plan.graph import Plan, Task
from argus.core.pull_request.destination import Destination, IssueLink
from argus.core.runners import Runner
from argus.core.session.proposals import Role
from argus.core.upgrade.format_1 import with_ablation, without_review_switch
from argus.core.values import Value
from argus.core.watch.findings import WatchPolicy
from argus.core.workspace import SandboxSpec

ModelRoute: TypeAlias = tuple[ModelSettings, ...]
"""A role's model, then its fallbacks."""


class RetrySettings(Value):
    """How often and how long a failing model is retried before the next one is tried."""

    retries: int = Field(10, ge=0, le=100)
    first_delay_seconds: float = Field(1, gt=0)
    longest_delay_seconds: float = Field(300, gt=0)
    wait_for_reset: bool = True
    """Whether a usage limit is slept through, where no fallback works. If not, the operator is asked."""

    def delay_seconds(self, failures: int, retry_after: float | None) -> float | None:
        """The pause after this many failures in a row, or None if it is time to give up on the model."""
        if failures > self.retries:
            return None
        back_off = min(self.first_delay_seconds * 2.0 ** (failures - 1), self.longest_delay_seconds)
        return max(back_off, retry_after or 0)

    def is_too_long(self, retry_after: float | None) -> bool:
        """Whether the pause that a server asks for is a usage limit, to which a fallback is preferred."""
        return (retry_after or 0) > self.longest_delay_seconds


class ContextPolicy(Value):
    """When a session sheds context. Shares are of the model's window, less the room for its reply."""

    ledger: bool = True
    output_chars: int = Field(16_000, ge=500)
    """A command's output is cut to this, head and tail."""
    observation_tokens: int | None = Field(None, ge=1_000)
    """Old results of commands and searches are dropped in one batch when they pass this. None goes by the model."""
    drop_at: float = Field(0.6, gt=0, le=1)
    compact_at: float = Field(0.75, gt=0, le=1)
    compactions: int = Field(4, ge=0)
    """After this many summaries of summaries, the session starts afresh from recorded facts."""
    knowledge_tokens: int = Field(2_000, ge=0)


class Notify(Value):
    command: tuple[str, ...] = ()
    desktop_env: dict[str, str] = {}
    """What a command needs in order to find the user's screen."""
    webhook: str | None = None
    """The name of the credential that holds the URL, which is often a secret."""
    urls: str | None = None
    """The name of the credential that holds Apprise's URLs, with spaces between."""


class Policy(Value):
    review: Annotated[Literal["auto", "always"], BeforeValidator(without_review_switch)] = "auto"
    permission_mode: PermissionMode = "yolo"
    allow: tuple[str, ...] = ()
    """Rules for calls that may run unasked, where the mode would ask."""
    max_attempts: int = 3
    max_revisions: int = 2
    wait_expiry_seconds: float = 7 * 86_400
    """An approval or an amendment that nobody answers is denied after this."""
    lease_seconds: float = 86_400
    """How long a lease lasts, unless the operator says otherwise."""
    retry_settings: RetrySettings = RetrySettings()
    context: ContextPolicy = ContextPolicy()
    notify: Notify | None = None


class Ablation(Value):
    """The roles that an arm of an evaluation goes without. Only evaluations set these."""

    no_manager: bool = False
    no_reviewer: bool = False
    """Work that no check proves then has no result."""


class MissionSpec(Value):
    id: str
    project: str
    contract: Contract
    sandbox_spec: SandboxSpec
    routes: dict[Role, ModelRoute]
    named_models: dict[str, ModelSettings] = {}
    """The models that a routing rule in the project's knowledge may pick."""
    limits: Amount
    policy: Policy = Policy()
    ablation: Ablation = Ablation()
    watch: WatchPolicy = WatchPolicy()
    grants: tuple[Grant, ...] = ()
    extensions: Extensions = Extensions()
    playbook: Plan | None = None
    runners: dict[str, Runner] = {}
    runner: str = ""
    """The runner that stands in for the Engineer in every task that names no other."""
    campaign: str | None = None
    """The campaign that started it, which hears of each change in its status."""
    replay: Replay | None = None
    predecessor: Predecessor | None = None
    round: Round | None = None
    issue: IssueLink | None = None
    destination: Destination | None = None
    """Set if the user has asked for a pull request."""
    searchable: bool = True
    """Whether the cluster knows Argus's search attributes."""

    _migrated = model_validator(mode="before")(with_ablation)

    @property
    def branch(self) -> str:
        return f"argus/{self.id}"

    def runner_for(self, task: Task) -> Runner | None:
        return self.runners.get(task.runner or ("" if task.model else self.runner))

    def acceptance_action(self, effect: Effect, branch: str | None = None) -> Action:
        """An effect that runs on acceptance takes its arguments from the mission, and none from a model."""
        known = {"branch": branch or self.branch, "mission": self.id, "repo": self.sandbox_spec.repo}
        return effect.action({name: known[name] for name in effect.parameters if name in known})
