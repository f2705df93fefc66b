# ruff: noqa: F811
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from formats_command import verify  # noqa: F401

HEADER = "state,action,next_state,reward,probability\n"
ROOMS = HEADER + "0,one,1,0,1\n0,two,2,0,1\n" + "".join(f"{s},sit,{s},1,0.3\n{s},sit,0,1,0.7\n" for s in (1, 2))
LOOP = """gamma = "1/2"
start = "s"
terminal = ["end"]
rows = [["s", "stay", "s", 1, 1], ["s", "stop", "end", 0, 1]]
[policy]
s = { stay = "x", stop = "1 - x" }
[at]
x = "1/2"
"""
MAIN = [sys.executable, "-c", "from verify.cli import main; main()"]


@pytest.fixture(autouse=True)
def models(verify):
    Path("rooms.csv").write_text(ROOMS)
    Path("loop.toml").write_text(LOOP)


def test_the_table_shows_values_a_policy_and_ties(verify):
    status, out, err = verify("solve rooms.csv --gamma 1/2 --start 0=1/2,1=1/2")
    assert (status, err) == (0, "")
    assert out.splitlines()[2:] == [
        "state  optimal value  about         policy  ties with",
        "0      20/27          0.7407407407  one     two",
        "1      40/27          1.481481481   sit",
        "2      40/27          1.481481481   sit",
        "",
        "Optimal value from the start: 10/9",
    ]


@pytest.mark.parametrize("words", ["rooms.csv --json", "--json rooms.csv", "rooms.csv --json -", "--json - rooms.csv"])
def test_json_is_keyed_by_state(verify, words):
    result = json.loads(verify(f"solve {words} --gamma 0.5")[1])
    assert result["values"] == {"0": "20/27", "1": "40/27", "2": "40/27"}
    assert result["greedy"] == {"0": ["one", "two"], "1": ["sit"], "2": ["sit"]}
    assert result["policy"] == {"0": "one", "1": "sit", "2": "sit"}


def test_json_goes_to_a_file_but_never_over_a_model(verify):
    assert verify("solve loop.toml --json out.json") == (0, "", "")
    assert json.loads(Path("out.json").read_text())["values"] == {"s": "2", "end": "0"}
    assert verify("solve loop.toml --json rooms.csv")[0] == 2
    assert Path("rooms.csv").read_text() == ROOMS


def test_a_long_value_is_marked_as_rounded_in_the_table_and_whole_in_json(verify):
    Path("long.csv").write_text(HEADER + "s,a,end,2*10**5000/3,1\n")
    assert "~6.666666667e+4999" in verify("solve long.csv --gamma 1 --terminal end")[1]
    assert json.loads(verify("solve long.csv --gamma 1 --terminal end --json")[1])["values"]["s"] == f"2{'0' * 5000}/3"


def test_a_file_with_a_policy_also_gets_its_values_and_gradient(verify):
    own = json.loads(verify("solve loop.toml --json")[1])["file_policy"]
    assert (own["values"]["s"], own["J"], own["gradient"]) == ("2/3", "2/3", {"x": "16/9"})
    assert "dJ/dx   16/9" in verify("solve loop.toml")[1]


def test_the_horizon_of_a_file_stops_its_policy(verify):
    Path("short.toml").write_text("horizon = 2\n" + LOOP)
    assert json.loads(verify("solve short.toml --json")[1])["file_policy"]["J"] == "5/8"


def test_a_policy_without_a_gradient_still_gets_its_values_and_the_reason(verify):
    Path("edge.toml").write_text(LOOP.replace('x = "1/2"', "x = 1"))
    own = json.loads(verify("solve edge.toml --json")[1])["file_policy"]
    assert (own["J"], own["gradient"], len(own["notes"])) == ("2", None, 1)


def test_a_symbolic_result_states_its_conditions(verify):
    Path("free.toml").write_text('symbols = ["x"]\n' + LOOP[: LOOP.index("[at]")])
    assert "x < 1" in verify("solve free.toml")[1]


def test_a_gymnasium_task_takes_options_and_says_what_was_changed(verify):
    _, out, err = verify("solve gym:FrozenLake-v1 --gamma 0.99 --json")
    assert json.loads(out)["greedy"]["6"] == [0, 2] and "as 1/3" in err
    _, out, _ = verify("solve gym:FrozenLake-v1 --gamma 1/2 --option is_slippery=false --option map_name=8x8 --json")
    assert json.loads(out)["J"] == f"1/{2**13}"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("rooms.csv", "--gamma"),
        ("rooms.csv --gamma 1.5", "between 0 and 1"),
        ("rooms.csv --gamma high", '"high"'),
        ("rooms.csv --gamma 1", "end"),
        ("rooms.csv --gamma 0 --start 9", 'no state "9"'),
        ("rooms.csv --gamma 0 --terminal goal", 'no state "goal"'),
        ("rooms.csv --gamma 0 --round 0", "digits"),
        ("rooms.csv --gamma 0 --option a=1", "gym:ID"),
        ("absent.csv", "absent.csv: No such file"),
        ("book.xlsx", "CSV UTF-8"),
        ("gym:FrozenLak-v1", "FrozenLake"),
        ("gym:FrozenLake-v1 --option is_slippery=no", "true or false"),
        ("gym:FrozenLake-v1 --option slippery=true", "slippery"),
        ("loop.toml --json loop.toml/out.json", "out.json"),
    ],
)
def test_bad_input_exits_2_with_the_cause(verify, words, cause):
    status, out, err = verify(f"solve {words}")
    assert (status, out) == (2, "") and cause in err


@pytest.mark.parametrize("words", ["--help", "solve rooms.csv --gamma 0.123456789"])
def test_help_and_rational_models_need_no_sympy(words):
    run = subprocess.run([MAIN[0], "-X", "importtime", *MAIN[1:], *words.split()], capture_output=True, text=True)
    assert run.returncode == 0 and "verify.cli" in run.stderr and "sympy" not in run.stderr


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([*MAIN, "solve", "rooms.csv", "--gamma", "0"], stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_long_values_over_one_denominator_are_written_in_lowest_terms(verify):
    Path("ring.csv").write_text(HEADER + "".join(f"{s},on,{(s + 1) % 60},{int(s == 0)},1\n" for s in range(60)))
    gamma = Fraction(2, 10**30 + 1)
    expected = {str(s): str(gamma ** (-s % 60) / (1 - gamma**60)) for s in range(60)}
    assert json.loads(verify(f"solve ring.csv --gamma {gamma} --json")[1])["values"] == expected
    assert "59     ~2.000000000e-30" in verify(f"solve ring.csv --gamma {gamma}")[1]
