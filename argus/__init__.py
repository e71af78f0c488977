"""Argus: a runtime for long, unattended agent missions."""
