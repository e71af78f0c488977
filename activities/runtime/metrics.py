"""What a worker tells Prometheus and a tracing collector, besides all that Temporal's SDK does."""

import os

from temporalio import activity
from temporalio.client import Interceptor
from temporalio.runtime import PrometheusConfig, Runtime, TelemetryConfig

from argus.core.errors import InputError
from argus.core.mission.events import Batch, MissionEnded, TurnTaken, WaitOpened


def expose(address: str) -> None:
    try:
        Runtime.set_default(Runtime(telemetry=TelemetryConfig(metrics=PrometheusConfig(bind_address=address))))
    except (ValueError, RuntimeError) as error:
        raise InputError(f"Metrics cannot be served at {address}: {error}") from None


def tracing() -> list[Interceptor]:
    """On, if OpenTelemetry's own variables name a collector."""
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        return []
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from temporalio.contrib.opentelemetry import TracingInterceptor
    except ImportError:
        raise InputError(
            "Traces need the extra `otel`. Install Argus with it, or unset OTEL_EXPORTER_OTLP_*."
        ) from None
    provider = TracerProvider(resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "argus")}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    # A client starts no span, and without this a workflow that has no parent span would have none either.
    return [TracingInterceptor(provider.get_tracer("argus"), always_create_workflow_spans=True)]


def count(batch: Batch) -> None:
    """Events are counted on the first try of the activity that carries them."""
    if activity.info().attempt > 1:
        return
    meter = activity.metric_meter()
    for event in (envelope.event for envelope in batch.envelopes):
        if isinstance(event, TurnTaken):
            about = {"role": event.role, "model": event.model}
            meter.create_counter("argus_turns").add(1, {**about, "fault": event.fault.kind if event.fault else "none"})
            meter.create_counter("argus_tokens").add(event.usage.input_tokens, {**about, "direction": "input"})
            meter.create_counter("argus_tokens").add(event.usage.output_tokens, {**about, "direction": "output"})
        elif isinstance(event, WaitOpened):
            meter.create_counter("argus_waits_opened").add(1, {"kind": event.wait.kind})
        elif isinstance(event, MissionEnded):
            meter.create_counter("argus_missions_ended").add(1, {"status": event.status})
