"""Runs a call on every instruction set that this processor has."""

from kfree._core.base import simd


def on_each_instruction_set(call):
    """The call's result on each, by name."""
    results = {}
    try:
        for name in simd.available():
            simd.use(name)
            results[name] = call()
    finally:
        simd.use(simd.available()[-1])
    return results
