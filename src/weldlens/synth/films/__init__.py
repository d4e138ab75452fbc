"""The one simulator of radiographs: for the shipped model, `simulate`, and training.

Everything is drawn as a thickness of metal in *grains*: multiples of the noise of one pixel of
about 80 µm. More metal is brighter until the last step, which may invert the picture. The ranges
are wide on purpose. They were set by comparing the pictures with real films, and by looking at
what a model that had learnt from them got wrong there.
"""
