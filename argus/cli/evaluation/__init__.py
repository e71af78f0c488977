"""`argus eval`, with a file for each suite's command."""
