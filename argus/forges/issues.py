"""Reading an issue as an intent, and telling maintainers' words from strangers'."""

from collections.abc import Iterable

from argus.core.pull_request import intents
from argus.core.pull_request.activities import IssueText
from argus.core.pull_request.destination import IssueLink
from argus.forges.pages import as_shown
from argus.forges.protocol import Forge


def maintainers(forge: Forge, users: Iterable[str]) -> set[str]:
    """Those with write access, and the token's own account, which in a fork has none."""
    own = forge.login()
    return {user for user in set(users) if user and (user == own or forge.can_write(user))}


def read_issue(forge: Forge, repository: str, number: int, label: str = "") -> IssueText:
    """With a label, a maintainer must have put it on the text as it now is."""
    issue = forge.issue(number)  # before its events, so that they cover every edit that the text has
    comments = [each for each in forge.issue_comments(number) if not each.by_bot]
    events = forge.issue_events(number) if label else []
    trusted = maintainers(forge, [*(each.author for each in comments), *(each.actor for each in events)])
    shown = issue.but(body=as_shown(issue.body[: 4 * intents.LONGEST_BODY]))
    text = IssueText(
        link=IssueLink(repository=repository, number=number, url=issue.url),
        intent=intents.of_issue(shown, [each for each in comments if each.author in trusted]),
    )
    if label and all(each.number != number for each in forge.labelled(label)):
        return text.but(objection=f"{issue.url} is closed, or does not have the label {label}.")
    if label and not intents.is_approved(events, label, trusted):
        return text.but(
            objection=f"No maintainer has labelled {issue.url} with {label} since someone else last edited it. "
            "Read it, take the label off, and put it on again."
        )
    return text
