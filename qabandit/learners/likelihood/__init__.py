"""The default learner. Only its options load before a run starts."""
