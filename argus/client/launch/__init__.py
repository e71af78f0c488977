"""From what the user typed and wrote to a `MissionSpec`."""
