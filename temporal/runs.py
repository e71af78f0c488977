"""Reading a Temporal history as the plain record that an upgrade works from."""

from datetime import UTC

from temporalio.api.common.v1 import Payloads
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import WorkflowHistory

from argus.core import names
from argus.core.mission.events import Batch
from argus.core.upgrade.run import Activity, ChildSession, Entry, RecordedRun, Signal
from argus.store.content import Store
from argus.store.payloads import unpacked


def read_run(store: Store, history: WorkflowHistory) -> RecordedRun:
    entries = {event.event_id: entry for event in history.events if (entry := _entry(store, event))}
    for event in history.events:
        completed = event.activity_task_completed_event_attributes
        if isinstance(activity := entries.get(completed.scheduled_event_id), Activity):
            activity.result = _payload_data(store, completed.result)[0]
        for failure in (event.activity_task_failed_event_attributes, event.activity_task_timed_out_event_attributes):
            if isinstance(activity := entries.get(failure.scheduled_event_id), Activity):
                activity.failed = True
    given = _payload_data(store, history.events[0].workflow_execution_started_event_attributes.input)[0]
    return RecordedRun(given, list(entries.values()), history.events[-1].event_time.ToDatetime(UTC))


def _entry(store: Store, event: HistoryEvent) -> Entry | None:
    match event.WhichOneof("attributes"):
        case "activity_task_scheduled_event_attributes":
            scheduled = event.activity_task_scheduled_event_attributes
            request, batch = _payload_data(store, scheduled.input)
            return Activity(scheduled.activity_type.name, request, Batch.model_validate_json(batch).envelopes)
        case "marker_recorded_event_attributes" if "result" in event.marker_recorded_event_attributes.details:
            return Activity.quick(_payload_data(store, event.marker_recorded_event_attributes.details["result"])[0])
        case "workflow_execution_signaled_event_attributes":
            received = event.workflow_execution_signaled_event_attributes
            return Signal(received.signal_name, _payload_data(store, received.input))
        case "workflow_execution_cancel_requested_event_attributes":
            return Signal("cancel", [])
        case "signal_external_workflow_execution_initiated_event_attributes":
            sent = event.signal_external_workflow_execution_initiated_event_attributes
            return Signal(sent.signal_name, _payload_data(store, sent.input), sent.workflow_execution.workflow_id)
        case "start_child_workflow_execution_initiated_event_attributes":
            child = event.start_child_workflow_execution_initiated_event_attributes
            return (
                ChildSession(_payload_data(store, child.input)[0])
                if child.workflow_type.name == names.SESSION
                else None
            )
    return None


def _payload_data(store: Store, payloads: Payloads) -> list[bytes]:
    return [unpacked(store, each).data for each in payloads.payloads]
