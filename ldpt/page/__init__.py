"""The offline page of `ldpt report`."""
