"""Starting the workflows that outlive the one that starts them."""

from contextlib import suppress

from temporalio import workflow
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from argus.core import activities, names
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission, MissionInput
from argus.core.pull_request.activities import REGISTER
from argus.core.pull_request.start import first_input
from argus.core.text import first_paragraph
from argus.workflows.calls import ActivityCaller, ActivityFailed


async def start_mission(spec: MissionSpec) -> None:
    attributes = {names.PROJECT_ATTRIBUTE: spec.project, names.STATUS_ATTRIBUTE: "running"}
    pairs = [SearchAttributePair(SearchAttributeKey.for_keyword(name), value) for name, value in attributes.items()]
    await workflow.start_child_workflow(
        names.MISSION,
        MissionInput(start=spec),
        id=spec.id,
        parent_close_policy=workflow.ParentClosePolicy.ABANDON,
        cancellation_type=workflow.ChildWorkflowCancellationType.ABANDON,
        search_attributes=TypedSearchAttributes(pairs) if spec.searchable else None,
        static_summary=first_paragraph(spec.contract.intent),
    )


async def start_pull_request(mission: Mission, calls: ActivityCaller) -> None:
    assert mission.delivery
    with suppress(ActivityFailed):  # its credentials are then forgotten, and it waits for `argus pr` to renew them
        name = activities.MissionId(mission=mission.workflow)
        await calls.call(REGISTER, name, "Keep the credentials for the pull request", uncancellable=True)
    with suppress(WorkflowAlreadyStartedError):  # by this mission's run before an upgrade
        await workflow.start_child_workflow(
            names.PULL_REQUEST,
            first_input(mission, calls.outbox, mission.spec, mission.delivery.commit, workflow.now()),
            id=mission.workflow,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            parent_close_policy=workflow.ParentClosePolicy.ABANDON,
            cancellation_type=workflow.ChildWorkflowCancellationType.ABANDON,
            static_summary=f"The pull request of {mission.id}",
        )


async def start_archive(unsent: activities.Notice | None = None) -> None:
    name = workflow.info().workflow_id
    await workflow.start_child_workflow(
        names.ARCHIVE,
        activities.ArchiveRequest(mission=name, unsent=unsent),
        id=f"{name}-archive",
        parent_close_policy=workflow.ParentClosePolicy.ABANDON,
        static_summary="Export the closed histories",
    )
