"""What the panels for the two kinds of result share."""

from collections.abc import Callable
from typing import Any

from pymol.Qt import QtWidgets

from packpose.plugin import packpose_save

from .request import Request, Signal


class Panel(QtWidgets.QWidget):
    requested = Signal(object)

    def __init__(self, pymol: Any) -> None:
        super().__init__()
        self.pymol, self.name = pymol, ""
        self.rows = QtWidgets.QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)

    def ask(self, command: Callable[..., str], **arguments: Any) -> None:
        self.requested.emit(Request(command, arguments))

    def add_row(self, *widgets: QtWidgets.QWidget) -> None:
        row = QtWidgets.QHBoxLayout()
        for widget in widgets:
            row.addWidget(widget)
        self.rows.addLayout(row)

    def button(self, text: str, tip: str, action: Callable[[], object]) -> QtWidgets.QPushButton:
        button = QtWidgets.QPushButton(text, toolTip=tip, autoDefault=False)
        button.clicked.connect(lambda *_: action())
        return button

    def save(self, suffix: str, kinds: str) -> None:
        filename, _ = QtWidgets.QFileDialog.getSaveFileName(self, "Save", self.name + suffix, kinds)
        if filename:
            self.ask(packpose_save, filename=filename, name=self.name)

    def log(self, line: str) -> None:
        """For an action that one of PyMOL's own commands repeats."""
        self.pymol.log(line + "\n")
