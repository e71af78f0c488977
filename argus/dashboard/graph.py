"""Laying a plan out from left to right.

A task stands one column after the last that leads to it. An edge that crosses columns has a lane of its own in each,
so that it never passes behind a task. Within a column, each thing stands near what leads to it. Loops run underneath.
"""

from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from argus.client.views.plans import Edge, PlanView, TaskView

WIDTH, HEIGHT = 184, 68
_LANE_HEIGHT = 12
_ROW_GAP, _COLUMN_GAP, _LABELLED_GAP = 16, 44, 96
_LOOP_GAP = 26
_MARGIN = 4


class Box(NamedTuple):
    task: TaskView
    x: float
    y: float


class Arrow(NamedTuple):
    edge: Edge
    path: str
    label_x: float
    label_y: float


class Drawing(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    lines: list[Arrow]
    box_size: tuple[int, int] = (WIDTH, HEIGHT)


class _Slot(NamedTuple):
    """A task in its own column, or in a later one, the lane that its edges share."""

    task: str
    column: int


def lay_out(plan: PlanView) -> Drawing:
    grid = _Grid(plan)
    loops = [edge for edge in plan.edges if edge.most]
    lines = [grid.forward(edge) for edge in grid.edges]
    lines += [grid.loop(edge, grid.height + _LOOP_GAP * number) for number, edge in enumerate(loops, 1)]
    homes = [grid.home(task.id) for task in plan.tasks]
    boxes = [Box(task, grid.left(at), grid.middle[at] - HEIGHT / 2) for task, at in zip(plan.tasks, homes, strict=True)]
    width = max(box.x for box in boxes) + WIDTH + grid.margin
    return Drawing(width, grid.height + _LOOP_GAP * len(loops) + 2 * _MARGIN + _LANE_HEIGHT * bool(loops), boxes, lines)


class _Grid:
    def __init__(self, plan: PlanView) -> None:
        self.edges = _merged([edge for edge in plan.edges if not edge.most])
        self.margin = _MARGIN + _COLUMN_GAP // 2 * any(edge.most for edge in plan.edges)
        self._step = WIDTH + (_LABELLED_GAP if any(edge.outcome for edge in self.edges) else _COLUMN_GAP)
        self._column = {task.id: 0 for task in plan.tasks}
        order = {task.id: number for number, task in enumerate(plan.tasks)}
        for edge in sorted(self.edges, key=lambda edge: order[edge.target]):
            self._column[edge.target] = max(self._column[edge.target], self._column[edge.source] + 1)
        feeders: dict[_Slot, set[_Slot]] = {self.home(task.id): set() for task in plan.tasks}
        for edge in self.edges:
            for before, after in pairwise(self._route(edge)):
                feeders.setdefault(after, set()).add(before)
        self.middle: dict[_Slot, float] = {}
        self.height = self._stack(feeders)

    def home(self, task: str) -> _Slot:
        return _Slot(task, self._column[task])

    def left(self, slot: _Slot) -> float:
        return self.margin + slot.column * self._step

    def forward(self, edge: Edge) -> Arrow:
        first, *lanes, last = self._route(edge)
        x, y = self.left(first) + WIDTH, self.middle[first]
        path = f"M{x},{y}"
        for slot in (*lanes, last):
            to_x, to_y = self.left(slot), self.middle[slot]
            path += f" C{(x + to_x) / 2},{y} {(x + to_x) / 2},{to_y} {to_x},{to_y}"
            label = (x + to_x) / 2, (y + to_y) / 2
            x, y = to_x + WIDTH, to_y
            path += f" H{x}" * (slot != last)
        return Arrow(edge, path, *label)

    def loop(self, edge: Edge, depth: float) -> Arrow:
        """Down and up in the gaps beside the two columns, where no task stands."""
        source, target = self.home(edge.source), self.home(edge.target)
        out, back, bend = self.left(source) + WIDTH, self.left(target), 8
        leave, enter = self.middle[source] + HEIGHT / 4, self.middle[target] + HEIGHT / 4
        path = (
            f"M{out},{leave} h{bend} q{bend},0 {bend},{bend} V{depth - bend} q0,{bend} -{bend},{bend} "
            f"H{back - 1.5 * bend} q-{bend},0 -{bend},-{bend} V{enter + bend} q0,-{bend} {bend},-{bend} H{back}"
        )
        return Arrow(edge, path, (out + back) / 2, depth)

    def _route(self, edge: Edge) -> list[_Slot]:
        columns = range(self._column[edge.source], self._column[edge.target])
        return [*(_Slot(edge.source, column) for column in columns), self.home(edge.target)]

    def _stack(self, feeders: dict[_Slot, set[_Slot]]) -> float:
        """Give every slot its height on the page, and return that of the tallest column."""
        columns: defaultdict[int, list[_Slot]] = defaultdict(list)
        for slot in feeders:
            columns[slot.column].append(slot)
        room = {slot: _ROW_GAP + (HEIGHT if slot == self.home(slot.task) else _LANE_HEIGHT) for slot in feeders}
        tallest = max(sum(map(room.__getitem__, slots)) for slots in columns.values())
        for _, slots in sorted(columns.items()):
            slots.sort(key=lambda slot: fmean([self.middle[each] for each in feeders[slot]] or [0]))
            top = _MARGIN + (tallest - sum(map(room.__getitem__, slots)) - _ROW_GAP) / 2
            for slot in slots:
                self.middle[slot], top = top + room[slot] / 2, top + room[slot]
        return tallest - _ROW_GAP


def _merged(edges: list[Edge]) -> list[Edge]:
    """One for each pair of tasks, with all the outcomes that take it."""
    outcomes: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for edge in edges:
        outcomes[edge.source, edge.target] += filter(None, [edge.outcome])
    return [Edge(source=source, target=target, outcome=", ".join(by)) for (source, target), by in outcomes.items()]
