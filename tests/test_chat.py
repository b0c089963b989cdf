"""OpenAI's own client against the chat protocol."""

import re

import openai
import pytest
from harness import eventually

MODEL = "inquiro/facts"


@pytest.fixture
def client(service):
    def follow_up(question, numbered):
        known = [number for number, text in numbered if "keeper" in text]
        return {"rewrite": question == "Shorter", "question": "What is the keeper of Skarn?", "evidence": known}

    service.model.replies["follow_up"] = follow_up
    return openai.OpenAI(base_url=f"{service.url}/v1", api_key="unused", max_retries=0)


def say(client, messages, text, is_streamed):
    messages.append({"role": "user", "content": text})
    if is_streamed:
        with client.chat.completions.stream(
            model=MODEL, messages=messages, stream_options={"include_usage": True}
        ) as s:
            completion = s.get_final_completion()
    else:
        completion = client.chat.completions.create(model=MODEL, messages=messages, max_tokens=16)
    assert completion.choices[0].finish_reason == "stop" and completion.usage.total_tokens > 0
    messages.append({"role": "assistant", "content": completion.choices[0].message.content})
    return completion.choices[0].message


@pytest.mark.parametrize("is_streamed", [False, True])
def test_three_turns_are_one_thread_with_citations_as_links(service, client, is_streamed):
    messages = [{"role": "system", "content": "Be plain."}]
    turns = ["Tell me about the tower and its keeper", "Who keeps it?", "Shorter"]
    first, second, third = [say(client, messages, text, is_streamed) for text in turns]
    jobs = service.call("jobs")["items"][::-1]
    assert [(job["query"], job["thread"]) for job in jobs] == [(text, jobs[0]["id"]) for text in turns]
    assert [job["usage"]["searches"] for job in jobs] == [2, 0, 0]
    assert rf"The tower is Skarn. [\[1\]]({service.url}/#/jobs/{jobs[0]['id']}/report/1)" in first.content
    assert not re.search(r"^\[1\]: ", first.content, re.MULTILINE)
    for later in [second, third]:
        assert "Ilse Varn" in later.content and "The tower is" not in later.content
    if is_streamed:
        assert "Researching ` What is the tower? `" in first.reasoning_content


def test_a_connection_that_is_lost_loses_no_job_and_the_same_request_joins_it(service, client):
    service.model.held = {"keeper"}
    asked = {"model": MODEL, "messages": [{"role": "user", "content": "Tell me about the tower and its keeper"}]}
    with client.chat.completions.create(**asked, stream=True) as chunks:
        assert any("keeper" in getattr(chunk.choices[0].delta, "reasoning_content", "") for chunk in chunks)
    service.model.held.clear()
    eventually(lambda: service.call("jobs?status=completed")["items"])
    assert "Ilse Varn" in client.chat.completions.create(**asked).choices[0].message.content
    assert len(service.call("jobs")["items"]) == 1


def test_models_are_the_web_and_each_collection_and_a_failure_is_told(service, client):
    assert [model.id for model in client.models.list()] == ["inquiro", MODEL]
    assert client.models.retrieve(MODEL).id == MODEL
    messages = [{"role": "user", "content": "What is the tower?"}]
    for model in ["inquiro/fact", "gpt"]:
        with pytest.raises(openai.NotFoundError, match=f"no model `{model}`") as refusal:
            client.chat.completions.create(model=model, messages=messages)
        assert refusal.value.code == "model_not_found"
    # The stand-in for Wikipedia answers 404 to everything.
    with pytest.raises(openai.APIError, match=r"research failed.*404"):
        list(client.chat.completions.create(model="inquiro", messages=messages, stream=True))


def test_a_response_keeps_to_its_caps_on_tool_calls_and_output(service, client):
    files = [{"type": "file_search", "vector_store_ids": ["facts"]}]
    response = client.responses.create(
        model="any", input="Tell me about the tower", tools=files, max_tool_calls=1, max_output_tokens=4000
    )
    assert (response.max_tool_calls, "The tower is Skarn." in response.output_text) == (1, True)
    [job] = service.call("jobs")["items"]
    assert (job["usage"]["searches"], job["budget"]["output_tokens"]) == (1, 4000)
