"""GitHub, GitLab and Gitea or Forgejo, behind one `Forge`. The client and the worker both use it."""
