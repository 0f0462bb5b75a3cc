"""The dialog's frame: its tabs, progress, and one button that runs or aborts."""

from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any

from pymol.Qt import QtCore, QtWidgets

from packpose.engine.errors import PackposeError
from packpose.plugin.drawing import show_preview
from packpose.plugin.reading import whole

from .form import Form
from .pack_form import PackForm
from .preview import Preview
from .request import Request
from .results_tab import ResultsTab
from .runner import Runner
from .superpose_form import SuperposeForm

REFRESH_MS = 400


class Dialog(QtWidgets.QDialog):
    def __init__(self, pymol: Any) -> None:
        super().__init__(
            next((w for w in QtWidgets.QApplication.topLevelWidgets() if hasattr(w, "menudict")), None)
        )
        self.pymol, self.runner, self.preview = pymol, Runner(pymol), Preview(pymol)
        self.setWindowTitle("packpose")
        self.forms = {"pack": PackForm(pymol), "superpose": SuperposeForm(pymol)}
        self.results, self.tabs = ResultsTab(pymol), QtWidgets.QTabWidget()
        self.tabs.addTab(self.forms["pack"], "Pack side chains")
        self.tabs.addTab(self.forms["superpose"], "Superpose states")
        self.tabs.addTab(self.results, "Results")
        self.status = QtWidgets.QLabel(wordWrap=True)
        self.status.setTextFormat(QtCore.Qt.TextFormat.PlainText)  # it shows names that come from files
        self.status.setTextInteractionFlags(QtCore.Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QtWidgets.QProgressBar(visible=False)
        buttons = QtWidgets.QDialogButtonBox(QtWidgets.QDialogButtonBox.StandardButton.Close)
        buttons.buttons()[0].setAutoDefault(False)
        self.run_button = buttons.addButton("", QtWidgets.QDialogButtonBox.ButtonRole.ActionRole)
        self.run_button.setDefault(True)
        layout = QtWidgets.QVBoxLayout(self)
        layout.addWidget(self.tabs, 1)
        for widget in (self.status, self.progress, buttons):
            layout.addWidget(widget)

        self._settings = QtCore.QSettings("packpose", "packpose")
        self.resize(self._settings.value("size", QtCore.QSize(720, 640)))
        for key, form in self.forms.items():
            form.restore(self._settings, key)
        self._timer = QtCore.QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self.tabs.currentChanged.connect(self._change_tab)
        self.run_button.clicked.connect(self._run_or_abort)
        buttons.rejected.connect(self.reject)
        self.preview.described.connect(self.forms["pack"].hint.setText)
        self.results.packing.requested.connect(self._start)
        self.results.superposition.requested.connect(self._start)
        self.runner.progressed.connect(self._show_progress)
        self.runner.succeeded.connect(self._show_success)
        self.runner.failed.connect(self._show_failure)
        # Results need these, and importing them on this thread would stall the window.
        modules = ("packpose.engine.packing.review", "packpose.engine.plots")
        Thread(target=lambda: list(map(import_module, modules)), daemon=True).start()

    def open_on(self, tab: str) -> None:
        self.runner.warm_up()
        if not self.runner.is_busy:
            self.tabs.setCurrentWidget(self.forms[tab])
        self.show()
        self._refresh()
        self._timer.start()
        self.raise_()
        self.activateWindow()

    def done(self, code: int) -> None:
        self._timer.stop()
        self.runner.abort()
        self._clear_marks()
        self._remember()
        super().done(code)

    def _remember(self) -> None:
        self._settings.setValue("size", self.size())
        for key, form in self.forms.items():
            form.store(self._settings, key)

    def _clear_marks(self) -> None:
        self.preview.update(None)
        show_preview(self.pymol, [])

    def _change_tab(self) -> None:
        self._clear_marks()
        self._show_message("")

    def _refresh(self) -> None:
        tab, busy = self.tabs.currentWidget(), self.runner.is_busy
        for form in self.forms.values():
            form.setEnabled(not busy)
        self.progress.setVisible(busy)
        self.run_button.setVisible(busy or isinstance(tab, Form))
        self.run_button.setText("&Abort" if busy else getattr(tab, "action", ""))
        if not busy and self.isVisible():
            tab.refresh()
            if isinstance(tab, PackForm) and not tab.is_being_typed:
                request = None
                with suppress(PackposeError):
                    request = tab.request() if tab.input.currentText() else None
                self.preview.update(request)

    def _run_or_abort(self) -> None:
        if self.runner.is_busy:
            self.runner.abort()
            return
        self._remember()
        try:
            self._start(self.tabs.currentWidget().request())
        except PackposeError as error:
            self._show_message(str(error))

    def _start(self, request: Request) -> None:
        if not self.runner.is_busy:
            self.preview.update(None)
            self.runner.start(request)
            self.progress.setRange(0, 0)  # it swings until the worker first reports
            self._refresh()

    def _show_progress(self, share: float) -> None:
        self.progress.setRange(0, 100)
        self.progress.setValue(round(100 * share))

    def _show_success(self, request: Request, name: str, message: str) -> None:
        print(f"PyMOL>{request.as_text()}", *message.splitlines(), sep="\n ")
        self.pymol.log(request.as_text() + "\n")
        if self.tabs.currentWidget() is not self.results:
            focus = f"{whole(name)} and rep sticks"
            self.pymol.zoom(focus if self.pymol.count_atoms(focus) else whole(name), buffer=2, animate=0.5)
            self.tabs.setCurrentWidget(self.results)
        self._show_message(message)

    def _show_failure(self, message: str) -> None:
        if self.isVisible():
            self.runner.warm_up()
        self._show_message(message)

    def _show_message(self, text: str) -> None:
        self.status.setText(text)
        self._refresh()
