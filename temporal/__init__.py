"""Connecting to Temporal, and the embedded server."""
