"""Which instruction set the kernels run on. All of them give the same bits."""

NAMES = ("baseline", "avx2", "avx512")

isa = best_isa()


def available():
    """The instruction sets that this processor runs, best last."""
    return list(NAMES[:best_isa() + 1])


def use(name):
    """Run every kernel of this process on that instruction set. For tests and benchmarks."""
    global isa
    isa = available().index(name)
