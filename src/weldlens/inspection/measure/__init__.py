"""The sizes and places of indications, where the scan can give them."""
