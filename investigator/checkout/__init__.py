"""The project on disk: paths, settings, the source gate and the files written. Knows no C++."""
