# /// script
# requires-python = ">=3.11"
# dependencies = ["temporal-agent-harness==0.4.0", "temporalio==1.38.0", "pydantic==2.14.4"]
# ///
"""Interrupt a harness tool after its side effect, and count how often the effect happens.

The agent's handler calls the tool as a model's tool call would, so no model is needed.
"""

import asyncio
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowHandle
from temporalio.common import RetryPolicy
from temporalio.contrib.workflow_streams import WorkflowStream
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    import lab
    from pydantic import BaseModel
    from temporal_agent_harness.harness import AgentWorkflowRunner, agent
    from temporal_agent_harness.harness.agent_protocol import (
        AgentConfig,
        TextReply,
        ToolApprovalPolicy,
    )
    from temporal_agent_harness.plugin import AgentHarnessPlugin

Observations = dict[str, object]


async def send(port: int, text: str) -> str:
    return await asyncio.to_thread(lab.send, port, lab.Request(text, activity.info().attempt))


@agent.activity_tool_defn()
async def send_with_defaults(port: int, text: str) -> str:
    """Send a message."""
    return await send(port, text)


@agent.activity_tool_defn(
    activity_config=workflow.ActivityConfig(
        start_to_close_timeout=timedelta(seconds=30),
        retry_policy=RetryPolicy(maximum_attempts=1),
    )
)
async def send_once(port: int, text: str) -> str:
    """Send a message, with one attempt allowed."""
    return await send(port, text)


class Errand(BaseModel):
    """Which tool to call, and where the provider listens."""

    port: int
    once: bool


# Later releases have their own decorators in place of workflow.defn, workflow.init and `run`.
GENERATES_RUN = hasattr(agent, "init")


def define(cls: type) -> Any:
    return agent.defn(cls) if GENERATES_RUN else workflow.defn(agent.defn(cls))


@define
class Messenger:
    @(agent.init if GENERATES_RUN else workflow.init)
    def __init__(self, config: AgentConfig) -> None:
        self._runner = AgentWorkflowRunner(
            config,
            stream=WorkflowStream(),
            approval_policy_default=ToolApprovalPolicy.dangerously_skip_all(),
        )

    if not GENERATES_RUN:

        @workflow.run
        async def run(self, config: AgentConfig) -> None:
            await self._runner.run(self)

    @agent.accepts
    async def deliver(self, errand: Errand) -> TextReply:
        """Call one tool, once."""
        tool = send_once if errand.once else send_with_defaults
        return TextReply(text=await self._runner.run_tool("call-1", tool, errand.port, "hello"))


def plugins() -> list[AgentHarnessPlugin]:
    return [AgentHarnessPlugin(tools=[send_with_defaults, send_once])]


async def work(address: str, queue: str) -> None:
    client = await Client.connect(address, plugins=plugins())
    # On a busy machine, the deadlock detector would cause replays that the probe didn't.
    await Worker(client, task_queue=queue, workflows=[Messenger], debug_mode=True).run()


async def ask(
    client: Client, name: str, provider: lab.Provider, *, once: bool = False
) -> WorkflowHandle[Any, Any]:
    handle = await client.start_workflow("Messenger", AgentConfig(), id=name, task_queue=name)
    errand = Errand(port=provider.server_port, once=once)
    message = {"type": "deliver", "payload": errand.model_dump(), "expected_turn": 1}
    async with asyncio.timeout(lab.PATIENCE_SECONDS):
        await handle.execute_update("send_agent_message", message)
    await provider.first_request()
    return handle


async def close(handle: WorkflowHandle[Any, Any]) -> None:
    """Let the tool call end and the session close, so that no attempt is still to come."""
    await lab.recorded(handle, *lab.ACTIVITY_ENDS)
    await handle.signal("close")
    await lab.recorded(handle, "workflow_execution_completed")


async def outcome(
    case: str, provider: lab.Provider, handle: WorkflowHandle[Any, Any]
) -> Observations:
    effects = len(provider.messages)
    times = {1: "once", 2: "twice"}.get(effects, f"{effects} times")
    return {
        f"{case}: outcome": f"The tool's side effect happened {times}",
        f"{case}: effects": effects,
        f"{case}: history": await lab.activity_history(handle),
    }


async def killed_mid_tool(client: Client, label: str, *, once: bool) -> Observations:
    name = "once" if once else "defaults"
    with lab.provider(stall=True) as provider:
        with lab.worker(client, name):
            handle = await ask(client, name, provider, once=once)
        with lab.worker(client, name):
            await close(handle)
        return await outcome(f"Killed mid-tool, {label}", provider, handle)


async def slow_tool(client: Client) -> Observations:
    with lab.provider(stall=True) as provider:
        with lab.worker(client, "slow"):
            handle = await ask(client, "slow", provider)
            await close(handle)
        seen = await outcome("No crash, first attempt outlasts the timeout", provider, handle)
    [event] = await lab.events(handle, "activity_task_scheduled")
    scheduled = event.activity_task_scheduled_event_attributes
    return seen | {
        "Default timeout in seconds": scheduled.start_to_close_timeout.seconds,
        "Default limit on attempts": scheduled.retry_policy.maximum_attempts or "none",
    }


async def killed_after_tool(client: Client) -> Observations:
    with lab.provider() as provider:
        with lab.worker(client, "after"):
            handle = await ask(client, "after", provider)
            await lab.recorded(handle, "activity_task_completed")
        with lab.worker(client, "after"):
            await close(handle)
        return await outcome("Killed after the tool completed", provider, handle)


async def observe() -> Observations:
    async with lab.temporal(plugins=plugins()) as client:
        cases = await asyncio.gather(
            killed_mid_tool(client, "default settings", once=False),
            killed_mid_tool(client, "one attempt allowed", once=True),
            killed_after_tool(client),
            slow_tool(client),
        )
        versions = {"Temporal server": await lab.server_version(client)}
    return {name: value for case in cases for name, value in case.items()} | {"versions": versions}


if __name__ == "__main__":
    lab.main(observe, work)
