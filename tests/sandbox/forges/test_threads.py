"""Gitea's API cannot resolve a thread, and a reply there needs none, so these run only on loopback."""

from support.forges import open_request


def test_every_comment_of_a_resolved_thread_is_resolved(loopback):
    forge, number = loopback.connect(), open_request(loopback).number
    loopback.review(number, "", [(6, "Rename"), (7, "Remove")])
    forge.comment(number, "Renamed", forge.request_comments(number)[0])
    loopback.resolve(number, "Rename")
    assert [each.body for each in forge.request_comments(number) if each.resolved] == ["Rename", "Renamed"]


def test_a_reply_to_a_deleted_thread_goes_to_the_conversation(loopback):
    forge, number = loopback.connect(), open_request(loopback).number
    loopback.review(number, "", [(6, "Rename")])
    (comment,) = forge.request_comments(number)
    loopback.pulls[number].lines.clear()
    forge.comment(number, "Renamed", comment)
    assert [(each.body, each.path) for each in forge.request_comments(number)] == [("Renamed", "")]
