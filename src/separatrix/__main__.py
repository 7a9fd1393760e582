"""``python -m separatrix`` is the ``separatrix`` command."""

from separatrix.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
