"""Keeps a report in a comment or an issue on GitHub, GitLab, Gitea or Forgejo."""
