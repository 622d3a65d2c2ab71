"""`string`: only its constants. `Formatter` and `Template` would pass by the guards on formatting."""

_LOWER = "abcdefghijklmnopqrstuvwxyz"
_LETTERS = _LOWER + _LOWER.upper()
_DIGITS = "0123456789"
_PUNCTUATION = r"""!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"""
_WHITESPACE = " \t\n\r\v\f"

MEMBERS: dict[str, object] = {
    "ascii_letters": _LETTERS,
    "ascii_lowercase": _LOWER,
    "ascii_uppercase": _LOWER.upper(),
    "digits": _DIGITS,
    "hexdigits": _DIGITS + "abcdefABCDEF",
    "octdigits": _DIGITS[:8],
    "printable": _DIGITS + _LETTERS + _PUNCTUATION + _WHITESPACE,
    "punctuation": _PUNCTUATION,
    "whitespace": _WHITESPACE,
}
