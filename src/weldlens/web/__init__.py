"""The workstation in the browser, a thin shell over the API."""
