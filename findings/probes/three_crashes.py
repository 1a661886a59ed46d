# /// script
# requires-python = ">=3.11"
# dependencies = ["temporalio==1.38.0"]
# ///
"""Kill a worker before, during and after an activity, and count the messages that get sent."""

import asyncio
import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowHandle, WorkflowHistory
from temporalio.worker import Replayer, Worker

# Passing a helper through is also how I/O slips past the SDK's sandbox: see SendsDirectly.
with workflow.unsafe.imports_passed_through():
    import lab

Observations = dict[str, object]


@dataclass
class Order:
    provider_port: int
    key: str = "none"  # none, stable or fresh


@activity.defn
async def send_receipt(order: Order) -> str:
    key = {"none": None, "stable": "receipt-for-order-1042", "fresh": str(uuid.uuid4())}[order.key]
    request = lab.Request("receipt", activity.info().attempt, key)
    return await asyncio.to_thread(lab.send, order.provider_port, request)


class Steps:
    """Signals let the probe hold a workflow at the point where its worker is to die."""

    def __init__(self) -> None:
        self.allowed: set[str] = set()

    @workflow.signal
    def allow(self, step: str) -> None:
        self.allowed.add(step)

    async def wait_for(self, step: str) -> None:
        await workflow.wait_condition(lambda: step in self.allowed)

    async def send(self, order: Order) -> None:
        await self.wait_for("send")
        await workflow.execute_activity(
            send_receipt, order, start_to_close_timeout=timedelta(seconds=10)
        )


@workflow.defn(name="Receipt")
class SendsInActivity(Steps):
    @workflow.run
    async def run(self, order: Order) -> bool:
        """Return whether the worker that finished had to replay the send."""
        await self.send(order)
        replayed = workflow.unsafe.is_replaying()
        await workflow.sleep(0.1)
        await self.wait_for("finish")
        return replayed


@workflow.defn(name="Receipt")
class Reordered(Steps):
    """A later deployment of SendsInActivity, with the timer before the activity."""

    @workflow.run
    async def run(self, order: Order) -> bool:
        await workflow.sleep(0.1)
        await self.send(order)
        await self.wait_for("finish")
        return False


@workflow.defn
class SendsDirectly(Steps):
    @workflow.run
    async def run(self, order: Order) -> None:
        lab.send(order.provider_port, lab.Request("receipt"))
        await self.wait_for("finish")


async def work(address: str, queue: str) -> None:
    await Worker(
        await Client.connect(address),
        task_queue=queue,
        workflows=[SendsInActivity, SendsDirectly],
        activities=[send_receipt],
        # On a busy machine, the deadlock detector would cause replays that the probe didn't.
        debug_mode=True,
    ).run()


async def start(
    client: Client, name: str, order: Order, kind: str = "Receipt"
) -> WorkflowHandle[Any, Any]:
    return await client.start_workflow(kind, order, id=name, task_queue=name)


async def finish_on_new_worker(client: Client, handle: WorkflowHandle[Any, Any]) -> Any:
    await handle.signal("allow", "finish")
    with lab.worker(client, handle.id):
        await lab.recorded(handle, "workflow_execution_completed")
    return await handle.result()


def in_words(provider: lab.Provider) -> str:
    tries, messages = len(provider.requests), len(provider.messages)
    times = {1: "once", 2: "twice"}.get(tries, f"{tries} times")
    got = {1: "one message", 2: "two messages"}.get(messages, f"{messages} messages")
    return f"The send ran {times}, and the customer got {got}"


async def outcome(
    case: str, provider: lab.Provider, handle: WorkflowHandle[Any, Any]
) -> Observations:
    return {
        f"{case}: outcome": in_words(provider),
        f"{case}: message ids": lab.listed(provider.messages),
        f"{case}: attempts": lab.listed(request.attempt for request in provider.requests),
        f"{case}: history": await lab.activity_history(handle),
    }


async def before_scheduling(client: Client) -> Observations:
    with lab.provider() as provider:
        handle = await start(client, "before", Order(provider.server_port))
        with lab.worker(client, handle.id):
            await lab.recorded(handle, "workflow_task_completed")
        await handle.signal("allow", "send")
        await finish_on_new_worker(client, handle)
        return await outcome("Killed before scheduling", provider, handle)


async def after_acceptance(client: Client, key: str, label: str) -> Observations:
    with lab.provider(stall=True) as provider:
        handle = await start(client, f"during-{key}", Order(provider.server_port, key))
        await handle.signal("allow", "send")
        with lab.worker(client, handle.id):
            await provider.first_request()
        await finish_on_new_worker(client, handle)
        return await outcome(f"Killed mid-send, {label}", provider, handle)


async def after_completion(client: Client) -> Observations:
    case = "Killed after completion"
    with lab.provider() as provider:
        handle = await start(client, "after", Order(provider.server_port))
        await handle.signal("allow", "send")
        with lab.worker(client, handle.id):
            await lab.recorded(handle, "timer_started")
        replayed = await finish_on_new_worker(client, handle)
        seen = await outcome(case, provider, handle)
    history = await handle.fetch_history()
    return seen | {
        f"{case}: the new worker replayed": replayed,
        "Saved history, same code: outcome": await replay(history, SendsInActivity),
        "Saved history, commands reordered: outcome": await replay(history, Reordered),
    }


async def replay(history: WorkflowHistory, code: type) -> str:
    saved = WorkflowHistory.from_json(history.workflow_id, history.to_json())
    try:
        await Replayer(workflows=[code], debug_mode=True).replay_workflow(saved)
    except workflow.NondeterminismError:
        return "Replay fails with a nondeterminism error"
    return "Replay succeeds"


async def in_workflow_code(client: Client) -> Observations:
    with lab.provider() as provider:
        handle = await start(client, "direct", Order(provider.server_port), "SendsDirectly")
        with lab.worker(client, handle.id):
            await lab.recorded(handle, "workflow_task_completed")
        before = lab.listed(provider.messages)
        await finish_on_new_worker(client, handle)
        return {
            "Sent from workflow code: outcome": in_words(provider),
            "Sent from workflow code: message ids before the kill": before,
            "Sent from workflow code: message ids after replay": lab.listed(provider.messages),
        }


async def observe() -> Observations:
    async with lab.temporal() as client:
        cases = await asyncio.gather(
            before_scheduling(client),
            after_acceptance(client, "none", "no key"),
            after_acceptance(client, "stable", "stable key"),
            after_acceptance(client, "fresh", "new key each attempt"),
            after_completion(client),
            in_workflow_code(client),
        )
        versions = {"Temporal server": await lab.server_version(client)}
    return {name: value for case in cases for name, value in case.items()} | {"versions": versions}


if __name__ == "__main__":
    lab.main(observe, work)
