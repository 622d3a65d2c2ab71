"""Tables as pandas, R, spreadsheets and people save them give the right rows, or are refused with line and cause."""

import json
from pathlib import Path

import pytest

import worldcode
from worldcode.scenario.data.files import read_all

PERSON = "name: str = ''; age: int | None = None"
JO_AND_ZO = [["Jo", 7], ["Zo", 4]]
WORDS, NUMBERS = "name: str; items: list[str]", "name: str; items: list[int]"

# The Record's fields, or None for plain dicts; the file; and its rows.
READ = [
    (PERSON, "Survey 2026,wave 2\nname,age\nJo,7\nZo,4\n", JO_AND_ZO),
    (PERSON, "Name,Survey\nWave,2\n\nname,age\nJo,7\nZo,4\n", JO_AND_ZO),
    (PERSON, "# a, b, c, d\nname;age\nJo;7\nname;age\nZo;4\n", JO_AND_ZO),
    (PERSON, ",Unnamed: 0,name,age\n9,0,Jo,7.0\n2,1,Zo,4.0\n", JO_AND_ZO),
    (PERSON, "name,age\r\r\nJo,7\r\r\nZo,4\r\r\n", JO_AND_ZO),
    (PERSON, '"name" "age"\n"1" "Jo" 7\n"2" "Zo" 4\n', JO_AND_ZO),
    (PERSON, "| name | age |\n|---|--:|\n| Jo | 7 |\n| Zo | 4 |\n", JO_AND_ZO),
    (PERSON, "name,age,remark\nJo,7\nZo,4,new\n", JO_AND_ZO),
    (PERSON, "name\tage\nJo\t7\nZo Li\t\n", [["Jo", 7], ["Zo Li", None]]),
    (PERSON, "name,age\nNA,NA\nNan,nan\nTRUE,<NA>\n", [["NA", None], ["Nan", None], ["TRUE", None]]),
    (PERSON, 'name,age\nJo,"1,200"\nZo,#N/A\n', [["Jo", 1200], ["Zo", None]]),
    (PERSON, "name;age\nJo;1.200\nZo;48.000\n", [["Jo", 1200], ["Zo", 48000]]),
    (PERSON, "name;age\nJo;1\xa0200\nZo;\uff17\n", [["Jo", 1200], ["Zo", 7]]),
    ("name: str | None; n: int", '"","name","n"\n"1",NA,1e+05\n"2","NA",2\n', [[None, 100000], ["NA", 2]]),
    ("name: str; n: int | None = 5", "name,n\na,NA\nb,\n", [["a", None], ["b", 5]]),
    ("pay: float | None; site: str", "pay;site\n1.250,5;2,3\nNA;4,5\n", [[1250.5, "2,3"], [None, "4,5"]]),
    ("pay: float; ok: bool", 'pay,ok\n"$1,250.50",T\n\u2212$3.00,0.0\n', [[1250.5, True], [-3.0, False]]),
    ("n: Literal[1, 2] | None; to: Literal['NA'] | None", "n,to\n1.0,NA\nNaN,NULL\n", [[1, "NA"], [None, None]]),
    ("age: int | None", 'age\n1.0\n""\n3.0\n', [[1], [None], [3]]),
    ("a: int | None; b: str | None", "a,b\n1,x\n,\n\n3,y\n,\n", [[1, "x"], [None, None], [3, "y"]]),
    (PERSON, "name,age\nJo,7\n,\nZo,4\n", JO_AND_ZO),
    (PERSON, "name,age\nJo,NA\nZo,4\nAll Saints,9\n", [["Jo", None], ["Zo", 4], ["All Saints", 9]]),
    (PERSON, "name,age\nJo,7\nZo,7\nAverage Joe,7\n", [["Jo", 7], ["Zo", 7], ["Average Joe", 7]]),
    ("bio: str; n: int", "bio,n\na,1\nb,3\nIs kind to all pets,2\n", [["a", 1], ["b", 3], ["Is kind to all pets", 2]]),
    ("note: str", "note\nbuy; sell\nnote\nhold; wait\n", [["buy; sell"], ["note"], ["hold; wait"]]),
    (WORDS, """name,items\na,"[""it's"", 'b, c;']"\nb,[]\n""", [["a", ["it's", "b, c;"]], ["b", []]]),
    (WORDS, "name\titems\na\t['x' 'y']\nb\t[np.str_('z')]\n", [["a", ["x", "y"]], ["b", ["z"]]]),
    (WORDS, 'name\titems\na\tc("x", "y")\nb\tcharacter(0)\n', [["a", ["x", "y"]], ["b", []]]),
    (WORDS, 'name\titems\na\t["\\u00e9\\ud83d\\ude00"]\nb\t{x,y z}\n', [["a", ["é😀"]], ["b", ["x", "y z"]]]),
    (WORDS, "name\titems\na\tBo, Cy\nb\t3,4\n", [["a", ["Bo", "Cy"]], ["b", ["3,4"]]]),
    (WORDS, "name\titems\na\tLi, Bo\nb\t[x]; (y)\n", [["a", ["Li, Bo"]], ["b", ["[x]", "(y)"]]]),
    (NUMBERS, "name\titems\na\t2,0\nb\t1,200\n", [["a", [2, 0]], ["b", [1, 200]]]),
    (NUMBERS, "name\titems\na\t[ 1 10]\nb\t[np.int64(2)]\n", [["a", [1, 10]], ["b", [2]]]),
    ("at: tuple[int, str]", "at\n\"(3, 'a')\"\n", [[[3, "a"]]]),
    ("way: list[list[int | None]]", 'way\n"[[1, null], []]"\n', [[[[1, None], []]]]),
    (None, ",ideology\n0,0.5\n1,0.25\n", [["0.5"], ["0.25"]]),
    (None, "answer\nyes\nanswer\nno\n", [["yes"], ["answer"], ["no"]]),
    (None, "land,2020,2021\nNO,1,2\n", [["NO", "1", "2"]]),
    (None, "Source:,census\n\nname,age\nJo,7\n", [["Jo", "7"]]),
    (None, "name,age\nJo,unknown\n\nZo,4\nAl,5\n", [["Jo", "unknown"], ["Zo", "4"], ["Al", "5"]]),
    (None, "name,city\nJo,Oslo\n\nZo,Rome\n", [["Jo", "Oslo"], ["Zo", "Rome"]]),
]  # fmt: skip
# What the worker refuses.
MISFITS = [
    ("n: int = 0; m: int", "n,m\nNA,1\n", "row 1, column n: the value must be a number, not 'NA'"),
    ("n: int", "n\n1.23457E+11\n", "must be a whole number, not 1.23457E+11"),
    ("n: float | None", "n\n12%\n", "must be a number, not '12%'"),
    (WORDS, "name\titems\na\t['x', 'y\n", "is not a whole list"),
    (WORDS, "name\titems\na\t['x' ... 'y']\n", "cut short"),
    (WORDS, "name\titems\na\t{'x': 1}\n", "not the dict"),
    (NUMBERS, "name\titems\na\t[[1]]\n", "and not lists"),
]


