"""Issues and pull requests: finding the forge and its token, and asking for a request or an update."""
