"""The results that calls return: records that can also show themselves, and pick columns."""

from dataclasses import dataclass
from typing import Any

from featsift import records
from featsift.atomic import PathLike


class _Shown:
    def _repr_html_(self: Any) -> str:
        from featsift.report import notebook_html

        return notebook_html(self)


class _Reported(_Shown):
    def report(self: Any, path: PathLike) -> None:
        """Write the result as one self-contained HTML page."""
        from featsift.report import write_report

        write_report(self, path)


class Scores(records.Scores, _Shown):
    __doc__ = records.Scores.__doc__


class Ranking(records.Ranking, _Reported):
    __doc__ = records.Ranking.__doc__


class Comparison(records.Comparison, _Reported):
    __doc__ = records.Comparison.__doc__


@dataclass(frozen=True, repr=False)
class Selection(records.Selection, _Reported):
    __doc__ = records.Selection.__doc__

    ranking: Ranking | None = None

    def transform(self, table: Any) -> Any:
        """The kept columns in the fitted order, with rows, values and types untouched."""
        from featsift.data.picking import pick_names

        return pick_names(table, self.kept, [column.name for column in self.columns])
