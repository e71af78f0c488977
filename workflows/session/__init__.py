"""The session workflow: the one agent loop, and the one tool gate."""
