"""GitHub: github.com, Enterprise Cloud and Enterprise Server."""

from argus.forges.github.client import GitHub

__all__ = ["GitHub"]
