"""The user's repository: capturing a base from it, and delivering a branch to it. Client and worker both use this."""
