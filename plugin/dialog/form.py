"""What the two tabs share: a choice of input, folded options, and the command that they amount to."""

from collections.abc import Sequence
from typing import Any

from pymol.Qt import QtCore, QtWidgets

from packpose.plugin.results import is_result

from .request import Request


class Form(QtWidgets.QWidget):
    action = ""  # on the button that runs it
    remembered: tuple[str, ...] = ()  # the lists and tick boxes that keep their settings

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
        page, scroll = QtWidgets.QWidget(), QtWidgets.QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        QtWidgets.QStackedLayout(self).addWidget(scroll)
        layout = QtWidgets.QVBoxLayout(page)
        layout.addLayout(self.main)
        layout.addWidget(self.more)
        layout.addWidget(self._folded)
        layout.addStretch()
        scroll.setWidget(page)
        self._fold(False)

    @property
    def is_being_typed(self) -> bool:
        return any(box.hasFocus() and box.isModified() for box in self.findChildren(QtWidgets.QLineEdit))

    def store(self, settings: QtCore.QSettings, section: str) -> None:
        for name in self.remembered:
            widget = getattr(self, name)
            value = (
                widget.currentIndex() if isinstance(widget, QtWidgets.QComboBox) else int(widget.isChecked())
            )
            settings.setValue(f"{section}/{name}", value)

    def restore(self, settings: QtCore.QSettings, section: str) -> None:
        for name in filter(lambda name: settings.contains(f"{section}/{name}"), self.remembered):
            widget, value = getattr(self, name), int(settings.value(f"{section}/{name}"))
            if isinstance(widget, QtWidgets.QComboBox):
                widget.setCurrentIndex(min(value, widget.count() - 1))
            else:
                widget.setChecked(bool(value))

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
