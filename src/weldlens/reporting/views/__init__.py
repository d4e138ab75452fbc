"""The views of ultrasound: how the page and the report set them up, and how they are printed."""