def world_reading(records):
    """A world that reads the file `t{n}` into the nth of `records`, and keeps its rows or its error as text."""
    classes, reads = "\n", ""
    for n, fields in enumerate(records):
        classes += f"class Row{n}(Record):\n    {fields or 'unused: int'}\n"
        call = f'ctx.data("t{n}", Row{n})' if fields else f'ctx.data("t{n}")'
        reads += f"    try: world.t{n} = {call}\n    except TypeError as error: world.errors.append(str(error))\n"
    state = "".join(f"    t{n}: list[{f'Row{n}' if row else 'dict[str, str]'}] = []\n" for n, row in enumerate(records))
    return f"{classes}class World(Record):\n    errors: list[str] = []\n{state}@setup\ndef begin(world, ctx):\n{reads}"


def state_after(start, cases):
    for n, (_, content, _) in enumerate(cases):
        Path(f"t{n}.csv").write_bytes(content.encode())
    scenario = "\n".join(f'data.t{n} = "../t{n}.csv"' for n in range(len(cases)))
    return start(world_reading([fields for fields, _, _ in cases]), scenario).state()


def stored(content, source):
    Path("t.csv").write_bytes(content.encode())
    return read_all(Path(), {"t0": "t.csv"}, source)["t0"].content


def test_each_table_gives_its_rows(start):
    state = state_after(start, READ)
    assert state["errors"] == []
    for n, (_, content, rows) in enumerate(READ):
        assert [list(row.values()) for row in state[f"t{n}"]] == rows, content


def test_a_cell_that_does_not_fit_is_refused(start):
    for error, (_, _, words) in zip(state_after(start, MISFITS)["errors"], MISFITS, strict=True):
        assert words in error


