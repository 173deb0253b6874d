"""What Streamlit runs. It is alone in its folder, since Streamlit puts that folder on the import path."""

import sys

from mtloop.dashboards.app import draw

draw(sys.argv[1])
