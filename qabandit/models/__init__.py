"""One way to a model: open it, have it answer, save it. Only `card` can be imported without torch."""
