"""A plan as a Mermaid flowchart."""

import re

from argus.core.plan.graph import END, FAIL, NEXT, Kind, Plan, Task
from argus.core.text import headline

_SHAPES: dict[Kind, str] = {"goal": '("{}")', "run": '["{}"]', "ask": '{{"{}"}}', "effect": '[["{}"]]'}
_ENDS = {END: 'finish(["end"])', FAIL: 'failed(["fail"])'}


def mermaid(plan: Plan) -> str:
    nodes = {task.id: f"t{number}" for number, task in enumerate(plan.tasks, 1)}
    targets = nodes | _ENDS
    lines = [nodes[task.id] + _SHAPES[task.kind].format(_label(task)) for task in plan.tasks]
    for task in plan.tasks:
        lines += [f"{nodes[need]} --> {nodes[task.id]}" for need in task.needs]
        for outcome, route in task.on.items():
            if route.most:
                lines.append(f'{nodes[task.id]} -. "{outcome}, at most {route.most}x" .-> {nodes[route.to]}')
            if route.onward != NEXT and not (route.most and route.then == FAIL):
                lines.append(f'{nodes[task.id]} -- "{"then " * bool(route.most)}{outcome}" --> {targets[route.onward]}')
    return "\n    ".join(["flowchart TD", *lines])


def _label(task: Task) -> str:
    over = task.each and task.each.over
    each = [f"for each of {len(over) if isinstance(over, tuple) else over}"] if task.each else []
    return "<br>".join(map(_escaped, [task.id, headline(task.title, 40), *each]))


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .,…-]", lambda mark: f"#{ord(mark[0])};", text)
