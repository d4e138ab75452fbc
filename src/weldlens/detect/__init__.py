"""From a scan to measured indications."""
