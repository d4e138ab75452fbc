"""Readers for scans and labelled data sets."""
