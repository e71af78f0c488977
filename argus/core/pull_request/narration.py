"""A pull request in words, for the log and for `show`."""

from argus.core.pull_request import events as e
from argus.core.pull_request.state import PullRequestState
from argus.core.text import count, headline


def narrate(event: e.PullRequestEvent) -> list[str]:
    match event:
        case e.Pushed():
            return [f"Pushed {event.commit[:10]}"]
        case e.Opened(request=request):
            return [f"The pull request is {request.state}{' as a draft' * request.draft}: {request.url}"]
        case e.RoundStarted(round=work):
            return [f"Round {work.id}: {headline(work.intent.splitlines()[0], 200)}"]
        case e.RoundEnded():
            return [f"Round {event.mission} ended: {event.outcome.status}"]
        case e.RoundDropped() | e.FollowingEnded():
            return [event.reason]
        case e.Replied():
            return ["Replied on the pull request"]
        case e.TroubleChanged():
            return [event.trouble or "The forge answers again."]
        case _:
            return []


def standing(state: PullRequestState) -> str:
    if state.ending or state.trouble:
        return state.ending or f"{state.trouble} Argus keeps trying."
    if state.round:
        aim = headline(state.round.intent.splitlines()[0], 200)
        return f"A round is under way: {aim}. `argus show {state.round.id}` says how it stands, and if it waits."
    so_far = f" So far it took {count(len(state.rounds), 'round')}." * bool(state.rounds)
    return f"Argus follows its review and CI.{so_far}" if state.request else "It is not open yet."
