"""The release, which results and reports record."""

__version__ = "0.3.0"
