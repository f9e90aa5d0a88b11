"""Results: plain frozen data, which the terminal, JSON and the report only render."""

from featsift.results.evidence import Association, Curve, Evidence, Profile, Trace
from featsift.results.ranking import Ranking
from featsift.results.run import Finding, Run
from featsift.results.scores import Scores
from featsift.results.selection import Column, Estimate, Selection

__all__ = [
    "Association",
    "Column",
    "Curve",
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
