"""Stored welds, reviews, audits and approvals. Every change is an event of one hash chain."""
