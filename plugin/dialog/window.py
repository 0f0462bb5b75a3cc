"""The dialog's frame: two tabs, progress, and one button that runs or aborts."""

from typing import Any

from pymol import CmdException
from pymol.Qt import QtCore, QtWidgets

from packpose.engine.errors import PackposeError
from packpose.plugin.commands import pack_interface, pack_sidechains, theseus_pp
from packpose.plugin.packing import interface_job, sidechains_job
from packpose.plugin.reading import whole
from packpose.plugin.superposing import superposition_job

from .pack_form import PackForm
from .runner import Runner
from .superpose_form import SuperposeForm

REFRESH_MS = 700
_JOBS: dict[Any, Any] = {
    pack_interface: interface_job,
    pack_sidechains: sidechains_job,
    theseus_pp: superposition_job,
}


class Dialog(QtWidgets.QDialog):
    def __init__(self, pymol: Any) -> None:
        super().__init__(
            next((w for w in QtWidgets.QApplication.topLevelWidgets() if hasattr(w, "menudict")), None)
        )
        self.pymol = pymol
        self.setWindowTitle("packpose")
        self.setMinimumWidth(420)
        self.forms = {"pack": PackForm(pymol), "superpose": SuperposeForm(pymol)}
        self.tabs = QtWidgets.QTabWidget()
        self.tabs.addTab(self.forms["pack"], "Pack side chains")
        self.tabs.addTab(self.forms["superpose"], "Superpose states")
        self.status = QtWidgets.QLabel(wordWrap=True)
        self.status.setTextFormat(QtCore.Qt.TextFormat.PlainText)  # it shows names that come from files
        self.status.setTextInteractionFlags(QtCore.Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QtWidgets.QProgressBar(visible=False)
        buttons = QtWidgets.QDialogButtonBox(QtWidgets.QDialogButtonBox.StandardButton.Close)
        self.run_button = buttons.addButton("", QtWidgets.QDialogButtonBox.ButtonRole.ActionRole)
        self.run_button.setDefault(True)
        layout = QtWidgets.QVBoxLayout(self)
        for widget in (self.tabs, self.status, self.progress, buttons):
            layout.addWidget(widget)

        self.runner = Runner()
        self._command = ""
        self._timer = QtCore.QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self.tabs.currentChanged.connect(lambda: self._show_message(""))
        self.run_button.clicked.connect(self._run_or_abort)
        buttons.rejected.connect(self.reject)
        self.runner.progressed.connect(self._show_progress)
        self.runner.succeeded.connect(self._show_result)
        self.runner.failed.connect(self._show_message)

    def open_on(self, tab: str) -> None:
        self.runner.warm_up()
        if not self.runner.is_busy:
            self.tabs.setCurrentWidget(self.forms[tab])
        self._refresh()
        self._timer.start()
        self.show()
        self.raise_()
        self.activateWindow()

    def done(self, code: int) -> None:
        self._timer.stop()
        self.runner.abort()
        super().done(code)

    def _refresh(self) -> None:
        busy = self.runner.is_busy
        if not busy:
            self.tabs.currentWidget().refresh()
        self.tabs.setEnabled(not busy)
        self.progress.setVisible(busy)
        self.run_button.setText("&Abort" if busy else self.tabs.currentWidget().action)

    def _run_or_abort(self) -> None:
        if self.runner.is_busy:
            self.runner.abort()
            self.runner.warm_up()
            return
        try:
            request = self.tabs.currentWidget().request()
            self.runner.start(_JOBS[request.command](self.pymol, **request.arguments))
        except (PackposeError, CmdException) as error:
            self._show_message(str(error))
            return
        self._command = request.as_text()
        self.progress.setRange(0, 0)  # it swings until the worker first reports
        self._show_message("Working…")

    def _show_progress(self, share: float) -> None:
        self.progress.setRange(0, 100)
        self.progress.setValue(round(100 * share))

    def _show_result(self, name: str, summary: list[str]) -> None:
        print(f"PyMOL>{self._command}", *summary, sep="\n ")
        self.pymol.log(self._command + "\n")
        focus = f"{whole(name)} and rep sticks"
        self.pymol.zoom(focus if self.pymol.count_atoms(focus) else whole(name), buffer=2, animate=0.5)
        self._show_message("\n".join(summary))

    def _show_message(self, text: str) -> None:
        self.status.setText(text)
        self._refresh()
