"""A model, a search engine and its pages, on loopback. Every call takes the same time.

They know one kind of fact: "The THING is VALUE.", which answers "What is the THING?".
"""

import asyncio
import json
import re
import threading
import zlib
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

from stub import Numbered, Prompt, plan, thing_in

SITES = 16
FILLER = "<p>Ships have passed this coast for centuries, and its records are kept in the town by the harbour.</p>" * 6
DIAMOND = ["tower", "keeper of #1", "height of #1", "colour of #1", "home of #2 by #3 and #4"]


def fact(thing: str) -> str:
    return f"The {thing} is Mark{zlib.crc32(thing.encode()) % 997}."


def planned(question: str, _: Numbered) -> Any:
    return plan(*([thing_in(question)] if question.startswith("What is") else DIAMOND))


class StandIns:
    def __init__(self, delay: float) -> None:
        self.delay, self.waiting = delay, 0
        self.prompts: list[tuple[str, int]] = []
        self.loop = asyncio.new_event_loop()
        listen = (asyncio.start_server(self.serve, "127.0.0.1", 0, backlog=4096) for _ in range(SITES))
        self.servers = [self.loop.run_until_complete(server) for server in listen]
        self.urls = [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}" for server in self.servers]
        self.settings = {"model": "openai:stub", "model_base_url": f"{self.urls[0]}/v1", "searxng_url": self.urls[0]}
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def answer(self, path: str, body: bytes) -> tuple[str, str]:
        query = parse_qs(urlsplit(path).query).get("q", [""])[0]
        if path.startswith("/v1/"):
            prompt = Prompt(body)
            self.prompts.append((prompt.form, prompt.tokens))
            return "application/json", json.dumps(prompt.completion({"plan": planned}))
        if path.startswith("/search"):
            first = zlib.crc32(query.encode())
            urls = [f"{self.urls[(first + n) % SITES]}/page?{urlsplit(path).query}" for n in range(4)]
            return "application/json", json.dumps({"results": [{"url": url, "title": "Coast"} for url in urls]})
        if path.startswith("/page"):
            return "text/html", f"<title>Coast</title><article><p>{fact(thing_in(query))}</p>{FILLER}</article>"
        return "text/plain", ""

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                due = self.loop.time() + self.delay
                length = re.search(r"content-length: (\d+)", head, re.IGNORECASE)
                kind, text = self.answer(head.split()[1], await reader.readexactly(int(length[1]) if length else 0))
                self.waiting += 1
                await asyncio.sleep(due - self.loop.time())
                self.waiting -= 1
                body = text.encode()
                writer.write(
                    f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body
                )
        writer.close()
