"""The mission workflow. Start at `workflow.py`; `stages.py` has a method for each stage."""
