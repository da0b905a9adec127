"""The loop, and around it the data, the warm start, the learning curve and checkpoints."""
