"""`verify new`."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.app import app
from verify.errors import InputError

TEMPLATE = '''\
"""Say here what the theorem states. The two claims below show the form: replace them with your own."""

from sympy import Sum, Symbol

from verify import MDP, Policy, Theorem, equal, terminates
from verify.notation import R, T, gamma, t

x = Symbol("x")
mine = MDP(
    # state, action, next state, reward, probability
    [("s", "stay", "s", 1, 1), ("s", "stop", "end", 0, 1)],
    gamma="1/2",
    start="s",
    terminal={{"end"}},
).under(Policy({{"s": {{"stay": x, "stop": 1 - x}}}}, at={{x: "1/2"}}))

# Each claim runs on these instances and on the built-in panel, wherever the hypotheses in `given` hold.
theorem = Theorem({title}, given=[terminates], instances=[mine]{document})


@theorem.claim("sample")
def j_is_the_mean_discounted_return(m):
    return equal(m.J, m.expect(Sum(gamma**t * R[t + 1], (t, 0, T - 1))))


@theorem.refuted("sample: without the discount")
def the_discount_can_be_dropped(m):
    return equal(m.J, m.expect(Sum(R[t + 1], (t, 0, T - 1))))
'''
TO_DO = """

# The document's labels. Turn each into a claim with that id, or into theorem.cited(label, reason).
"""


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The module is theorems/NAME.py.")],
    document: Annotated[
        str | None, typer.Option("--from", metavar="DOCUMENT", help="Lay out this text's labels as claims to write.")
    ] = None,
) -> None:
    """Write a working theorem module to edit. It never replaces a file."""
    from verify.claims.targets import LOCAL

    stem = name.removeprefix(f"{LOCAL}/").removesuffix(".py")
    if not re.fullmatch(r"\w[\w-]*", stem) or stem == "__init__":
        raise InputError(f"{name!r} cannot name a module. Use letters, digits, _ and -, as in my_theorem.")
    path = LOCAL / f"{stem}.py"
    title = stem.replace("_", " ").replace("-", " ").strip()
    source, to_do = "", ""
    if document is not None:
        source = f", document={_literal(Path(os.path.relpath(os.path.realpath(document), LOCAL.resolve())).as_posix())}"
        to_do = TO_DO + "".join(f"theorem.todo({_literal(label)})\n" for label in _labels(document))
    _create(path, TEMPLATE.format(title=_literal(title[:1].upper() + title[1:]), document=source) + to_do)
    print(f"Wrote {path}. Check it with: verify check {shlex.quote(stem)}")
    if document is not None and not Path(document).resolve().is_relative_to(Path.cwd()):
        print(
            f"Every check reads {document}, which is outside this folder. "
            f"For the module to work in a clone, copy it into {LOCAL} and change document=.",
            file=sys.stderr,
        )


def _labels(document: str) -> list[str]:
    from verify.claims.documents import labels
    from verify.formats.files import read_text

    if found := labels(read_text(document)):
        return found
    raise InputError(f"{document} has no labels. A label opens a line, and looks like [A2], [F9] or 2.1.")


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _create(path: Path, text: str) -> None:
    if os.path.lexists(path.parent) and not path.parent.is_dir():
        raise InputError(f"{path.parent} is not a folder, so {path} cannot be written.")
    path.parent.mkdir(exist_ok=True)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise InputError(f"{path} exists already. Choose another name.") from None
    try:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError:
        path.unlink()
        raise
