"""The file name that errors give to a skill's source, which has no file of its own."""

PROGRAM = "<program>"  # stands for a skill's file in a problem's place
