"""A real MCP server with one search tool, whose behaviour the query chooses."""

import os

from mcp.server import MCPServer

server = MCPServer("wire", log_level="ERROR")


@server.tool()
def search(query: str, since: str = "") -> list[dict[str, str]]:
    """Searches the wire."""
    if query == "crash":
        os._exit(1)
    if query == "fail":
        raise RuntimeError("the index is down")
    if query == "nothing":
        return []
    text = f"Since {since}; key {os.environ.get('WIRE_KEY')}; other {os.environ.get('OTHER_KEY')}."
    return [
        {
            "link": f"https://wire.example/{os.getpid()}",
            "headline": query,
            "date": "16 Sep 2025",
            "body": text,
        }
    ]


if __name__ == "__main__":
    server.run()
