"""Every side effect. Each activity is written as if it will run twice, because it will."""
