"""Tile classifiers: the networks of Adapt-WeldNet, their training, and the search among them."""
