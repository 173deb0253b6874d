import subprocess
import sys


def test_a_later_process_collects_the_same_names(request, root):
    """Test processes that disagree stop the whole run, and a name that holds the time makes them disagree rarely."""
    collect = [sys.executable, "-m", "pytest", "--collect-only", "--quiet"]
    files = sorted({str(item.path) for item in request.session.items})
    later = subprocess.run([*collect, *files], cwd=root, capture_output=True, text=True, check=True).stdout
    assert not {item.nodeid for item in request.session.items} - set(later.splitlines())
