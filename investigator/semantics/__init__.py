"""A demand-driven C++17 evaluator: types and constants concrete, run-time values symbolic.

Every answer is true, false, or unknown with a reason. This layer sees only IR, and knows nothing of Blaze.
Its modules call each other as C++'s own rules do, so they import one another by module, never by name.
"""

from investigator.semantics import expressions as expressions  # the first of the cycle to load
