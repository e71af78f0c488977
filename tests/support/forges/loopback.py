"""What a loopback forge holds, and what people do there. A subclass's `handle` serves it in one forge's terms."""

import hashlib
import re
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace as Record
from urllib.parse import unquote

from argus.core.pull_request.forge import ForgeSpec
from argus.forges import connect
from support.forges.server import Answer, Server, Storage


def route(method, template):
    def mark(handler):
        handler.route = method, template
        return handler

    return mark


class Loopback(Server):
    kind = path = prefix = ""

    def __init__(self):
        super().__init__()
        self.storage = Storage()
        self._ids, self._now = count(1000), datetime(2026, 1, 1, tzinfo=UTC)
        self.access = {"owner": "admin", "writer": "write"}
        self.private = self.archived = False
        self.branches = {self.path: {}}
        self.issues, self.pulls, self.statuses = {}, {}, []
        self._secret = self._sha(self.url, id(self), datetime.now())
        self._routes = [getattr(self, name) for name in dir(type(self)) if hasattr(getattr(self, name), "route")]
        self.push("main")

    def close(self):
        self.storage.close()
        super().close()

    def token(self, user):
        return f"{user}.{self._secret}" if user else ""

    def connect(self, user="writer", path=None, token=None):
        return connect(ForgeSpec(kind=self.kind, url=self.url), path or self.path, token or self.token(user))

    def tick(self):
        self._now += timedelta(seconds=2)
        return self._now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def record(self, **fields):
        return Record(id=next(self._ids), at=self.tick(), **fields)

    def _sha(self, *parts):
        return hashlib.sha1(repr(parts).encode()).hexdigest()

    def answer(self, request):
        token = request.headers.get("authorization", "").partition(" ")[2]
        request.user = token.partition(".")[0]
        if token != self.token(request.user):
            return Answer(401, {"message": "Bad credentials"})
        for handler in self._routes:
            method, template = handler.route
            pattern = re.sub(r"{(\w+)}", lambda name: f"(?P<{name[1]}>{self.pattern(name[1])})", template)
            if method == request.method and (found := re.fullmatch(self.prefix + pattern, request.path)):
                return self.handle(handler, request, {name: unquote(text) for name, text in found.groupdict().items()})
        raise AssertionError("no such route")

    def pattern(self, parameter):
        return "[^/]+"

    def check_repository(self, request, path):
        if path not in self.branches or (self.private and request.user not in self.access):
            raise Answer(404, {"message": "Not Found"})

    def found(self, records, number):
        if int(number) not in records:
            raise Answer(404, {"message": "Not Found"})
        return records[int(number)]

    def can_push(self, user, path):
        return self.access.get(user) in ("write", "admin") if path == self.path else path.startswith(f"{user}/")

    def add_pull(self, user, source, branch, base, title, body, draft):
        head = self.branches[source][branch]
        pull = self.record(user=user, source=source, branch=branch, base=base, title=title, body=body, draft=draft)
        vars(pull).update(number=self.next_number(self.pulls), head=head, state="open", conflicts=False)
        vars(pull).update(comments=[], reviews=[], lines=[], labels=[], updated=pull.at)
        self.pulls[pull.number] = pull
        return pull

    def next_number(self, records):
        return len(records) + 1

    def open_pulls(self, source, branch):
        return [it for it in self.pulls.values() if (it.source, it.branch, it.state) == (source, branch, "open")]

    def hide(self):
        self.private = True

    def archive(self):
        self.archived = True

    def grant(self, user, access):
        self.access[user] = access

    def fork(self, user):
        self.branches[path := f"{user}/project"] = dict(self.branches[self.path])
        return path

    def push(self, branch, to=None):
        commit = self.branches[to or self.path][branch] = self._sha(next(self._ids))
        for pull in self.open_pulls(to or self.path, branch):
            pull.head = commit
        return commit

    def delete_branch(self, branch):
        del self.branches[self.path][branch]
        for pull in self.open_pulls(self.path, branch):
            pull.state = "closed"

    def open_issue(self, title="A fault", body="", user="stranger"):
        issue = self.record(number=self.next_number(self.issues), title=title, body=body, user=user, state="open")
        vars(issue).update(labels=[], events=[], comments=[], updated=issue.at)
        self.issues[issue.number] = issue
        return issue.number

    def _happen(self, number, kind, user, label=""):
        issue = self.issues[number]
        issue.events.append(self.record(kind=kind, user=user, label=label))
        issue.updated = issue.events[-1].at
        return issue

    def label(self, number, name, user="owner"):
        self._happen(number, "label", user, name).labels.append(name)

    def unlabel(self, number, name):
        self._happen(number, "unlabel", "owner", name).labels.remove(name)

    def edit(self, number, user, **changes):
        for part, text in changes.items():
            setattr(self._happen(number, part, user), part, text)

    def close_issue(self, number):
        self._happen(number, "close", "owner").state = "closed"

    def _say(self, where, body, user):
        where.comments.append(self.record(body=body, user=user))
        where.updated = where.comments[-1].at
        return where.comments[-1]

    def comment_on_issue(self, number, body, user="owner"):
        return self._say(self.issues[number], body, user)

    def comment_on_request(self, number, body, user="owner"):
        return self._say(self.pulls[number], body, user)

    def review(self, number, body, lines=(), user="owner", pending=False):
        review = self.record(body=body, user=user, pending=pending)
        self.pulls[number].reviews.append(review)
        for line, text in lines:
            comment = self.record(body=text, user=user, line=line, review=review, first=None, resolved=False)
            self.pulls[number].lines.append(comment)

    def reply(self, pull, first, body, user):
        review = self.record(body="", user=user, pending=False)
        pull.reviews.append(review)
        pull.lines.append(self.record(body=body, user=user, line=first.line, review=review, first=first))
        return pull.lines[-1]

    def resolve(self, number, body):
        next(each for each in self.pulls[number].lines if each.body == body).resolved = True

    def text_of(self, number):
        return self.pulls[number].title, self.pulls[number].body

    def close_request(self, number):
        self.pulls[number].state = "closed"

    def merge(self, number):
        self.pulls[number].state = "merged"

    def make_conflict(self, number):
        self.pulls[number].conflicts = True

    def status(self, commit, name, state, description=""):
        """`state` is `pending`, `success` or `failure`."""
        link = f"https://ci.example/{name}"
        self.statuses.append(self.record(commit=commit, name=name, state=state, description=description, link=link))

    def latest_statuses(self, commit):
        return list({each.name: each for each in self.statuses if each.commit == commit}.values())
