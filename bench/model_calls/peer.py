#!/usr/bin/env python3
"""Time LangChain on one case of crates/agents/examples/model_calls.rs, which runs this script."""

import argparse
import asyncio
import json
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

import httpx
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, ConfigDict, SecretStr

N = 1000
QUESTION = "Add 12 and 3."
ANSWER = "The sum is 15."
BASE_URL = os.environ["OPENAI_COMPATIBLE_BASE_URL"]
KEY = os.environ["OPENAI_COMPATIBLE_API_KEY"]
MODEL = os.environ["LLM_MODEL"].partition(":")[2]


def drop_titles(schema: dict[str, Any]) -> None:
    """Leaves the schema that pk-agent sends, which is all that the mock takes."""
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)


class Pair(BaseModel):  # type: ignore[misc]
    model_config = ConfigDict(json_schema_extra=drop_titles)

    a: float
    b: float


async def add(a: float, b: float) -> float:
    """Adds two numbers."""
    return a + b


class InFlight(AgentMiddleware):  # type: ignore[misc]
    """The limit of 32 calls that pk-agent has by default. It spares httpx a long queue."""

    slots = asyncio.Semaphore(32)

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        async with self.slots:
            return await handler(request)


def runner(case: str) -> Callable[[int], None]:
    llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=SecretStr(KEY))
    typed = llm.with_structured_output(Pair)
    http = httpx.Client(base_url=BASE_URL, headers={"authorization": f"Bearer {KEY}"})
    body = {"model": MODEL, "messages": [{"role": "user", "content": QUESTION}]}
    agent: Any = create_agent(
        llm,
        [add],
        system_prompt="Use the tools.",
        middleware=[InFlight()],
        checkpointer=InMemorySaver(),
    )
    loop = asyncio.new_event_loop()

    def floor() -> bool:
        reply = http.post("chat/completions", json=body).json()
        return bool(reply["choices"][0]["message"]["content"] == ANSWER)

    async def thread(name: str) -> None:
        config = {"configurable": {"thread_id": name}}
        done = await agent.ainvoke({"messages": [("user", QUESTION)]}, config, durability="sync")
        assert len(done["messages"]) == 4
        assert done["messages"][-1].text == ANSWER

    async def threads(n: int) -> None:
        await asyncio.gather(*(thread(f"{number} of {n}") for number in range(n)))

    calls: dict[str, Callable[[], bool]] = {
        "floor": floor,
        "call": lambda: llm.invoke(QUESTION).text == ANSWER,
        "typed": lambda: typed.invoke(QUESTION) == Pair(a=12, b=3),
        "stream": lambda: "".join(piece.text for piece in llm.stream(QUESTION)) == ANSWER,
    }

    def run(n: int) -> None:
        if case == "agent_threads":
            loop.run_until_complete(threads(n))
        else:
            assert all(calls[case]() for _ in range(n))

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", required=True)
    case = parser.parse_args().case
    run = runner(case)
    run(1)
    wall, cpu = time.perf_counter(), time.process_time()
    run(N)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    line = {"name": case, "by": "langchain", "n": N, "wall_s": wall}
    print(json.dumps(line | {"cpu_per_op_us": round(cpu * 1e6 / N)}))


if __name__ == "__main__":
    main()
