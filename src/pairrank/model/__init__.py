"""One posterior, made of a design, a likelihood and a prior."""
