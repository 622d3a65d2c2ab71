"""A bounded, deterministic VM for a subset of Python. It knows nothing of simulation.

A program passes through `compiler` (parse, policy, lowering), is loaded by `machine`, calls into
`runtime` and `stdlib`, and writes to `state`. A process has one meter and one journal, so it runs one
call at a time, however many programs it has loaded.
"""

# Fuel costs, random streams, built-ins, and the text of each Misuse, which a refusal or a program can put on record.
# A change that alters any history needs a new number.
SEMANTICS = 1
