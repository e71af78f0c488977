"""One repository on each kind of forge, with the same methods for what people do there.

It is `owner`'s, `writer` may push to it, and `stranger` has only an account. Gitea is real, and the other two are
loopback servers.
"""

from argus.core.pull_request.forge import NewPullRequest

BRANCH = "argus/fix-1"


def new_request(hosted, **changes):
    fields = {"head_repository": hosted.path, "branch": BRANCH, "base_branch": "main", "draft": False}
    return NewPullRequest(**fields | {"title": "Mend mean()", "body": "Closes #1"} | changes)


def open_request(hosted, branch=BRANCH, **changes):
    hosted.push(branch)
    return hosted.connect().open_request(new_request(hosted, branch=branch, **changes))
