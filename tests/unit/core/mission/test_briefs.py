from argus.core.mission import events as e
from argus.core.mission.briefs import Brief
from argus.core.session.proposals import Leads
from support.missions import TWO_TASKS, accepted, after, planned, replanned, rolled_back, submitted


def routes_told(mission):
    return [each.reason for each in Brief.of(mission, "plan").mission.rejected_routes]


def test_a_dead_end_is_dropped_once_its_task_is_accepted():
    mission = replanned(rolled_back(submitted(planned(TWO_TASKS)), "First."), TWO_TASKS)
    assert routes_told(mission) == ["First."]
    mission = rolled_back(submitted(accepted(submitted(mission, "t2")), "t3"), "Second.")
    assert (routes_told(mission), len(mission.rejected_routes)) == (["Second."], 2)


def test_the_planners_leads_come_before_the_managers_and_none_twice():
    mission = planned()
    mission = after(
        mission,
        e.ContractAgreed(contract=mission.contract, leads=Leads(files=("a", "b"), findings=("So.",))),
        e.PlanCompiled(plan=mission.plan, leads=Leads(files=("c", "b"))),
    )
    assert mission.leads == Leads(files=("c", "b", "a"), findings=("So.",))
