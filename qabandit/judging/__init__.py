"""Is one model better than another? By labelled questions, by a log or by a live trial. It sees only their answers."""
