"""The two networks that read radiographs: learnt from simulation, and tuned on a user's labels."""
