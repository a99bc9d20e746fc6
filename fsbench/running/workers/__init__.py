"""The processes in which cells run, so that one bad cell costs one cell.

`local` and `cluster` each feed a `pool`, which holds `worker` handles. Each handle has two processes:
`serve` computes, and `guard` ends it and its children.
"""
