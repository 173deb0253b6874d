"""Systems that are loaded once in each test process. A test that changes one must undo the change."""

import platform
from functools import cache

import mtloop

# For a test that needs the real model, and none of its numerics. int8 is refused on Arm.
FAST = {"precision": "int8" if platform.machine() == "x86_64" else "fp32", "shortlist": "shipped"}

# While one of these lives, every other system with the same model and precision shares its weights too.
shared_system = cache(mtloop.load_system)
