"""The inspection report: one list of blocks, rendered as PDF and as HTML."""
