"""Jobs over MCP servers that are written with the official SDK."""

import json
import subprocess
import sys
from pathlib import Path

from harness import eventually, is_listening, planned
from stub import free_port

SERVER = [sys.executable, str(Path(__file__).with_name("wiki_server.py"))]
TOKEN = "wiki-token-0123456789"


def connector(name, **fields):
    fields = {"tenants": ["default"], "seconds": 60} | fields
    lines = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
    return "\n".join([f"[connectors.{name}]", *lines, "search.tool = 'search'", "read.tool = 'fetch'", ""])


def test_servers_are_cited_and_those_that_fail_leave_a_warning(site):
    port = free_port()
    habits = ["works", "dies", "nonsense", "leaks"]
    (site.folder / "inquiro.toml").write_text(
        connector("web", url=f"http://127.0.0.1:{port}/mcp?key=in-the-address", allow="127.0.0.1")
        + connector("hangs", command=[*SERVER, "hangs"], seconds=5)
        + connector("babbles", command=["sh", "-c", "echo hello; echo '{\"id\": []}'"])
        + connector("missing", command=["no-such-program"])
        + "".join(connector(habit, command=[*SERVER, habit]) for habit in habits)
        + f"env.WIKI_TOKEN = '{TOKEN}'"
    )
    site.start(OPENAI_API_KEY="model-key-0123456789").collect()

    def ask(**sources):
        job = site.research(sources=sources, plan=planned(ferry="ferry", tower="tower"), max_iterations=1)
        return site.call(f"jobs/{job}"), site.call(f"jobs/{job}/report")

    def assert_cited(name):
        job, report = ask(connectors=[name])
        [citation] = [own for own in report["citations"] if own["quote"] == "The ferry is Solveig."]
        source = site.call(f"jobs/{job['id']}/sources/{citation['source_id']}")
        assert (source["connector"], source["document_id"], source["title"]) == (name, "ferries/7", "Ferry log")
        assert source["text"][citation["start"] : citation["end"]] == citation["quote"]
        assert job["warnings"] == []

    assert_cited("works")
    # The second server knows nothing of the first one's session.
    for _ in range(2):
        with subprocess.Popen([*SERVER, "works", str(port)]) as over_http:
            try:
                eventually(lambda: is_listening(port))
                assert_cited("web")
            finally:
                over_http.kill()

    broken = ["hangs", "dies", "nonsense", "babbles", "missing", "web"]
    job, report = ask(connectors=[*broken, "works"], collections=["facts"])
    assert [claim["text"] for claim in report["claims"]] == ["The ferry is Solveig.", "The tower is Skarn."]
    assert "in-the-address" not in json.dumps([job, report])
    for name in broken:
        assert any(f"the search of {name} failed" in own["message"] for own in job["warnings"]), job["warnings"]

    job, report = ask(connectors=["leaks"])
    text = site.call(f"jobs/{job['id']}/sources/{report['sources'][0]['id']}")["text"]
    assert "'WIKI_TOKEN': '[secret]'" in text and "model-key" not in text
    assert not any(TOKEN in prompt for prompt in site.model.prompts)
