"""pydantic-ai on Temporal, both with default settings. Usage: pydantic_ai_temporal.py BASE_URL TEMPORAL_PROGRAM"""

import asyncio
import sys

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.durable_exec.temporal import PydanticAIPlugin, PydanticAIWorkflow, TemporalDurability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from temporalio import workflow
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import UnsandboxedWorkflowRunner, Worker


async def bash(command: str) -> str:
    """Run a shell command."""
    process = await asyncio.create_subprocess_shell(command, stdout=asyncio.subprocess.PIPE)
    return (await process.communicate())[0].decode()


model = OpenAIChatModel("instant", provider=OpenAIProvider(base_url=sys.argv[1], api_key="none"))
agent = Agent(model, name="worker", tools=[bash], capabilities=[TemporalDurability()])


@workflow.defn
class Work(PydanticAIWorkflow):
    __pydantic_ai_agents__ = [agent]

    @workflow.run
    async def run(self) -> str:
        return (await agent.run("Do the work.", usage_limits=UsageLimits(request_limit=None))).output


async def main() -> None:
    start = WorkflowEnvironment.start_local(
        dev_server_existing_path=sys.argv[2],
        dev_server_extra_args=["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
        plugins=[PydanticAIPlugin()],
    )
    # Unsandboxed, which can only favour the peer, so that this one file can hold it all.
    async with (
        await start as server,
        Worker(server.client, task_queue="work", workflows=[Work], workflow_runner=UnsandboxedWorkflowRunner()),
    ):
        await server.client.execute_workflow(Work.run, id="work", task_queue="work")


asyncio.run(main())
