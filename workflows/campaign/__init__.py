"""The campaign workflow, which works through a backlog in waves of missions."""
