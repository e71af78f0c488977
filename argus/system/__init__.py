"""This machine: the home folder, files, processes and programs."""
