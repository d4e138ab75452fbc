"""Signal processing and the geometry of sound in a plate."""
