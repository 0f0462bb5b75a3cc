"""Finds the residues that a request would pack, by running its command up to the engine."""

from threading import Thread
from typing import Any

import numpy as np
from pymol import CmdException
from pymol.Qt import QtCore

from packpose.plugin.drawing import show_preview, spheres
from packpose.plugin.host import Host

from .request import Request, Signal

MARK_RADIUS, MARK_COLOUR = 0.7, (1.0, 0.6, 0.15)


class _Found(Exception):
    pass


class _ScopeHost(Host):
    def call(self, function: str, **arguments: Any) -> Any:
        from packpose.engine.packing.scope import find_scopes
        from packpose.rotamers.amino_acids import CHI_COUNT
        from packpose.rotamers.backbone import virtual_cb

        names = ("structure", "residues", "interface", "between", "mutations")
        scope = next(find_scopes(**{name: arguments[name] for name in names if name in arguments}))
        turning = scope.packed[CHI_COUNT[scope.protein.types[scope.packed]] > 0]
        raise _Found(virtual_cb(scope.protein.xyz[turning]))


class Preview(QtCore.QObject):
    described = Signal(str)
    _found = Signal(object, object, str)

    def __init__(self, pymol: Any) -> None:
        super().__init__()
        self.pymol = pymol
        self._request: Request | None = None
        self._found.connect(self._show)

    def update(self, request: Request | None) -> None:
        """None clears it."""
        if request != self._request:
            self._request = request
            show_preview(self.pymol, [])
            self.described.emit("")
            if request:
                Thread(target=self._find, args=(request,), daemon=True).start()

    def _find(self, request: Request) -> None:
        try:
            request.command(**request.arguments, _self=self.pymol, _host=_ScopeHost())
        except _Found as found:
            self._found.emit(
                request, found.args[0], f"{len(found.args[0])} side chains to pack, marked in orange"
            )
        except CmdException as error:
            self._found.emit(request, np.zeros((0, 3)), error.message)

    def _show(self, request: Request, points: np.ndarray, text: str) -> None:
        if request is self._request:
            show_preview(self.pymol, spheres(points, MARK_RADIUS, MARK_COLOUR) if len(points) else [])
            self.described.emit(text)
