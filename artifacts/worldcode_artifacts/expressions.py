"""Reads one statement's tokens into nodes, with Python's precedence."""

import re
from collections.abc import Callable

from . import limits
from .graphs import Graph, Node
from .operations import LARGEST
from .tokens import Token
from .words import CALLS, FOREIGN, FUNCTIONS, RESERVED

_OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN = range(7)
_LEVELS = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), _COMPARE),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys(("*", "/", "//", "%"), _PRODUCT),
}
_DIGITS = "[0-9](?:_?[0-9])*"
_NUMBER = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?"


class Mistake(Exception):
    """Ends the reading of one statement."""

    def __init__(self, token: Token, message: str, hint: str) -> None:
        self.line, self.message, self.hint = token.line, message, hint


def unexpected(token: Token, expected: str, hint: str) -> Mistake:
    """The mistake for `token` standing where `expected` should, with advice if it is Python that is lacking here."""
    if token.kind == "string":
        return Mistake(token, "there are no strings", "every value is a number; comments start with #")
    if token.text in FOREIGN:
        return Mistake(token, *FOREIGN[token.text])
    if not token.text.isascii():
        message = f"the character U+{ord(token.text):04X} is not in the language"
        return Mistake(token, message, "outside comments, write plain ASCII: - * / <= >= !=")
    actual = f"`{token.text[: limits.WORD]}`" if token.text else "the end of the line"
    return Mistake(token, f"expected {expected}, but found {actual}", hint)


class Reader:
    """A cursor over one statement's tokens, which parses expressions into `graph`."""

    def __init__(self, tokens: list[Token], graph: Graph, look_up: Callable[[Token], Node]) -> None:
        self.tokens = tokens
        self.position = 0
        self._graph = graph
        self._look_up = look_up
        self._depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def skip(self, text: str) -> bool:
        """Take the next token if it is `text`, and say whether it was."""
        if self.next.text != text:
            return False
        self.position += 1
        return True

    def expression(self) -> Node:
        """Read a whole expression, with any `a if condition else b`."""
        choices = []
        value = self._operators(_OR)
        while self.skip("if"):
            choices.append((value, self._operators(_OR)))
            if not self.skip("else"):
                raise unexpected(self.next, "`else`", "give both values: `a if condition else b`")
            value = self._operators(_OR)
        for chosen, condition in reversed(choices):
            value = self._graph.apply("if", chosen, condition, value)
        return value

    def _operators(self, lowest: int) -> Node:
        """Read operands joined by operators that bind at least as tightly as the level `lowest`."""
        left = self._operand(lowest)
        compared = None  # the right side of the comparison just read, from which a chain goes on
        while (level := _LEVELS.get(self.next.text, -1)) >= lowest:
            sign = self.take().text
            right = self._operators(level + 1)
            if level == _COMPARE and compared:
                left = self._graph.apply("and", left, self._graph.apply(sign, compared, right))
            else:
                left = self._graph.apply(sign, left, right)
            compared = right if level == _COMPARE else None
        return left

    def _operand(self, lowest: int) -> Node:
        """Read a number, name, call or bracket, with any sign or `not` before it."""
        if self._depth > limits.NESTING:
            message = f"this is nested more than {limits.NESTING} deep"
            raise Mistake(self.next, message, "give the inner parts names, on lines of their own")
        self._depth += 1
        token = self.take()
        if token.text == "not" and lowest <= _NOT:
            node = self._graph.apply("not", self._operators(_NOT))
        elif token.text in ("-", "+"):
            node = self._operand(_SIGN)
            node = self._graph.apply("negate", node) if token.text == "-" else node
        elif token.text == "(":
            node = self.expression()
            self._close(token)
        elif token.kind == "number":
            node = self._graph.number(_number(token))
        elif token.text in ("True", "False"):
            node = self._graph.number(float(token.text == "True"))
        elif token.text in FUNCTIONS:
            node = self._call(token)
        elif token.kind == "name" and token.text not in RESERVED:
            node = self._name(token)
        elif token.text == "not":
            raise Mistake(token, "`not` needs brackets here", "write `(not x)`")
        else:
            raise unexpected(token, "a value", "write a number or a name; to go on in the next line, open a bracket")
        self._depth -= 1
        return node

    def _name(self, token: Token) -> Node:
        if self.next.text == "(":
            hint = CALLS.get(token.text, "the only functions are min, max, abs and clamp; read a sensor by its name")
            raise Mistake(token, f"there is no function `{token.text[: limits.WORD]}`", hint)
        if self.next.text in (".", "[") or self.next.kind == "string":
            raise unexpected(self.next, "an operator", "")
        return self._look_up(token)

    def _call(self, function: Token) -> Node:
        name = function.text
        usage = f"write `{FUNCTIONS[function.text]}`"
        if not self.skip("("):
            raise Mistake(function, f"`{name}` is a function, not a value", usage)
        arguments = []
        while self.next.text not in (")", ""):
            if self.next.kind == "name" and self.tokens[self.position + 1].text == "=":
                raise Mistake(self.next, "arguments have no names", usage)
            arguments.append(self.expression())
            if not self.skip(","):
                break
        self._close(function)
        count = {"abs": 1, "clamp": 3}.get(name)
        if len(arguments) != count if count else len(arguments) < 2:
            takes = {"abs": "1 value", "clamp": "3 values"}.get(name, "2 values or more")
            raise Mistake(function, f"`{name}` takes {takes}, but has {len(arguments)}", usage)
        return self._graph.apply(name, *arguments)

    def _close(self, opening: Token) -> None:
        if self.next.kind == "end":
            raise Mistake(opening, "a `(` is never closed", "add the `)`")
        if not self.skip(")"):
            raise unexpected(self.next, "`)` or an operator", "put an operator or a comma between two values")


def _number(token: Token) -> float:
    if len(token.text) > limits.WORD:
        raise Mistake(token, f"a number is longer than {limits.WORD} characters", "17 digits are all that count")
    if not re.fullmatch(_NUMBER, token.text):
        raise Mistake(
            token, f"`{token.text}` is not a number", "write numbers as 3, 0.25 or 1e-3, and products as 2 * x"
        )
    if (value := float(token.text)) > LARGEST:
        raise Mistake(token, f"`{token.text}` is too large", "numbers go up to 1e308")
    return value
