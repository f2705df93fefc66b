"""The labels of a source document: facts such as `[A2]` and `[F9]`, and steps such as `2.1`.

A label opens a line, after any markup. In doubt, text counts as a label: one too many fails the check and is seen,
while one too few would leave part of the document unchecked in silence.
"""

import re

_LABEL = re.compile(
    r"""
    (?: [\s\#>*_`|{•·–—] | [-+]\s | \d+[.)]\s | \[[ x]\] | </?\w+>         # Markdown, lists and HTML
      | \\(?:item|noindent|textbf|textit|emph|paragraph|(?:sub)*section) )*+
    (?: (?i:step|fact|assumption|claim|lemma|hypothesis) [\s*_]* )?
    (?: \\?[\[(] [*_]* (?P<bracketed> [A-Z]+\d+ (?:\.\d+)* [a-z']? ) [*_]* \\?[\])]
      | (?P<bare> [AF]\d+ (?:\.\d+)* ) (?= \s* (?:[.:)*_`|}<]|$) )
      | [\[(]? (?P<step> [1-9]\d*+ (?:\.\d++)++ (?:[a-z]\b)? )
        (?! % | [\s,;|&]++ -?\d [\d\W]* $ )                                # Not a percentage, nor a row of numbers
    )
    """,  # noqa: RUF001
    re.VERBOSE,
)


def labels(text: str) -> list[str]:
    """In the document's order, each once."""
    matches = filter(None, map(_LABEL.match, text.splitlines()))
    return list(dict.fromkeys(match["bracketed"] or match["bare"] or match["step"] for match in matches))
