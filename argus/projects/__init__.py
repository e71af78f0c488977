"""What a repository's manifests say. The client reads a checkout with it, and the worker a snapshot. Nothing is run.

files        reading manifests of any shape
discovery    which folders are projects, and which files declare their dependencies
python, node how each is installed, and whether what the user has installed will do
installers   the same two questions, for a project of any kind
suites, ci   how each is tested
registries   where the user's own tools get packages
"""
