"""The neural joint model: examples, training, fusion and NPLM files."""
