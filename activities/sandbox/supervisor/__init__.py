"""The resident process that runs one workspace's commands and file operations, inside its sandbox.

It outlives the worker and keeps each result under its call id, so a retried activity attaches and
does not repeat. It runs where Argus is not installed: this package imports only itself and the
standard library.
"""
