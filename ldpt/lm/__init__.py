"""N-gram language models: estimating them, reading them and querying them."""
