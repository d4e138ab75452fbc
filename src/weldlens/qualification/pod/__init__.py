"""Probability of detection, after MIL-HDBK-1823A."""
