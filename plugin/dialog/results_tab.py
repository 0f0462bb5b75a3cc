"""The tab that shows one result at a time."""

from typing import Any

from pymol.Qt import QtCore, QtWidgets

from packpose.plugin.records import PackingRecord, all_records

from .packing_panel import PackingPanel
from .superposition_panel import SuperpositionPanel


class ResultsTab(QtWidgets.QWidget):
    def __init__(self, pymol: Any) -> None:
        super().__init__()
        self.pymol = pymol
        self.result = QtWidgets.QComboBox(toolTip="The results made since PyMOL started.")
        self.packing, self.superposition = PackingPanel(pymol), SuperpositionPanel(pymol)
        self._nothing = QtWidgets.QLabel("No results yet.", alignment=QtCore.Qt.AlignmentFlag.AlignCenter)
        self._stack = QtWidgets.QStackedWidget()
        for page in (self._nothing, self.packing, self.superposition):
            self._stack.addWidget(page)
        layout = QtWidgets.QVBoxLayout(self)
        layout.addWidget(self.result)
        layout.addWidget(self._stack)
        self._listed: dict[str, object] = {}
        self.result.activated.connect(lambda *_: self.refresh())

    def refresh(self) -> None:
        """A new result comes to the front."""
        records = all_records(self.pymol)
        if records != self._listed:
            new = [name for name, record in records.items() if self._listed.get(name) is not record]
            current = new[-1] if new else self.result.currentText()
            self._listed = dict(records)
            self.result.clear()
            self.result.addItems(list(records))
            self.result.setCurrentText(current)
        name = self.result.currentText()
        if not (record := records.get(name)):
            self._stack.setCurrentWidget(self._nothing)
        elif isinstance(record, PackingRecord):
            self._stack.setCurrentWidget(self.packing)
            self.packing.refresh(name, record)
        else:
            self._stack.setCurrentWidget(self.superposition)
            self.superposition.refresh(name, record)
