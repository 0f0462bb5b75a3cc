"""PyMOL loads every package in this folder when it starts, which is how it finds packpose."""

import sys
from pathlib import Path

# In the zip for the Plugin Manager, packpose itself lies in here.
if (_BUNDLED := Path(__file__).with_name("bundled")).is_dir():
    sys.path.append(str(_BUNDLED))

from packpose.plugin import __init_plugin__ as __init_plugin__
