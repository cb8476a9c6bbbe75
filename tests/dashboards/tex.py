"""Typesetting exported tables as a paper would."""

import re
import shutil
import subprocess

import pytest

PDFLATEX = r"\usepackage[T1]{fontenc}"


def _run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output[-1500:]
    return output


def typeset(tables, folder, preamble=PDFLATEX, options="a4paper"):
    """The PDF's text. Fails if anything runs over the page or a letter is missing. fontspec means XeLaTeX."""
    if not all(map(shutil.which, ("pdflatex", "xetex", "pdftotext"))):
        pytest.skip("needs TeX Live with booktabs and fontspec, and Poppler's pdftotext")
    inputs = []
    for number, table in enumerate(tables):
        (folder / f"table{number}.tex").write_text(table)
        inputs.append(rf"\input{{table{number}}}\bigskip")
    opening = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}{preamble}\begin{{document}}"
    (folder / "paper.tex").write_text("\n".join([opening, *inputs, r"\end{document}"]))
    engine = ["pdflatex"]
    if "fontspec" in preamble:  # Debian's package of this format takes 190 MB, and making it takes seconds
        _run(folder, "xetex", "-ini", "-etex", "xelatex.ini")
        engine = ["xetex", "-fmt=xelatex"]
    _run(folder, *engine, "-halt-on-error", "-no-shell-escape", "paper.tex")
    assert not re.findall(
        "(?:Overfull|Missing character).*", (folder / "paper.log").read_text(errors="replace")
    )
    return _run(folder, "pdftotext", "-layout", "paper.pdf", "-")
