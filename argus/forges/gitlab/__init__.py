"""GitLab: gitlab.com and self-managed."""

from argus.forges.gitlab.client import GitLab

__all__ = ["GitLab"]
