"""The layers, written once for PyTorch and JAX.

`public` has their signatures, and `layer` finds the set-up that fits a call. Each kind of set-up
has a module. It computes with a `Framework`'s own operations, or else calls a `CoreMap`.
"""
