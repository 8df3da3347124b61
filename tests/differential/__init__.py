"""Generated programs, answered by both g++ and the product."""
