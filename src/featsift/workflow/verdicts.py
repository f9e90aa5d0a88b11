"""The verdict on a column, from what is known of it, and the reason in words."""

from dataclasses import dataclass
from typing import NamedTuple

from featsift.errors import listed
from featsift.records.metrics import ScoreFormat
from featsift.workflow.stand_ins import Carried
from featsift.workflow.worth import Worth


class Verdict(NamedTuple):
    verdict: str
    reason: str
    stand_ins: tuple[str, ...] = ()


UNINFORMATIVE = Verdict("uninformative", "no clear evidence that it bears on the target")
UNUSED = Verdict("uninformative", "linked to the target, but no list predicted it")


@dataclass(frozen=True)
class Judge:
    """``limit`` names what may have left useful columns out. A gain under ``trifle`` is small."""

    names: list[str]
    limit: str
    trifle: float
    written: ScoreFormat
    informative: set[int]
    carried: dict[int, Carried]
    formulas: dict[int, list[int]]

    def kept(self, columns: list[int], worth: Worth) -> str:
        """The reason for keeping a unit of these columns."""
        if worth.low > 0 or worth.value > self.trifle:
            return f"the list loses {self.written(worth.value)} without it"
        if self.informative.isdisjoint(columns):
            return "chosen, though it adds little that can be measured"
        return "informative, though the rest of the list nearly makes up for it"

    def left_out(self, column: int, worth: Worth | None) -> Verdict:
        """It is cut if it would add to the list, and redundant if it matters yet would not."""
        carried, informative = self.carried.get(column), column in self.informative
        left_out = f"{self.limit or 'the tolerance'} left it out"
        if worth is not None:
            clear, large = worth.low > 0, worth.value > self.trifle
            if (large and (clear or informative)) or (clear and not carried):
                reason = f"would add {self.written(worth.value)}, but {left_out}"
                return Verdict("cut", "; ".join([reason, *self._formula(column)]))
        elif self.limit and informative and not carried:
            return Verdict("cut", f"informative, and no kept column carries it, but {left_out}")
        if carried:
            return self._carried(column, carried)
        reason = "informative, but adds too little beside the kept columns"
        redundant = Verdict("redundant", "; ".join([reason, *self._formula(column)]))
        return redundant if informative else UNINFORMATIVE

    def _carried(self, column: int, carried: Carried) -> Verdict:
        by, reasons = tuple(self.names[j] for j in carried.by), self._formula(column)
        if set(self.formulas.get(column, ())) != set(carried.by):
            reasons.insert(0, f"carried by {listed(by)} (association {carried.association:.2f})")
        return Verdict("redundant", "; ".join(reasons), by)

    def _formula(self, column: int) -> list[str]:
        terms = listed(self.names[j] for j in self.formulas.get(column, ()))
        return [f"an exact linear function of {terms}"] if terms else []
