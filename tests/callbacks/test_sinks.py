import json

import pytest
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from langgraph_uq import InputError, LangSmithSink, Monitor, OpenTelemetrySink, UQCallbackHandler
from tests.support.conversation import play
from tests.support.graphs import ScriptedModel
from tests.support.langsmith import PROJECT, langsmith_server
from tests.support.shop import TOOLS, Breaks, ai, call


class Telemetry:
    def __init__(self, **options):
        self.exporter, self.reader, self.provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        meters = MeterProvider(metric_readers=[self.reader])
        self.sink = OpenTelemetrySink(tracer_provider=self.provider, meter_provider=meters, **options)

    @property
    def spans(self):
        return [span for span in self.exporter.get_finished_spans() if span.name == "uq.assess"]

    @property
    def everything(self):
        return "".join(span.to_json() for span in self.spans) + self.reader.get_metrics_data().to_json()

    def points(self, name):
        (scope,) = self.reader.get_metrics_data().resource_metrics[0].scope_metrics
        return next(metric.data.data_points for metric in scope.metrics if metric.name == name)


@pytest.mark.parametrize("background", [False, True])
def test_each_turn_is_a_span_under_the_callers_and_is_counted(monitor, background):
    telemetry = Telemetry()
    handler = UQCallbackHandler(monitor, sinks=[telemetry.sink], background=background)
    with telemetry.provider.get_tracer("app").start_as_current_span("request") as request:
        play(handler)
    handler.flush()
    assert [
        (s.attributes["uq.decision"], s.attributes.get("uq.risk"), s.attributes["uq.ledger.total"])
        for s in telemetry.spans
    ] == [(turn.decision, turn.risk, turn.ledger.total) for turn in handler.assessments("t1")]
    assert {span.parent.span_id for span in telemetry.spans} == {request.context.span_id}
    (held,) = telemetry.spans[3].events
    assert held.attributes["gen_ai.tool.name"] == "cancel_order"
    assert held.attributes["uq.findings"] == ("ungrounded_identifier",)
    assert {p.attributes["uq.decision"]: p.value for p in telemetry.points("uq.turns")} == {"proceed": 4, "clarify": 1}
    assert sum(point.count for point in telemetry.points("uq.call.risk")) == 4


@pytest.mark.parametrize("include_text", [False, True])
def test_conversation_text_is_sent_only_when_asked_for(monitor, include_text):
    telemetry = Telemetry(include_text=include_text)
    play(UQCallbackHandler(monitor, sinks=[telemetry.sink]))
    for each in (monitor, Monitor(tools=TOOLS, extra_signals=[Breaks()])):
        handler = UQCallbackHandler(each, sinks=[telemetry.sink])
        ScriptedModel(script=[ai(call("email_ada_lovelace"))]).invoke("Hi", {"callbacks": [handler]})
    assert [text in telemetry.everything for text in ("C-3003", "lovelace", "out of order")] == [include_text] * 3
    assert not telemetry.spans[-1].status.is_ok


@pytest.mark.parametrize("include_text", [False, True])
def test_feedback_goes_on_the_model_call_that_langsmith_traces(monitor, include_text):
    def model_calls(run):
        return [str(run.id)] * (run.run_type == "llm") + [
            each for child in run.child_runs for each in model_calls(child)
        ]

    collector = RunCollectorCallbackHandler()
    with langsmith_server() as (client, feedback):
        sink = LangSmithSink(client=client, project="shop", include_text=include_text)
        play(handler := UQCallbackHandler(monitor, sinks=[sink]), collector)
        assert handler.flush(60)
    traced, turns = [each for run in collector.traced_runs for each in model_calls(run)], handler.assessments("t1")
    sent = {(each["run_id"], each["key"]): each.get("score", each.get("value")) for each in feedback}
    assert [sent[run, "uq_decision"] for run in traced] == [turn.decision for turn in turns]
    assert [sent.get((run, "uq_risk")) for run in traced] == [turn.risk and round(turn.risk, 4) for turn in turns]
    assert {(each["session_id"], each["extend_trace_retention"]) for each in feedback} == {(PROJECT, False)}
    assert ("C-3003" in json.dumps(feedback)) is include_text


def test_a_refusal_from_langsmith_only_warns(monitor, caplog):
    with langsmith_server(401) as (client, _):
        play(handler := UQCallbackHandler(monitor, sinks=[LangSmithSink(client=client, project="shop")]))
        handler.flush()
    assert len(handler.assessments("t1")) == 5 and "feedback was not sent" in caplog.text


def test_what_is_not_a_sink_is_refused():
    with pytest.raises(InputError, match="sinks must be"):
        UQCallbackHandler(sinks=[OpenTelemetrySink])
