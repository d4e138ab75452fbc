"""Simulated scans with known flaws."""
