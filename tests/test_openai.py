"""The official SDK, with only its base_url changed. It checks every reply against its own types."""

import json

import openai
import pytest
from harness import eventually

FILES = [{"type": "file_search", "vector_store_ids": ["facts"]}]
QUESTION = {"model": "o3-deep-research", "input": "Tell me about the 🗼 tower [1] and its keeper", "tools": FILES}


@pytest.fixture
def responses(service):
    key = service.require_key()
    return openai.OpenAI(base_url=f"{service.url}/v1", api_key=key, _strict_response_validation=True).responses


def test_a_background_response_is_polled_to_a_report_with_citations(service, responses):
    service.collect(
        [{"title": "Lamps", "url": "https://example.com/lamp", "text": "The keeper of Skarn is Ilse Varn."}]
    )
    started = responses.create(**QUESTION, background=True, metadata={"for": "a talk"}, max_tool_calls=9)
    assert (started.status, started.model, started.metadata) == ("queued", "o3-deep-research", {"for": "a talk"})
    done = eventually(lambda: (own := responses.retrieve(started.id)).status == "completed" and own)
    assert "The tower is Skarn. [1]" in done.output_text and done.usage.total_tokens > 0
    notes = done.output[-1].content[0].annotations
    assert [done.output_text[note.start_index : note.end_index] for note in notes] == ["[1]", "[2]"]
    assert notes[0].url.startswith(f"{service.url}/#/jobs/") and "https://example.com/lamp" in [n.url for n in notes]
    assert responses.cancel(started.id).status == "completed"
    follow_up = responses.create(model="any", input="And the tower again?", previous_response_id=started.id)
    assert "Ilse Varn" in follow_up.output_text
    service.collect(["The tower is Holm."], "other")
    elsewhere = [{"type": "file_search", "vector_store_ids": ["other"]}]
    assert "Holm" in responses.create(**QUESTION | {"tools": elsewhere}, previous_response_id=started.id).output_text


def test_a_stream_is_resumed_after_a_restart_with_nothing_lost_or_doubled(service, responses):
    service.model.held = {"keeper"}
    seen = []
    with pytest.raises(openai.APIError, match="interrupted"):
        for event in responses.create(**QUESTION, background=True, stream=True):
            seen.append(event)
            if "keeper" in getattr(event, "delta", ""):
                service.stop()
    service.model.held.clear()
    service.start()
    own = seen[0].response.id
    seen += responses.retrieve(own, stream=True, starting_after=seen[-1].sequence_number)
    assert [event.sequence_number for event in seen] == list(range(len(seen)))
    assert seen == list(responses.retrieve(own, stream=True))
    text = "".join(event.delta for event in seen if event.type == "response.output_text.delta")
    with responses.stream(response_id=own, starting_after=3) as stream:
        assert stream.get_final_response().output_text == text == responses.retrieve(own).output_text


def test_messages_a_schema_and_a_cancellation(service, responses):
    said = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "input_text", "text": "Skarn"}]},
    ]
    schema = {"type": "object", "properties": {"keeper": {"type": "string"}}}
    shape = {"format": {"type": "json_schema", "name": "tower", "schema": schema}}
    answer = responses.create(model="any", input=said, tools=FILES, text=shape)
    assert list(json.loads(answer.output_text)) == ["keeper"]
    assert any("Be brief." in prompt for prompt in service.model.prompts)

    service.model.held = {"tower"}
    own = responses.create(**QUESTION, background=True).id
    assert [responses.cancel(own).status for _ in range(2)] == ["cancelled"] * 2
    assert list(responses.retrieve(own, stream=True))[-1].response.status == "cancelled"
    responses.delete(own)
    with pytest.raises(openai.NotFoundError):
        responses.retrieve(own)


def test_web_searches_are_listed_and_a_failure_is_told(responses):
    # The stand-in for Wikipedia answers 404 to everything.
    events = list(
        responses.create(model="any", input="What is the tower?", tools=[{"type": "web_search"}], stream=True)
    )
    assert events[-1].type == "response.failed" and "404" in events[-1].response.error.message
    assert [item.action.query for item in events[-1].response.output if item.type == "web_search_call"]


def test_errors_name_their_cause(service, responses):
    image = [{"role": "user", "content": [{"type": "input_image", "image_url": "x"}]}]
    for change, cause in [
        ({"tools": [{"type": "mcp"}]}, "`mcp` is not"),
        ({"input": " "}, "empty"),
        ({"input": image}, "only text"),
    ]:
        with pytest.raises(openai.BadRequestError) as refusal:
            responses.create(**QUESTION | change)
        assert cause in refusal.value.body["message"]
    own = responses.create(**QUESTION, background=True).id
    for key, error in [("wrong", openai.AuthenticationError), (service.require_key("other"), openai.NotFoundError)]:
        with pytest.raises(error):
            openai.OpenAI(base_url=f"{service.url}/v1", api_key=key).responses.retrieve(own)


def test_a_call_that_the_sdk_repeats_after_a_timeout_starts_no_second_job(service):
    service.model.held = {"tower"}
    client = openai.OpenAI(base_url=f"{service.url}/v1", api_key="unused", timeout=1, max_retries=2)
    with pytest.raises(openai.APITimeoutError):
        client.responses.create(**QUESTION)
    assert len(service.call("jobs")["items"]) == 1
