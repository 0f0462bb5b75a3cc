"""PyMOL loads every package in this folder when it starts, which is how it finds packpose."""

from packpose.plugin import __init_plugin__ as __init_plugin__
