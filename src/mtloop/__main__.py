"""`python -m mtloop`, which is also what torchrun starts."""

from mtloop.cli import main

main()
