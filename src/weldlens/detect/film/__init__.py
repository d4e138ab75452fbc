"""Reading radiographs in two looks: one network finds the welds, and another their flaws."""
