"""The TOFD network: its training in simulation, and tuning on a user's labels."""
