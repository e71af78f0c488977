"""Gitea and Forgejo, which have the same API. It has no ETags."""

from argus.forges.gitea.client import Gitea

__all__ = ["Gitea"]
