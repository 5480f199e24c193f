"""The `wavesym` command."""

import signal
import sys

from ._native import run


def main() -> int:
    """Run the command with this process's arguments, and return its exit status."""
    # Python's own handler would put Ctrl-C off until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
