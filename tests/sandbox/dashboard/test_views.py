"""The listing, the diffs and the graph, without a server around them."""

from datetime import UTC, datetime, timedelta
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from argus.client.records import Records
from argus.client.views import patches
from argus.client.views.overview import Overview
from argus.client.views.plans import Edge, PlanView, TaskView
from argus.core.budget import DEFAULT_LIMITS
from argus.core.mission import events as e
from argus.core.mission.contract import Contract
from argus.core.mission.spec import MissionSpec
from argus.core.models import Usage
from argus.core.workspace import SandboxSpec
from argus.dashboard import graph, plots
from argus.dashboard.highlighting import highlighted
from argus.system.home import Home

SITE = SandboxSpec(mission="m", repo="/r", path="", user_home="/h")


def events_of(number, *later):
    """Of a mission that began so many hours ago."""
    name, at = f"m{number:02}", datetime.now(UTC) - timedelta(hours=number, minutes=30)
    contract = Contract(intent=f"Straße {number} is 100% {'odd' if number % 2 else 'even'}")
    spec = MissionSpec(
        id=name, project=f"p{number % 3}", contract=contract, sandbox_spec=SITE, routes={}, limits=DEFAULT_LIMITS
    )
    turn = e.TurnTaken(role="engineer", model="m", usage=Usage(input_tokens=10), seconds=1, head="")
    own = enumerate([e.MissionStarted(spec=spec), *later], 1)
    return [
        e.Envelope(mission=name, workflow=f"{name}-1", seq=1, at=at, event=turn),
        *(e.Envelope(mission=name, workflow=name, seq=seq, at=at, event=event) for seq, event in own),
    ]


def test_missions_are_listed_by_urgency_and_can_be_sifted(tmp_path):
    records = Records(Home(tmp_path / "home"))
    for number in range(30):
        records.journal.append(events_of(number, e.MissionEnded(status="verified" if number else "failed", reason="")))
    records.journal.append([*events_of(30), *events_of(31, e.PauseChanged(paused=True)), events_of(32)[0]])
    overview = Overview(records)

    def listed(**sieve):
        return [int(each.id[1:]) for each in overview.missions(**sieve).missions.items]

    assert listed() + listed(page=2) == [31, 30, *range(30)]
    assert listed(page=99) == listed(page=2)
    assert listed(statuses=["failed", "running"]) == [30, 0]
    assert listed(text="ODD strasse", project="p0") == [3, 9, 15, 21, 27]
    assert (listed(text="m07 100%"), listed(text="_")) == ([7], [])
    assert overview.missions(statuses=["failed"], project="p0").counts == {"failed": 1, "running": 1, "verified": 9}
    assert (overview.recap().counts, overview.recap().tokens) == ({"failed": 1, "verified": 23}, 260)
    assert sorted(each.id for each in overview.projects()) == ["p0", "p1", "p2"]


def test_gits_own_patch_is_read_whatever_its_files_hold(repo):
    lookalike = "diff --git a/x b/x\n@@ -1 +1 @@\n++ b/x\n\f\n"
    repo.commit({"gone.txt": "-- a/x\n", "long.py": "".join(f"x{n} = {n}\n" for n in range(40))})
    repo.put("long.py", "".join(f"x{n} = {-n if n in (2, 30) else n}\n" for n in range(40)))
    (repo.path / "gone.txt").unlink()
    (repo.path / "stats.py").chmod(0o755)
    repo.commit({'a "é" b/c.txt': lookalike, "blob": b"\0\1", "latin": b"caf\xe9", "vast": "line\n" * 2_000})
    files = {each.path: each for each in patches.files(repo.git("diff", "--binary", "--no-renames", "HEAD~")).items}

    def lines(path, kind):
        return [(line.old or line.new, line.text) for line in files[path].lines if line.kind == kind]

    assert lines('a "é" b/c.txt', "added") == list(enumerate(lookalike.split("\n")[:-1], 1))
    assert lines("gone.txt", "removed") == [(1, "-- a/x")]
    assert lines("long.py", "added") == [(3, "x2 = -2"), (31, "x30 = -30")]
    assert lines("latin", "added") + lines("latin", "note") == [(1, "caf\\xe9"), (None, "No newline at end of file")]
    assert (files["blob"].binary, files["stats.py"].notes) == (True, ("old mode 100644", "new mode 100755"))
    assert (files["vast"].added, len(lines("vast", "added")) + files["vast"].left_out) == (2_000, 2_000)
    assert all(len(highlighted(file)) == len(file.lines) for file in files.values())


@given(st.sets(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=25))
def test_tasks_never_overlap_and_edges_point_onward(pairs):
    tasks = [TaskView(id=str(n), kind="goal", text="", state="pending", outcome=None, items=None) for n in range(10)]
    edges = [Edge(source=str(a), target=str(b), most=None if a < b else 1) for a, b in pairs]
    drawing = graph.lay_out(PlanView(number=1, approach="", tasks=tasks, edges=edges))
    boxes = drawing.boxes

    assert len(drawing.lines) == len(edges)
    assert all(boxes[a].x + graph.WIDTH < boxes[b].x for a, b in pairs if a < b)
    assert all(abs(a.x - b.x) > graph.WIDTH or abs(a.y - b.y) > graph.HEIGHT for a, b in combinations(boxes, 2))
    assert all(0 <= x <= drawing.width - graph.WIDTH and 0 <= y <= drawing.height - graph.HEIGHT for _, x, y in boxes)


def test_columns_stand_in_proportion_under_a_round_number():
    plot = plots.columns([1_500, None, 3_000])
    assert (plot.top, [each.height for each in plot.each]) == (4_000, [37.5, 0, 75])
