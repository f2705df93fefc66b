import random
from fractions import Fraction

import pytest
from sympy import Rational, Symbol

from verify import MDP, InputError

HEADER = "state,action,next_state,reward,probability\n"
CLEAN = HEADER + "home,walk,home,-1.5,0.25\nhome,walk,end,1200,0.75\nhome,wait,home,0,1\n"
ROWS = [
    ("home", "walk", "home", Rational(-3, 2), Rational(1, 4)),
    ("home", "walk", "end", 1200, Rational(3, 4)),
    ("home", "wait", "home", 0, 1),
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def load(tmp_path):
    def read(content, **options):
        path = tmp_path / "model.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return MDP.load(path, **{"gamma": "1/2", "terminal": ["end"]} | options)

    return read


SAME = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "points for thousands": GERMAN.replace("1200", "1.200"),
    "commas for thousands": CLEAN.replace("1200", '"1,200"'),
    "spaces for thousands": GERMAN.replace("1200", "1\u202f200,00"),
    "percentages": CLEAN.replace("0.25", "25%").replace("0.75", "75 %"),
    "percent in the title": CLEAN.replace("ity", "ity (%)")
    .replace("0.25", "25")
    .replace("0.75", "75%")
    .replace(",1\n", ",100\n"),
    "titles": CLEAN.replace(HEADER, "State,Action,Next State,Reward ($),Prob.\n"),
    "spaces": CLEAN.replace(",", " , "),
    "title above": 'My "robot,,\nsep=,\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "comment and header again": CLEAN + "# done\n" + HEADER,
    "extra columns": "".join(f"{i},{line},note\n" for i, line in enumerate(CLEAN.splitlines())),
    "other order": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "guarded fractions": CLEAN.replace("0.25", "=1/4").replace("0.75", "'3/4").replace("-1.5", "-1 1/2"),
    "printed floats": CLEAN.replace("0.25", "0.25000000000000006").replace("0.75", "7.500000000000000000e-01"),
    "wide digits": CLEAN.replace("1200", "\uff11\uff12\uff10\uff10"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(load, content):
    assert load(content).rows == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *(
            (CLEAN.replace("1200", date), "line 3, column 4.*date")
            for date in ("2-Jan", "Jan-02", "1/2/2027", "2027-01-02", "01.02.2027", "01/02", "1-2", "02. Feb")
        ),
        (CLEAN.replace("0.25", "46026"), "line 2.*day number"),
        (CLEAN.replace("1200", ""), "line 3, column 4.*empty"),
        (CLEAN.replace("0.75", ""), "line 3, column 5.*empty"),
        (CLEAN.replace("home,wait", ",wait"), "line 4, column 1.*empty"),
        (CLEAN.replace("wait,home", "wait,hmoe"), 'line 4, column 3.*"hmoe".*Did you mean "home"'),
        (CLEAN.replace("home,wait", "hmoe,wait"), 'line 4, column 1.*"hmoe".*Did you mean "home"'),
        (CLEAN.replace("home,wait", "Home,wait"), 'line 4, column 1.*"Home".*Did you mean "home"'),
        (CLEAN.replace("0.25", "1.25").replace("0.75", "-0.25"), "line 3.*negative"),
        (CLEAN.replace("0.75", "0.749"), "line 2.*999/1000.*--round"),
        (CLEAN.replace("wait", "wäit").encode("cp1252"), "line 4.*UTF-8"),
        (CLEAN.encode("utf-16"), "line 1.*UTF-8"),
        (CLEAN.replace("0.75", "0,75"), "line 3.*6 cells"),
        (CLEAN.replace(",0.75", ""), "line 3.*ends before its probability"),
        (CLEAN.replace("wait", '"wait'), "line 4.*quotes"),
        (CLEAN.replace("1200", "(1200)"), "line 3.*negative amount"),
        (CLEAN.replace("1200", "x"), 'line 3.*no symbol "x"'),
        (CLEAN.replace("1200", "9**9**9**9"), "line 3.*too large"),
        (HEADER + 's,a,end,"1,200",1\n', "line 2.*decimal or 1200"),
        ((HEADER + "s,a,end,1.200,1\n").replace(",", ";"), "line 2.*decimal or 1200"),
        (HEADER + 's,"two\nlines",end,0,1\ns,b,end,?,1\n', "line 4"),
        (CLEAN.replace("reward", "cost"), "line 1.*lacks reward"),
        (CLEAN.replace("reward", "reward,reward"), "line 1.*twice"),
        (HEADER, "no rows"),
        ("", "no header"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 42 else "",
)
def test_a_faulty_file_is_refused_with_its_line_and_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_short_formulas_cannot_fill_the_memory_between_them(load):
    with pytest.raises(InputError, match="together too large"):
        load(HEADER + "".join(f"s,{i},end,2**99999+{i},1\n" for i in range(10_000)))


def test_a_long_decimal_is_exact_and_a_printed_float_is_reported(load):
    mdp = load(HEADER + "s,a,end,0.1000000000000000001,0.3333333333333333\ns,a,end,0,0.6666666666666666\n")
    assert mdp.rows[0][3:] == (Rational(10**18 + 1, 10**19), Rational(1, 3))
    assert "0.3333333333333333 as 1/3" in mdp.changes[0]


def test_numbered_states_may_be_given_as_numbers_and_may_have_passed_through_floats(load):
    mdp = load(HEADER + "0,a,1.0,1,1\n1E+00,a,2.0,1,1\n", start=0, terminal=[2])
    assert (mdp.states, mdp.start) == (("0", "1", "2"), {"0": 1})


def test_a_start_that_nothing_leads_to_is_no_slip(load):
    assert len(load(CLEAN + "Home,enter,home,0,1\n", start="Home").states) == 3


def test_a_saved_table_reads_back(tmp_path):
    rng = random.Random(1)
    names = ["a,b", 'say "x"', "两", "=1+1", "'=x", "-1", "@x", "#c", "two\nlines", "a;b", "state"]
    for suffix in ["csv", "tsv"] * 10:
        rows = []
        for state in names:
            p = Fraction(rng.randint(1, 11), 12)
            action, reward = rng.choice(names), Fraction(rng.randint(-2000, 2000), rng.choice([1, 3, 7**6000]))
            rows += [(state, action, rng.choice(names), reward, p), (state, action, "end", 0, 1 - p)]
        MDP(rows, gamma=1, terminal="end").save(tmp_path / f"m.{suffix}")
        assert MDP.load(tmp_path / f"m.{suffix}", gamma=1, terminal="end").rows == rows


def test_a_name_is_never_saved_as_a_spreadsheet_formula(tmp_path):
    MDP([("=A1", "+x", "=A1", -1, 1)], gamma=0).save(tmp_path / "m.csv")
    assert (tmp_path / "m.csv").read_text() == HEADER + "'=A1,'+x,'=A1,-1,1\n"


@pytest.mark.parametrize("row", [("s", "a", "s", Symbol("r"), 1), (" s", "a", " s", 0, 1), ("1.0", "a", "1.0", 0, 1)])
def test_what_a_table_cannot_hold_is_not_saved(tmp_path, row):
    with pytest.raises(InputError, match=r"\.toml"):
        MDP([row], gamma=0).save(tmp_path / "m.csv")
    assert not list(tmp_path.iterdir())
