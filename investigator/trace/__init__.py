"""Find what launches each entry, and walk one instantiation. Values carry where they came from.

Members, field flows, Tensor API calls, guards and sync events all come out of that one walk.
"""
