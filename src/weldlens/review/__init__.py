"""What the workstation does: the functions behind its commands and its web pages."""
