"""One question in, events out: the loop that reads and corrects steps as they stream."""
