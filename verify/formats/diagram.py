"""A law as a picture: circles for states, boxes for actions, and arrows labelled with mass and reward.

Graphviz lays out every format. Nodes go by number, so a user's name only ever appears as an escaped label.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verify.errors import InputError
from verify.formats.drawing import Drawing, drawn
from verify.model.law import Law

FORMATS = ("svg", "png", "dot", "tikz")
_SUFFIXES = {".svg": "svg", ".png": "png", ".dot": "dot", ".gv": "dot", ".tikz": "tikz", ".tex": "tikz"}
_TINT = "#5b8def33"
"""Translucent, so that it suits a light page and a dark one."""
_DOT_STYLES = {
    "state": "shape={shape}",
    "terminal": "shape={shape}, peripheries=2",
    "partial": "shape={shape}, style=dashed",
    "action": f'shape=box, style=filled, fillcolor="{_TINT}", width=0.3, height=0.28, margin="0.08,0.03"',
    "entry": "shape=point, width=0.06",
}
_TIKZ_STYLES = {
    "state": "draw",
    "terminal": "draw, double, double distance=2pt",
    "partial": "draw, dashed",
    "action": "draw, fill=blue!12",
    "entry": "fill",
}
_TEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "-": "{-}",
    "'": "{'}",
}
MOST_CIRCLED = 8
"""A longer name gets an ellipse, since its circle would dwarf the rest."""


def format_of(path: str | os.PathLike[str]) -> str:
    if (format := _SUFFIXES.get(Path(path).suffix.lower())) is None:
        raise InputError(f"{path}: a diagram's name ends in one of {', '.join(_SUFFIXES)}.")
    return format


def render(law: Law, start_states: Iterable[int], format: str) -> bytes:
    """`start_states` holds state numbers, and may map them to their masses.

    The SVG is one `<svg>` element that takes the colour of the text around it.
    """
    if format not in FORMATS:
        raise InputError(f'there is no diagram format "{format}". Choose from {", ".join(FORMATS)}.')
    drawing = drawn(law, start_states)
    if format == "dot":
        return _dot(drawing).encode()
    import pygraphviz

    graph = pygraphviz.AGraph(string=_dot(drawing))
    if format == "tikz":
        with _quiet():
            graph.layout(prog="dot")
        return _tikz(drawing, graph).encode()
    graph.graph_attr.update({"bgcolor": "transparent"} if format == "svg" else {"dpi": "144"})
    with _quiet():
        image: bytes = graph.draw(format=format, prog="dot")
    return _inline(image.decode()).encode() if format == "svg" else image


@contextmanager
def _quiet() -> Iterator[None]:
    """The font library inside pygraphviz warns on standard error about a system's newer configuration files."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _quoted(label: str) -> str:
    # Graphviz reads entities and backslash escapes even in a plain label.
    return '"' + label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _dot(drawing: Drawing) -> str:
    font = 'fontname="Helvetica"'
    lines = [
        "graph [rankdir=LR, nodesep=0.25, ranksep=0.3, pad=0.1]",
        f"graph [{font}, fontsize=11, label={_quoted(drawing.caption)}]",
        f'node [{font}, fontsize=12, margin="0.04,0.04"]',
        f"edge [{font}, fontsize=10, arrowsize=0.7]",
    ]
    for name, node in drawing.nodes.items():
        style = _DOT_STYLES[node.kind].format(shape="circle" if len(node.label) <= MOST_CIRCLED else "ellipse")
        lines.append(f"{name} [label={_quoted(node.label)}, {style}]")
    for i, arrow in enumerate(drawing.arrows):
        label = f", label={_quoted(arrow.label)}" if arrow.label else ""
        lines.append(f"{arrow.tail} -> {arrow.head} [id={i}{label}]")
    return "digraph mdp {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _inline(svg: str) -> str:
    """Without the prolog, and without ids, which would clash between two diagrams of one page."""
    svg = re.sub(r"<!--.*?-->\n?|<title>.*?</title>\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r"<[^>]*>", lambda tag: _recoloured(tag[0]), svg)
    # The rule applies only when the file is opened by itself.
    alone = "<style>svg:root { color-scheme: light dark; color: CanvasText; background: Canvas }</style>"
    return svg.replace("<svg", '<svg role="img" aria-label="Diagram of the MDP" fill="currentColor"', 1).replace(
        ">", f">\n{alone}", 1
    )


def _recoloured(tag: str) -> str:
    return re.sub(r' (?:id|class)="[^"]*"', "", tag).replace('="black"', '="currentColor"')


def _tex(label: str) -> str:
    return "".join(_TEX.get(character, character) for character in label)


def _tikz(drawing: Drawing, graph: Any) -> str:
    lines = []
    for name, node in drawing.nodes.items():
        placed = graph.get_node(name).attr
        width, height = (72 * float(placed[side]) for side in ("width", "height"))
        x, y = map(float, placed["pos"].split(","))
        outline = (
            f"({x - width / 2:.1f},{y - height / 2:.1f}) rectangle ++({width:.1f},{height:.1f})"
            if node.kind == "action"
            else f"({x:.1f},{y:.1f}) ellipse [x radius={width / 2:.1f}, y radius={height / 2:.1f}]"
        )
        lines.append(rf"\path[{_TIKZ_STYLES[node.kind]}] {outline};")
        if node.label:
            lines.append(rf"\node at ({x:.1f},{y:.1f}) {{{_tex(node.label)}}};")
    for edge in graph.edges():
        # "e,TIP START" and then three points for each cubic piece.
        tip, first, *rest = (f"({point.removeprefix('e,')})" for point in edge.attr["pos"].split())
        pieces = "".join(f" .. controls {a} and {b} .. {c}" for a, b, c in zip(rest[::3], rest[1::3], rest[2::3]))
        lines.append(rf"\draw[-latex] {first}{pieces} -- {tip};")
        if label := drawing.arrows[int(edge.attr["id"])].label:
            lines.append(rf"\node[font=\footnotesize] at ({edge.attr['lp']}) {{{_tex(label)}}};")
    if drawing.caption:
        lines.append(rf"\node at ({graph.graph_attr['lp']}) {{{drawing.caption}}};")
    body = "".join(f"  {line}\n" for line in lines)
    return f"% Needs \\usepackage{{tikz}}.\n\\begin{{tikzpicture}}[x=1bp, y=1bp]\n{body}\\end{{tikzpicture}}\n"
