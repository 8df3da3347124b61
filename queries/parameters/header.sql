-- A file's path, or the end of it, as in an #include.
SELECT path FROM files WHERE instr('/ops-tensor/' || path || '$', '/' || :header || '$')
