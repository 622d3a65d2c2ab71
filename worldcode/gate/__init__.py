"""The gate: the stages that a patch must pass, and its report. Start at `stages.py`."""
