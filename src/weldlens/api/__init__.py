"""One short function for each command. Each returns a typed result.

`weldlens.NAME` is the same function with its options as keywords, and its result as plain data.
"""
