"""Typed state: shapes, Records, tracked containers, the undo journal and net changes."""
