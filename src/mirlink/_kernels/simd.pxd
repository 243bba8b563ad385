# A function declared to return `dispatched` is compiled once per instruction set and picked at load time.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
    #define MIRLINK_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
    #elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 6
    #define MIRLINK_CLONES __attribute__((target_clones("avx2", "default")))
    #else
    #define MIRLINK_CLONES
    #endif
    """
    ctypedef void dispatched "MIRLINK_CLONES void"


cdef inline aligned_rows(Py_ssize_t n, Py_ssize_t width):
    """Zeros that start on a cache line, as a vector load across two lines costs double."""
    import numpy as np

    memory = np.zeros(n * width + 8)
    cdef Py_ssize_t skip = -memory.ctypes.data % 64 // 8
    return memory[skip:skip + n * width].reshape(n, width)
