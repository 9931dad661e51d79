"""Methods and problems in, scores out."""
