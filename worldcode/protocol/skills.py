"""The words by which results and errors speak of skills."""

PROGRAM = "<program>"  # stands for a skill's file in a problem's place
