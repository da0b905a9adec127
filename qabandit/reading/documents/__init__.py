"""Documents as people keep them, cut into passages that know their source, heading and page."""
