"""What a corpus is like, and what is wrong with it, before any time goes on training."""

from bitext.checks.faults import Finding, findings, require_aligned, require_usable, shift_findings
from bitext.checks.summary import SplitSummary, summarise, summary_rows

__all__ = [
    "Finding",
    "SplitSummary",
    "findings",
    "require_aligned",
    "require_usable",
    "shift_findings",
    "summarise",
    "summary_rows",
]
