"""The processes in which cells and all other code of plugins run, so that one bad job costs one job.

`local` and `cluster` each feed a `pool`, which holds `worker` handles. Each handle has two processes:
`serve` computes, and `guard` ends it and its children.
"""
