"""Pictures and tables, drawn from plain data."""
