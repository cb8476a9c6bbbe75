"""Whether fsr runs in a notebook's kernel."""

import sys


def in_notebook() -> bool:
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    return hasattr(shell, "kernel")
