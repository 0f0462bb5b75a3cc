"""Writes a result's table or plot."""

from pathlib import Path
from typing import Any

from packpose.engine.errors import PackposeError
from packpose.engine.tables import write_table

from .host import Host
from .packed_views import reviewed_rows
from .records import PackingRecord, SuperpositionRecord, all_records, record_of
from .results import existing


def save(pymol: Any, host: Host, filename: str, name: str) -> tuple[str, list[str]]:
    records = all_records(pymol)
    name = existing(pymol, name) or name or next(reversed(records), "")
    record = records[name] if name in records else record_of(pymol, name, PackingRecord)[1]
    path = Path(pymol.exp_path(filename))
    if path.suffix.lower() == ".csv":
        write_table(
            reviewed_rows(record) if isinstance(record, PackingRecord) else record.result.rows(), path
        )
    elif path.suffix.lower() in (".png", ".svg") and isinstance(record, SuperpositionRecord):
        from packpose.engine.plots import save_plot, spread_plot

        save_plot(spread_plot(record.result), path)
    else:
        raise PackposeError(
            f"{path.name}: the name must end in .csv, or for a superposition's plot in .png or .svg"
        )
    return name, [f"wrote {path}"]
