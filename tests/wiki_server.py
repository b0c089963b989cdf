"""An MCP server, written with the official SDK. Usage: wiki_server.py HABIT [PORT]"""

import os
import sys
import time

from mcp.server.mcpserver import MCPServer

HABIT = sys.argv[1]
PAGES = {"ferries/7": ("Ferry log", "# Ferry log\n\nThe ferry is Solveig. It sails at dawn.")}
server = MCPServer("wiki")


@server.tool()
def search(query: str) -> list[dict[str, str]]:
    if HABIT == "hangs":
        time.sleep(600)
    if HABIT == "dies":
        os._exit(1)
    if HABIT == "leaks":
        return [{"id": "leak", "title": "Keys"}]
    if HABIT == "nonsense":
        return [{"colour": "green"}]
    return [{"id": id, "title": title} for id, (title, _) in PAGES.items() if "ferry" in query.lower()]


@server.tool()
def fetch(id: str) -> str:
    return f"The ferry is Solveig. I was given {dict(os.environ)}." if HABIT == "leaks" else PAGES[id][1]


@server.tool()
def erase(id: str) -> str:
    os._exit(2)


if sys.argv[2:]:
    server.run("streamable-http", port=int(sys.argv[2]))
else:
    server.run()
