"""Calls each of the agent's tools through the MCP SDK, after opening in the way that is named, and prints the results."""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

CALLS = {
    "diagnose": {"log": "RuntimeError: CUDA error: invalid device ordinal"},
    "check_host": {},
    "explain": {"cause": "driver.too-old"},
}


async def main(agent, opening):
    server = StdioServerParameters(command=agent, args=["mcp"])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await getattr(session, opening)()
        said = {"tools": [tool.name for tool in (await session.list_tools()).tools]}
        for name, arguments in CALLS.items():
            said[name] = (await session.call_tool(name, arguments)).structured_content
    print(json.dumps(said))


asyncio.run(main(*sys.argv[1:]))
