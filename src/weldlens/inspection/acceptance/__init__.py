"""Acceptance rules, and the dispositions that they propose."""
