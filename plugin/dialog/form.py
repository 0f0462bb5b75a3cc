"""What the two tabs share: a choice of input, folded options, and the command that they amount to."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pymol.Qt import QtCore, QtWidgets

from packpose.plugin.results import is_result


@dataclass(frozen=True)
class Request:
    command: Callable[..., str]
    arguments: dict[str, Any]

    def as_text(self) -> str:
        """The PyMOL command that does the same, without the arguments that are at their defaults."""
        defaults = {name: p.default for name, p in inspect.signature(self.command).parameters.items()}
        given = {
            name: value
            for name, value in self.arguments.items()
            if value != defaults[name] or name == "selection"
        }
        words = [f"({value})" if "," in str(value) else str(value) for value in given.values()]
        named = [
            word if name in ("selection", "partner") else f"{name}={word}"
            for name, word in zip(given, words, strict=True)
        ]
        return f"{self.command.__name__} {', '.join(named)}"


class Form(QtWidgets.QWidget):
    action = ""  # on the button that runs it

    def __init__(self, pymol: Any) -> None:
        super().__init__()
        self.pymol = pymol
        self.input = QtWidgets.QComboBox(editable=True)
        self.input.setInsertPolicy(QtWidgets.QComboBox.InsertPolicy.NoInsert)
        self.input.setCompleter(None)
        self.result_name = QtWidgets.QLineEdit(placeholderText="automatic")
        self.result_name.setToolTip("The new object. It may replace only an earlier packpose result.")

        self.more = QtWidgets.QToolButton(text="More options", checkable=True, autoRaise=True)
        self.more.setToolButtonStyle(QtCore.Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._fold)
        self._folded = QtWidgets.QWidget()
        self.options = QtWidgets.QFormLayout(self._folded)
        self.options.addRow("Result &name", self.result_name)
        self.main = QtWidgets.QFormLayout()
        layout = QtWidgets.QVBoxLayout(self)
        layout.addLayout(self.main)
        layout.addWidget(self.more)
        layout.addWidget(self._folded)
        layout.addStretch()
        self._fold(False)

    def request(self) -> Request:
        raise NotImplementedError

    def suits(self, name: str) -> bool:
        """Whether an object is a likely input."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Bring the list of inputs up to date, keeping what the user chose or typed."""
        objects = [
            name for name in self.pymol.get_names_of_type("object:molecule") if not name.startswith("_")
        ]
        names = objects + self.pymol.get_names("public_selections")
        listed = [self.input.itemText(index) for index in range(self.input.count())]
        if names != listed:
            current = self.input.currentText()
            if not current or (current in listed and current not in names):
                ranked = sorted(objects, key=lambda name: (is_result(self.pymol, name), not self.suits(name)))
                current = ranked[0] if ranked else ""
            self.input.blockSignals(True)
            self.input.clear()
            self.input.addItems(names)
            self.input.setCurrentIndex(self.input.findText(current))
            self.input.setEditText(current)
            self.input.blockSignals(False)

    def _fold(self, shown: bool) -> None:
        self._folded.setVisible(shown)
        self.more.setArrowType(QtCore.Qt.ArrowType.DownArrow if shown else QtCore.Qt.ArrowType.RightArrow)


def choice(items: Sequence[tuple[str, Any]], default: Any, tip: str) -> QtWidgets.QComboBox:
    """A list of (label, value)."""
    box = QtWidgets.QComboBox(toolTip=tip)
    for label, value in items:
        box.addItem(label, value)
    box.setCurrentIndex(box.findData(default))
    return box
