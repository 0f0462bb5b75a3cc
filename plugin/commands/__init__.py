"""The PyMOL commands. Their docstrings are their `help` text."""
