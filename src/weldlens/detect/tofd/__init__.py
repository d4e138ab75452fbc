"""Finding flaws in TOFD scans."""
