"""Records: plain frozen data, which the terminal, JSON and the report only render."""

from featsift.records.baseline import Baseline
from featsift.records.comparison import Comparison, Entry
from featsift.records.evidence import Association, Curve, Evidence, Profile, Trace
from featsift.records.ranking import Ranking
from featsift.records.run import Finding, Run
from featsift.records.scores import Scores
from featsift.records.selection import Column, Estimate, Selection

__all__ = [
    "Association",
    "Baseline",
    "Column",
    "Comparison",
    "Curve",
    "Entry",
    "Estimate",
    "Evidence",
    "Finding",
    "Profile",
    "Ranking",
    "Run",
    "Scores",
    "Selection",
    "Trace",
]
