"""Old tests that change in the open: what became of each, which changes are refused, and the list for the Reviewer.

changes    the base's tests paired with the snapshot's, by their syntax
moves      the same for the ids that runners report
goals      the tests that may state the goal, which only the operator may let change
marks      skips and hooks, which no change may add
listing    what the Reviewer and the report are given
"""
