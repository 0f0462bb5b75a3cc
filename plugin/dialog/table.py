"""A sortable, filterable table of plain values."""

from collections.abc import Sequence
from typing import Any

from pymol.Qt import QtCore, QtWidgets

from .request import Signal

_ROLE = QtCore.Qt.ItemDataRole
_ALIGN = QtCore.Qt.AlignmentFlag


class _Rows(QtCore.QAbstractTableModel):
    def __init__(self, columns: dict[str, str]) -> None:
        super().__init__()
        self.columns, self.rows = list(columns.items()), list[Sequence[Any]]()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Any, role: Any = _ROLE.DisplayRole) -> str | None:
        if orientation != QtCore.Qt.Orientation.Horizontal:
            return None
        title, tip = self.columns[section]
        return title if role == _ROLE.DisplayRole else tip if role == _ROLE.ToolTipRole else None

    def data(self, index: Any, role: Any = _ROLE.DisplayRole) -> Any:
        value = self.rows[index.row()][index.column()]
        is_missing = value is None or value != value
        if role == _ROLE.DisplayRole:
            return "" if is_missing else f"{value:.2f}" if isinstance(value, float) else str(value)
        if role == _ROLE.UserRole:  # to sort by; the first column keeps the order that the rows came in
            return index.row() if index.column() == 0 else -1.0 if is_missing else value
        if role == _ROLE.TextAlignmentRole and not isinstance(value, str):
            return int(_ALIGN.AlignRight | _ALIGN.AlignVCenter)
        return None


class Table(QtWidgets.QTableView):
    """Rows are known by their place in what was filled in, however they are sorted or filtered."""

    chosen = Signal(int)

    def __init__(self, columns: dict[str, str]) -> None:
        """`columns` has each title's tooltip."""
        super().__init__(alternatingRowColors=True, showGrid=False, tabKeyNavigation=False, wordWrap=False)
        self._rows, self._shown = _Rows(columns), QtCore.QSortFilterProxyModel(filterKeyColumn=-1)
        self._shown.setSourceModel(self._rows)
        self._shown.setSortRole(_ROLE.UserRole)
        self._shown.setFilterCaseSensitivity(QtCore.Qt.CaseSensitivity.CaseInsensitive)
        self.setModel(self._shown)
        self.setSelectionBehavior(QtWidgets.QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QtWidgets.QAbstractItemView.SelectionMode.SingleSelection)
        self.setSortingEnabled(True)
        self.sortByColumn(0, QtCore.Qt.SortOrder.AscendingOrder)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setResizeContentsPrecision(100)
        self.horizontalHeader().setStretchLastSection(True)
        self.selectionModel().selectionChanged.connect(lambda *_: self.chosen.emit(self.row))

    @property
    def row(self) -> int:
        """-1 for none."""
        selected = self.selectionModel().selectedRows()
        return self._shown.mapToSource(selected[0]).row() if selected else -1

    def fill(self, rows: list[Sequence[Any]]) -> None:
        self._rows.beginResetModel()
        self._rows.rows = rows
        self._rows.endResetModel()
        self.resizeColumnsToContents()

    def choose(self, row: int) -> None:
        self.setCurrentIndex(self._shown.mapFromSource(self._rows.index(row, 0)))

    def filter(self, text: str) -> None:
        self._shown.setFilterFixedString(text)
