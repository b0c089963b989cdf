"""The stub model and the free ports of these tests and of the benchmarks, where this file is linked."""

import json
import re
import socket
from collections.abc import Callable, Mapping
from typing import Any

Numbered = list[tuple[int, str]]
Reply = Callable[[str, Numbered], Any]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def thing_in(question: str) -> str:
    return question.removeprefix("What is the ").removesuffix("?")


def plan(*things: str) -> Any:
    steps = [{"question": f"What is the {thing}?", "product": thing.split()[0], "scope": thing} for thing in things]
    return {"steps": steps, "complexity": 0.5}


def careful(form: str, question: str, numbered: Numbered) -> Any:
    """Answers "What is the THING?" from "The THING is VALUE."."""
    opening = f"The {thing_in(question)} is "
    found = [(n, text) for n, text in numbered if text.startswith(opening)]
    findings = [{"sentences": [n], "claim": text, "answer": text[len(opening) : -1]} for n, text in found]
    claims = [{"text": text, "findings": [n], "kind": "fact"} for n, text in numbered]
    return {
        "plan": plan("tower", "keeper of #1"),
        "follow_up": {"rewrite": False, "question": question, "evidence": [n for n, _ in found]},
        "research": {"findings": findings, "action": "finish"},
        "verdict": {"supported": True, "relevant": True},
        "reasoning": {"follows": True},
        "report": {"sections": [{"heading": "Findings", "claims": claims}], "answer": ""},
        "coverage": {"gaps": [], "coverage": 1},
        "clarify": {"ask": []},
        "outline": {"outline": []},
        "queries": {"queries": [f"{question} again"]},
        "rewrite": {"text": ""},
    }.get(form, {})


class Prompt:
    """A chat request. Four characters count as a token."""

    def __init__(self, body: bytes) -> None:
        request = json.loads(body)
        self.form: str = request["response_format"]["json_schema"]["name"]
        self.text = "\n".join(own["content"] for own in request["messages"] if own["role"] == "user")
        self.question = self.text.rsplit("Question: ", 1)[-1].split("\n")[0]
        self.tokens = sum(len(message["content"]) for message in request["messages"]) // 4

    def careful_reply(self, numbered: Numbered) -> Any:
        if self.form == "second_answer":
            return {"answer": " ".join(re.findall(r"^- (.*)$", self.text, re.MULTILINE))}
        return careful(self.form, self.question, numbered)

    def completion(self, replies: Mapping[str, Reply]) -> Any:
        """`replies` takes the place of the careful ones, form by form."""
        numbered = [(int(n), text) for n, text in re.findall(r"^\[(\d+)\] (.*)$", self.text, re.MULTILINE)]
        own = replies.get(self.form)
        text = json.dumps(own(self.question, numbered) if own else self.careful_reply(numbered))
        usage = {"prompt_tokens": self.tokens, "completion_tokens": len(text) // 4}
        return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": usage}
