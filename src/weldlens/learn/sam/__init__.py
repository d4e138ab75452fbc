"""SAM and SAM 2 as segmenters of weld scans."""
