"""The official MCP client, over both transports."""

import asyncio
import urllib.error

import pytest
from harness import BINARY
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client


async def research(transport, mode):
    async with Client(transport, mode=mode) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            return result.structured_content or (result.is_error, result.content[0].text)

        assert len((await client.list_tools()).tools) == 8
        [hit, *_] = (await call("search", query="Who is the keeper?", collections=["facts"]))["items"]
        assert "Ilse Varn" in hit["text"] and hit["collection"] == "facts"
        assert await call("list_collections") == {"collections": [{"name": "facts", "documents": 2}], "connectors": []}
        job = {
            "job_id": (await call("start_research", query="Tell me about the tower", collections=["facts"]))["job_id"]
        }
        followed = await call("follow_research", **job)
        assert (followed["status"], followed["subtasks"][1]["answer"]) == ("completed", "Ilse Varn")
        assert "The tower is Skarn. [1]" in (await call("get_report", **job))[1]
        evidence = await call("get_evidence", **job, citation=1)
        assert [evidence[part] for part in ["before", "quote", "after"]] == [
            "🗼 灯台 notes.\n\n",
            "The tower is Skarn.",
            " It stands on a cape.",
        ]
        later = await call("start_research", query="What is the keeper of Skarn?", parent=job["job_id"])
        assert (await call("follow_research", job_id=later["job_id"]))["status"] == "completed"
        [found] = (await call("list_research", q="what KEEPER", thread=job["job_id"], status="completed"))["jobs"][:1]
        assert (found["job_id"], found["parent"]) == (later["job_id"], job["job_id"])
        assert (await call("list_research", q="no such & words"))["jobs"] == []
        assert await call("get_evidence", **job, citation=9) == (True, "the report has no citation 9")
        assert await call("get_report", job_id="../collections") == (True, "there is no such job")
        assert (await call("stop_research", **job))[0] is True
        assert await call("start_research", query=" ") == (True, "`query` is empty")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_with_a_key(service, mode):
    key, service.key = service.require_key(), None
    with pytest.raises(urllib.error.HTTPError, match="401"):
        service.open("/mcp", {})
    http = create_mcp_http_client(headers={"Authorization": f"Bearer {key}"})
    asyncio.run(research(streamable_http_client(f"{service.url}/mcp", http_client=http), mode))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_stdio_with_no_service(service, mode):
    service.stop()
    asyncio.run(
        research(stdio_client(StdioServerParameters(command=BINARY, args=["mcp"], env=service.variables)), mode)
    )
