"""Plans: the graph of tasks, its compiler, and which task may run next."""
