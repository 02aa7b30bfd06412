"""`python -m ldpt`, which is also what torchrun starts."""

from ldpt.cli import main

main(prog_name="ldpt")
