"""The language's own words, and what to write in place of the Python that it lacks."""

FUNCTIONS = {"min": "min(a, b)", "max": "max(a, b)", "abs": "abs(x)", "clamp": "clamp(x, low, high)"}

_BRANCH = ("there are no `if` statements", "choose between values instead: `x = a if condition else b`")
_LOOP = ("there are no loops", "the program runs once every tick; write each step as an assignment")
_DEFINE = ("a program cannot define functions or classes", "write the assignments alone, one on each line")
_RETURN = ("a program returns nothing", "assign the value to an actuator")
_IMPORT = ("a program cannot import", "remove the line; min, max, abs and clamp are always there")
_RAISE = ("there are no exceptions", "remove it; no operation can fail, and x / 0 is 0")

# Words that start a statement in Python.
STATEMENTS = {
    **dict.fromkeys(("if", "elif", "else"), _BRANCH),
    **dict.fromkeys(("for", "while", "break", "continue"), _LOOP),
    **dict.fromkeys(("def", "class", "lambda", "async"), _DEFINE),
    **dict.fromkeys(("return", "yield"), _RETURN),
    **dict.fromkeys(("import", "from"), _IMPORT),
    **dict.fromkeys(("try", "except", "finally", "raise", "assert"), _RAISE),
    **{
        word: (f"there is no `{word}`", "remove it; every line is `name = value`")
        for word in ("pass", "del", "global", "nonlocal", "with", "as", "await")
    },
}

_LISTS = ("there are no lists, dicts or subscripts", "read each sensor by its bare name, and give each value a name")
_BITS = ("there are no bit operations", "write `and`, `or` and `not`, or multiply and divide")

# What may turn up inside an expression.
FOREIGN = {
    **{word: advice for word, advice in STATEMENTS.items() if word not in ("if", "else")},
    **dict.fromkeys("[]{}", _LISTS),
    **dict.fromkeys(("&", "|", "~", "<<", ">>", "&=", "|="), _BITS),
    **{sign: (f"there is no `{sign}`", "multiply instead: `x * x`") for sign in ("**", "**=", "^")},
    **{
        sign: (f"there is no `{sign}`", f"write `{instead}`")
        for sign, instead in {"&&": "and", "||": "or", "!": "not", "is": "==", "<>": "!=", "=>": ">="}.items()
    },
    ".": ("there are no attributes", "read sensors and write actuators by their bare names"),
    "?": ("there is no `?`", "write `a if condition else b`"),
    "in": ("there is no `in`", "compare instead: `low <= x <= high`, or `x == 1 or x == 2`"),
    "None": ("there is no `None`", "every value is a number; write 0"),
    ":=": ("there is no `:=`", "assign with `=`, on a line of its own"),
    "=": ("`=` cannot stand inside a value", "compare with `==`, and give arguments without their names"),
    ",": ("there are no tuples", "assign one name on each line, and write decimals with a point: 0.5"),
    "\\": ("a `\\` can only end a line", "put each assignment on a line of its own, or separate them with `;`"),
}

CALLS = {
    "round": "`(x + 0.5) // 1` rounds",
    "int": "`x // 1` rounds down, and a comparison is already 1 or 0",
    "floor": "`x // 1` rounds down",
    "ceil": "`-(-x // 1)` rounds up",
    "float": "every value is a float already",
    "bool": "`x != 0` is 1 or 0",
    "pow": "multiply instead: `x * x`",
    "sum": "add with `+`",
    "clip": "write `clamp(x, low, high)`",
    "print": "a program's only output is what it assigns to actuators",
}

RESERVED = frozenset((*FUNCTIONS, *STATEMENTS, "and", "or", "not", "in", "is", "None", "True", "False"))
