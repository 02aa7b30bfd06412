"""One module per command. A command parses, calls the API once, and reports.

Import the API inside the command's function, so that `--help` stays instant.
"""
