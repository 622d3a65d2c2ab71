"""The straight-line language that artifacts run.

A program passes through `extraction`, `tokens`, `parser`, `graphs` and `code_generator`. Everything but
`hunting` runs in the worker, and gives the same results and messages on every Python and CPU.
"""

from .case_search import falsify
from .differences import diff, diff_lines
from .interfaces import Case, Interface, Range, interface
from .interpreter import interpret
from .problems import Invalid, Problem
from .programs import Program, compile_program

__all__ = [
    "Case", "Interface", "Invalid", "Problem", "Program", "Range",
    "compile_program", "diff", "diff_lines", "falsify", "interface", "interpret",
]  # fmt: skip
