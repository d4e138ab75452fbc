"""The command line, a thin shell over the API."""

import atexit
import gc

# Imports make many objects and no garbage. With Python's usual setting, looking through them for
# cycles, at the start and again at the exit, takes a fifth of the time of inspecting a small scan.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
