"""How well a detector does: matching, figures, probability of detection and agreement."""
