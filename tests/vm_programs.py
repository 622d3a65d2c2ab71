"""Seeded generators of programs that the VM and plain CPython must agree on.

A template's `$name` is replaced by a random template of that name. The first of each list ends the recursion.
"""

import random
import re

Grammar = dict[str, list[str]]


def _grammar(**rules: str) -> Grammar:
    return {name: [option.strip() for option in options.split("¦")] for name, options in rules.items()}


def expand(grammar: Grammar, name: str, chance: random.Random, depth: int) -> str:
    template = chance.choice(grammar[name]) if depth > 0 else grammar[name][0]
    lines = []
    for line in template.split("⏎"):
        indent = "\n" + " " * (len(line) - len(line.lstrip()))

        def fill(found: re.Match[str], indent: str = indent) -> str:
            return expand(grammar, found[1], chance, depth - 1).replace("\n", indent)

        lines.append(re.sub(r"\$(\w+)", fill, line))
    return "\n".join(lines)


def _body(grammar: Grammar, chance: random.Random, statements: int, depth: int) -> str:
    text = "\n".join(expand(grammar, "guarded", chance, depth) for _ in range(statements))
    return "".join(f"    {line}\n" for line in text.split("\n"))


_STATE_HEAD = """
from lang import Record
class Item(Record):
    n: int = 0
    xs: list[int] = [1, 2]
    tags: set[float] = {1, 2}
    kid: "Item | None" = None
    def bump(self, by):
        self.n += by
        return self
class World(Record):
    n: int = 0
    x: float = 0.0
    name: str | None = None
    xs: list[int] = [3, 1, 2]
    maybe: list[int] | None = [7]
    rows: list[list[int]] = [[1], [2, 3], []]
    items: list[Item] = [Item(1), Item(2, kid=Item(5)), Item(3)]
    named: dict[str, Item] = {"a": Item(4), "b": Item(), "": Item(6)}
    counts: dict[int, int] = {0: 1, 1: 2, 2: 3}
    table: dict[str, list[int]] = {"a": [1], "b": [], "+-": [2]}
    cells: set[tuple[int, int]] = {(0, 1), (1, 1)}
    pair: tuple[list[int], Item] = ([5], Item())
    pairs: list[tuple[int, list[int]]] = [(1, [1]), (0, [])]
    one: Item = Item(kid=Item(kid=Item()))
def put(table, key, value):
    table[key] = value
    return len(table)
"""
_STATE = _grammar(
    guarded="try:⏎    $change⏎except (LookupError, ValueError, AttributeError, TypeError):⏎    out.append(len(out))",
    i="0 ¦ 1 ¦ 2 ¦ -1 ¦ 0 ¦ 1 ¦ -2 ¦ 3",
    key="'a' ¦ 'b' ¦ 'c' ¦ '' ¦ '+-'",
    member="1 ¦ 2 ¦ 1.0 ¦ 2.0 ¦ 0.0 ¦ -0.0 ¦ 3",
    int="1 ¦ $i ¦ $i ¦ w.n ¦ $item.n ¦ len($ints) ¦ $ints.pop() ¦ put(w.table, $key, $new_ints)",
    cut=": ¦ $i: ¦ :$i ¦ $i:$i ¦ ::2 ¦ ::-1",
    ints="w.xs ¦ a ¦ a ¦ $ints_slot ¦ $ints_slot ¦ w.pair[0] ¦ w.pairs[$i][1] ¦ w.table.setdefault($key, [])",
    ints_slot="w.xs ¦ w.rows[$i] ¦ w.table[$key] ¦ $item.xs",
    new_ints="[] ¦ [$int, $i] ¦ list($ints) ¦ $ints[$cut] ¦ w.rows.pop($i) ¦ w.table.pop($key) ¦ [4] ¦ a ¦ $ints",
    item="w.one ¦ p ¦ p ¦ $item_slot ¦ $item_slot ¦ w.pair[1] ¦ ($item.kid or p)",
    item_slot="w.one ¦ w.items[$i] ¦ w.named[$key]",
    new_item="""Item() ¦ Item($int) ¦ Item(xs=$new_ints) ¦ Item(kid=$new_item) ¦ w.items.pop($i) ¦ w.named.pop($key)
        ¦ w.named.popitem()[1] ¦ p ¦ Item(2).bump(1)""",
    list="w.xs ¦ $ints ¦ w.rows ¦ w.items ¦ w.pairs",
    dict="w.table ¦ w.named",
    change="""w.n += 1 ¦ w.n = $int ¦ w.x = $member ¦ w.name = $key or None ¦ $item.n -= $int ¦ $item.bump($int)
        ¦ a = $new_ints ¦ a = $ints ¦ p = $item ¦ p = $new_item ¦ $ints_slot = $new_ints ¦ $item_slot = $new_item
        ¦ $ints.append($int) ¦ $ints.insert($i, $int) ¦ $ints[$i] = $int ¦ $ints[$i] += $int ¦ $ints.remove($i)
        ¦ $ints[$cut] = $ints[$cut] ¦ $ints_slot += [$int] ¦ $ints_slot *= $i ¦ a += $ints ¦ $ints.sort()
        ¦ $ints.extend($ints) ¦ del $list[$i] ¦ del $list[$cut] ¦ $list.reverse() ¦ $list.pop($i) ¦ $ints.clear()
        ¦ s = $list⏎s[0], s[-1] = s[-1], s[0] ¦ s = $list⏎s.insert($i, s.pop($i)) ¦ s = $list⏎s[:] = s[1:] + s[:1]
        ¦ w.xs, w.rows[0] = w.rows[0], w.xs ¦ w.one, w.items[-1] = w.items[-1], w.one
        ¦ w.named['a'], w.named['b'] = w.named['b'], w.named['a'] ¦ w.maybe, w.xs = w.xs, w.maybe or []
        ¦ w.maybe = None ¦ w.maybe = $new_ints ¦ w.maybe.append($int) ¦ w.rows.append($new_ints)
        ¦ w.rows[$i:$i] = [$new_ints, []] ¦ w.rows = [r for r in w.rows if r] ¦ w.rows.sort()
        ¦ w.items.append($new_item) ¦ w.items.insert($i, $new_item) ¦ w.items += [$new_item]
        ¦ w.items.sort(key=lambda it: -it.n) ¦ w.items = w.items[$cut] ¦ w.items.remove($item)
        ¦ $item.kid = $new_item ¦ $item.kid = None ¦ w.one = w.one.kid or Item() ¦ w.one = Item(kid=w.one)
        ¦ w.counts[$i] = $int ¦ w.counts[$i] += 1 ¦ w.counts.pop($member, 0) ¦ w.counts |= {$i: $int}
        ¦ w.counts.update([($i, 1), ($i, 2)]) ¦ w.counts.clear() ¦ del $dict[$key] ¦ s = $dict⏎s[$key] = s.pop($key)
        ¦ w.named = dict(reversed(w.named.items())) ¦ w.table = {**w.table, $key: $new_ints}
        ¦ w.named.setdefault($key, $new_item) ¦ $item.tags.add($member) ¦ $item.tags.discard($member)
        ¦ $item.tags ^= {$member} ¦ $item.tags -= {$member} ¦ $item.tags |= $item.tags ¦ $item.tags.clear()
        ¦ w.cells.add(($i, $i)) ¦ w.cells.remove(($i, 1)) ¦ w.cells &= {(0, 1), (2, 1)}
        ¦ w.pair = ($new_ints, w.pair[1]) ¦ w.pair = (w.pair[0], $new_item) ¦ w.pairs.append(($int, $new_ints))
        ¦ w.pairs[0] = ($int, w.pairs[0][1]) ¦ w.pairs.sort() ¦ t = w.pair⏎w.pair = ([], Item())⏎$change⏎w.pair = t
        ¦ s = w.items.pop()⏎s.xs.append($i)⏎w.items.append(s) ¦ s = w.xs⏎w.xs = []⏎s.append($i)⏎w.xs = s
        ¦ a = [0]⏎a.append(put(w.table, $key, a)) ¦ a = [0]⏎a[put(w.table, $key, a) * 0] = 5
        ¦ for p in w.items[:2]:⏎    $change ¦ if $int > 1:⏎    $change⏎else:⏎    $change
        ¦ out.append(($item == $item, $int in $ints, sorted($item.tags) == [1]))""",
)


