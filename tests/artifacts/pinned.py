"""Prints what enters commits. Like the worker, it cannot import once it has started."""

import hashlib
import sys
from random import Random

from worldcode_artifacts import Invalid, compile_program, diff, falsify, interface

assert not {"worldcode", "worldcode_vm", "worldcode_library", "hypothesis", "dataclasses"} & set(sys.modules)
sys.meta_path.clear()

kind = interface({"moisture": (0, 1), "heat": (-10, 50)}, {"water": (0, 1)}, {"seen": (-1e300, 1e300)})
old = compile_program("dry = 0.6 - moisture\nwater = dry * 3 if heat > 5 else 0", kind)
new = compile_program("lack = 0.6 - moisture\nwater = lack * heat / -7 if heat > 5 else 0", kind)
print(old.id, old.canonical, diff(old, new), sep="\n")
print(falsify(new, kind, lambda before, after: not 0.3 < after["water"] < 0.4))
try:
    compile_program("x = moistur * 2\nif x > 1:\n    water = x ** 2", kind)
except Invalid as invalid:
    print(invalid)

random, digest = Random(0).random, hashlib.sha256()
values = ["heat", "seen", "moisture", "0.1", "3e200", "-7", "abs(seen)", "max(heat, 1e-9, seen)", "hea", "\U0001fae8"]
signs = ["+", "-", "*", "/", "//", "%", "<", "or", "**"]
for _ in range(80):
    words = [options[int(random() * random() * len(options))] for options in [values, signs] * 4 + [values]]
    try:
        program = compile_program(f"water = seen = {' '.join(words)}", kind)
        case = falsify(program, kind, lambda before, after: not 2 < after["seen"] < 30, cases=30)
        digest.update(repr((program.id, program.run(random(), random() * 50, random()), case)).encode())
    except Invalid as invalid:
        digest.update(str(invalid).encode())
print(digest.hexdigest())
