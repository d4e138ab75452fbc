"""From a scan to its result: validity, measurement, geometry, coverage and acceptance rules."""
