"""Whether work has tampered with what judges it: tests, runner settings and scripts."""
