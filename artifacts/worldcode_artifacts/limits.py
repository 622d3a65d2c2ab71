"""What no program or interface may exceed."""

CHARACTERS = 8_000
STATEMENTS = 512
NESTING = 32
WORD = 40  # characters in a name or a number
INSTRUCTIONS = 256  # the most that an interface may allow
USUAL_INSTRUCTIONS = 64  # unless it says otherwise
NAMES = 128  # in an interface
PROBLEMS = 8  # reported at once