@pytest.mark.parametrize(
    ("fields", "content", "message"),
    [
        (None, "0,1\n0,2\n1,2\n", ":1: '0' is a value"),
        (None, "Jo,7\nZo,4\n", ":1: '7' is a value"),
        (None, "a,b\nb,c\nc,a\n", ":1: 'a' and the rest of this row are values"),
        (None, "note\nbuy; sell\nhold; wait\n", ":1: 'note' could be a title or a column's name"),
        (None, "name,age,,\nada,3,x,y\nben,4,z,w\n", ":2: column 3 has the value 'x', but no name"),
        (None, "name,city,,\nada,Oslo,x,y\nben,Rome,z,w\n", ":2: column 3 has the value 'x', but no name"),
        (None, "Survey 2026,wave two\nname,age\nJo,7\nZo,4\n", ":2: 'age' stands above a column of numbers"),
        (None, "name,age\nJo,7\n\ntown,size\nOslo,4\n", ":4: 'size' stands above"),
        (PERSON, "name,age\n,(years)\nJo,7\n", r":2: '\(years\)' stands above"),
        (PERSON, "Al,3\nJo,7\nname,age\nZo,4\n", ":1: 'Al' begins what looks like data, above the header on line 3"),
        (PERSON, "name,age\nJo,7\nZo,4\nAll,11\n", ":4: this looks like a row of totals: 'All, 11'"),
        (PERSON, "name,age\nJo,7\nZo,4\n,11\n", ":4: this looks like a row of totals"),
        (PERSON, "name,age\nJo,7\nAl,NA\nZo,4\nAll ages,11\n", ":5: this looks like a row of totals"),
        (PERSON, "name,age\nJo,7\nZo,7\nMean,7\n", ":4: this looks like a row of totals"),
        (PERSON, "name,age\nJo,7\nSubtotal,7\nZo,4\n", ":3: this looks like a row of totals"),
        (PERSON, "name,age\nJo,7\nSource: census,\n", ":3: 'Source: census' looks like a note"),
        (None, "name,city,job\nJo,Oslo,smith\nZo,baker\n", ":3: this row ends at 'baker', with 2 of the header's 3"),
        (None, "day rate,dayrate\na,b\n", ":1: there are 2 columns called day_rate"),
        (PERSON, "name,Age (years),x\nJo,7,a\n", ":1: there is no column age, and the column age_years is no field"),
        (PERSON, "name,years\nJo,7\n", "no column age, and the column years is no field"),
        ("name: str; pay: float", "name;pay\nJo;12\nZo;1.250\n", ":3: column pay: 1.250 could be 1250 or 1.25"),
        (NUMBERS, "name\titems\na\t1,200\n", ":2: column items: 1,200 could be one number or several"),
        ("items: list[float]; n: int", "items\tn\n1,5\t1\n", "1,5 could be one number or several"),
    ],
)
def test_what_could_be_misread_is_refused_with_line_and_value(fields, content, message):
    with pytest.raises(worldcode.UsageError, match=message):
        stored(content, world_reading([fields]))


def test_what_is_passed_over_or_defaulted_is_told(caplog):
    source = world_reading(["name: str; cash: int = 5; mood: str = 'calm'"])
    stored("name,cash,mood\nJo,1,cross\n", source)
    assert caplog.messages == []
    stored("People\nname,cash,remark\nJo,,new\n,,\nZo,4,old\n", source)
    assert caplog.messages == [
        "t.csv: the header is on line 2, and what is above it is not read",
        "t.csv: rows with no values are not read: 1, from line 4",
        "t.csv: these columns are no fields, and are not read: remark",
        "t.csv: these fields have no column, and take their defaults: mood",
        "t.csv: in the column cash, the default 5 stands in for 1 of 2 cells",
    ]


@pytest.mark.parametrize(
    "call",
    ['ctx.data("t0", Row)', 'ctx.data(record=Row, name="t0")', "ctx.data(name, Row)", 'ctx.data("t0", KINDS[0])'],
)
def test_the_record_is_found_however_it_is_declared_and_passed(call):
    source = f"""
Pay = Annotated[float, Field(ge=0)]
class Other(Record):
    site: float
class Row(Record):
    site: Secret[str]
    pay: Pay | None = None
def begin(world, ctx): {call}
"""
    assert json.loads(stored("Survey,wave 2\nsite;pay\n2,3;4,5\n", source))["rows"] == [["2,3", "4.5"]]


RELEASED = (
    "name: str; n: int | None; rate: float; job: Literal['a', 'b'] | None; ids: set[int]; to: list[str]; x: int | str"
)


def test_a_table_that_always_read_right_gives_the_commit_that_it_always_gave(start):
    Path("t.csv").write_text('name,n,rate,job,ids,to,x\nNA,,2.5,A,1; 2,"Bo, Jr.; (x)",1e5\nBo,3.0,1,,,NA,4\n')
    assert (
        start(world_reading([RELEASED]), 'data.t0 = "../t.csv"').commit
        == "a880a24b1c69743f15728f9b733f40d9a91660c85659d1983e85e68573018c26"
    )


def test_a_table_is_compared_with_the_stored_one_as_its_record_reads_it(start, caplog):
    Path("t.csv").write_text("Sites,2026\nsite;n\n2,3;1\n")
    main = start(world_reading(["site: str; n: int"]), 'data.t0 = "../t.csv"')
    caplog.clear()
    main.run(1)
    assert main.fork("same", scenario="world-0/scenario.toml").state()["t0"] == [{"site": "2,3", "n": 1}]
    assert caplog.messages == []
    Path("t.csv").write_text("site;n\n2,4;1\n")
    with pytest.raises(worldcode.UsageError, match=r"data\.t0"):
        main.fork("other", scenario="world-0/scenario.toml")
