"""An ACP agent that sends the messages in its argument, and then says what came back.

It holds what it gets to the protocol's schema.
"""

import json
import select
import subprocess
import sys

from acp import schema

REQUESTS = {
    "initialize": schema.InitializeRequest,
    "session/new": schema.NewSessionRequest,
    "session/prompt": schema.PromptRequest,
}


def conforming(kind, sent):
    assert kind.model_validate(sent).model_dump(mode="json", by_alias=True, exclude_unset=True) == sent


def send(**message):
    print(json.dumps(message), flush=True)


def list_tools(server, password):
    env = {each["name"]: password or each["value"] for each in server["env"]}
    with subprocess.Popen([server["command"], *server["args"]], env=env, stdin=-1, stdout=-1, text=True) as relay:
        print(json.dumps({"id": 1, "method": "tools/list"}), file=relay.stdin, flush=True)
        try:
            return relay.stdout.readline() if select.select([relay.stdout], [], [], 3 if password else 60)[0] else None
        finally:
            relay.kill()


print("A banner, which is not JSON.", flush=True)
for request in map(json.loads, sys.stdin):
    conforming(REQUESTS[request["method"]], request["params"])
    if request["method"] == "session/new":
        (server,) = request["params"]["mcpServers"]
    if request["method"] != "session/prompt":
        send(id=request["id"], result={"sessionId": "s"})
        continue
    heard = []
    for message in json.loads(sys.argv[1]):
        if "exit" in message:
            sys.exit(message["exit"])
        if "password" in message:
            heard.append(list_tools(server, message["password"]))
            continue
        send(**message)
        if "id" in message:
            heard.append(json.loads(sys.stdin.readline()))
            if "result" in heard[-1]:
                conforming(schema.RequestPermissionResponse, heard[-1]["result"])
    chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": json.dumps(heard)}}
    send(method="session/update", params={"update": chunk})
    send(id=request["id"], result={"stopReason": "end_turn", "usage": {"totalTokens": 50, "outputTokens": 8}})