def state_program(seed: int, steps: int) -> str:
    """Functions `step0` and so on, which each change a World."""
    chance = random.Random(seed)
    start = "    out, a, p = [], [8], Item()\n"
    bodies = [_body(_STATE, chance, chance.randint(1, 4), 5) for _ in range(steps)]
    return _STATE_HEAD + "".join(f"def step{n}(w):\n{start}{body}    return out\n" for n, body in enumerate(bodies))


_PURE_HEAD = """
def main():
    out, n, m, t, xs, d = [], 3, -7, "ab", [2, 0, 5], {"a": 1}
    own, k = [1, 2, 3], 2
    def see(value):
        out.append(repr(value))
        return value
    def bump(by=1):
        nonlocal m
        m += by
        return m
    def upto(limit):
        for step in range(limit % 4):
            yield step * m
"""
_PURE = _grammar(
    guarded="try:⏎    $do⏎except Exception as error:⏎    out.append(type(error).__name__)",
    op="+ ¦ - ¦ * ¦ // ¦ % ¦ & ¦ | ¦ ^",
    cmp="< ¦ <= ¦ == ¦ != ¦ > ¦ >=",
    int="""n ¦ m ¦ k ¦ 0 ¦ 1 ¦ -2 ¦ 7 ¦ 4611686018427387904 ¦ ($int $op $int) ¦ ($int $op $int) ¦ (-$int) ¦ (~$int)
        ¦ ($int ** 2) ¦ ($int << 3) ¦ ($int >> 1) ¦ see($int) ¦ bump() ¦ len($list) ¦ $list[$small] ¦ own[$small]
        ¦ d[$str] ¦ d.get($str, $int) ¦ d.setdefault($str, $int) ¦ min($int, $int) ¦ max($list) ¦ sum($iter)
        ¦ abs($int) ¦ int($float) ¦ round($float) ¦ ($int if $test else $int) ¦ ($int or $int) ¦ xs.pop()
        ¦ (lambda z, y=$int: z $op y $op n)($int) ¦ $str.find($str) ¦ $list.index($int) ¦ divmod($int, $int)[1]""",
    small="0 ¦ 1 ¦ -1 ¦ 2 ¦ ($int % 4) ¦ see(1)",
    float="0.5 ¦ -0.0 ¦ ($int / 4) ¦ ($float * $int) ¦ ($float + $float) ¦ ($float % 3) ¦ round($float, 1)",
    test="""n ¦ ($int $cmp $int) ¦ ($int $cmp $int $cmp $float) ¦ ($list $cmp $list) ¦ ($str $cmp $str) ¦ (not $test)
        ¦ ($int in $iter) ¦ ($str not in d) ¦ ($str in $str) ¦ ($test and $test) ¦ any($iter) ¦ ($any == $any)
        ¦ ([$any][0] is None) ¦ isinstance($any, (int, list)) ¦ (set($list) $cmp set($list))""",
    str="""t ¦ 'a' ¦ '' ¦ str($any) ¦ ($str + $str) ¦ ($str * $small) ¦ $str[$small:] ¦ $str.upper() ¦ $str.zfill(4)
        ¦ ('%s|%4d' % ($any, $int)) ¦ '{1!r:>5}{0}'.format($any, $str) ¦ format($float, '+.2f') ¦ see($str)
        ¦ $str.join(map(str, $iter)) ¦ $str.replace('a', $str)""",
    list="""xs ¦ [] ¦ [$int, $int] ¦ [*$iter, $int] ¦ ($list + $list) ¦ ($small * $list) ¦ $list[$small:$small]
        ¦ $list[::-1] ¦ [n $op $int for n in $iter if $test] ¦ sorted($iter, key=lambda z: z % 3) ¦ list(own)
        ¦ [y + z for y, *r in zip($iter, $iter) for z in r] ¦ sorted({z % 3 for z in $iter} ^ set($list))""",
    iter="""xs ¦ $list ¦ range($small) ¦ upto($int) ¦ (z $op $int for z in $list[:]) ¦ filter(None, $list[:])
        ¦ list(d.values()) ¦ tuple($list) ¦ (y * z for y, z in enumerate($list[:]))""".replace("xs ¦ $list", "xs[:]"),
    any="n ¦ $int ¦ $float ¦ $str ¦ $list ¦ $test ¦ None ¦ ($any, $any) ¦ {$str: $any, **d} ¦ {z: n for z in $iter}",
    do="""see(n) ¦ see($any) ¦ see($any) ¦ see(f"{$int:>{$small + 2}} {$float!r} {$list}{$str}") ¦ n = $int % 1000
        ¦ k $op= $small ¦ m $op= $int % 9 ¦ t = $str[:9] ¦ xs = $list[:6] ¦ xs += $list[:2] ¦ xs[$small] = $int
        ¦ d[$str] = $int ¦ d[$str] $op= $small ¦ own[$small] $op= $small ¦ own.append($int) ¦ xs.append($int)
        ¦ n, *xs = $iter ¦ n, m = m, $small ¦ see((q := $int) + q) ¦ see($any + $any) ¦ see($any * $small)
        ¦ assert $test ¦ if $test:⏎    $do⏎elif $test:⏎    $do⏎else:⏎    $do
        ¦ for n in $iter:⏎    if $test: continue⏎    $do⏎    if $test: break⏎else:⏎    $do
        ¦ c = iter(range(3))⏎while next(c, 9) < 9 and $test:⏎    see($any)⏎else:⏎    $do
        ¦ try:⏎    $do⏎except LookupError:⏎    $do⏎finally:⏎    see($int)
        ¦ match $any:⏎    case 0 | None: $line⏎    case [q, *r] if $test: see((q, r))⏎    case {'a': q, **r}: see(r)"""
    "⏎    case str(q) | float(q): see(q)⏎    case _: $line",
    line="see(n) ¦ see($any) ¦ bump($small)",
)


def pure_program(seed: int) -> str:
    """A `main` that returns a record of all that it computed, in order."""
    return _PURE_HEAD + _body(_PURE, random.Random(seed), 10, 5) + "    return out, n, m, t, xs, d, list(own), k\n"
