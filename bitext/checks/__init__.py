"""What a corpus is like, and what is wrong with it, before any time goes on training."""

from bitext.checks.faults import Finding, findings
from bitext.checks.summary import SideSummary, SplitSummary, summarise, summary_rows

__all__ = ["Finding", "SideSummary", "SplitSummary", "findings", "summarise", "summary_rows"]
