"""How the tests start a program under Wine."""

import shutil
import subprocess

# Wine prints only the errors that say why it cannot start.
WINEDEBUG = "-all,err+virtual"


def wine_command():
    """The words that start Wine, with address randomisation off unless a container forbids that.

    A randomly placed heap now and then covers an address that Wine needs, and Wine then exits 1.
    """
    may_fix_addresses = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    return [*([shutil.which("setarch"), "-R"] if may_fix_addresses else []), "/usr/lib/wine/wine64"]
