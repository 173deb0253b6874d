"""Systems that are loaded once in each test process. A test that changes one must undo the change."""

from functools import cache

import mtloop

# For a test that needs the real model, and none of its numerics.
FAST = {"precision": "int8", "shortlist": "shipped"}

# While one of these lives, every other system with the same model and precision shares its weights too.
shared_system = cache(mtloop.load_system)
