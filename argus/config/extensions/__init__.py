"""Hooks, MCP servers and skills as users write them, and which of a repository's are trusted."""
