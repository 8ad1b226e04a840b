cimport cython
from libcpp.atomic cimport atomic


cdef class Job:
    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil


cdef enum:
    WORK_BETWEEN_LOOKS = 1 << 16  # about 0.1 ms, against 20 ns for a look at the clock


@cython.final
cdef class Team:
    cdef readonly int size
    cdef list threads
    cdef bint recruited
    cdef object error, on_progress, stage

    cdef void* job
    cdef Py_ssize_t first_ticket
    cdef atomic[Py_ssize_t] next_ticket, last_ticket, finished
    cdef atomic[int] stopped

    cdef char apart[64]  # worker 0 alone writes what follows, so it gets its own cache line
    cdef Py_ssize_t work
    cdef double last_look
    cdef double fraction  # of the current stage, for the progress bar

    cdef int run(self, Job job, Py_ssize_t n_tasks) except -1 nogil
    cdef int take_tasks(self, int worker) except -1 nogil
    cdef int look_up(self) except -1 nogil

    cdef inline int poll(self, int worker, Py_ssize_t work) except -1 nogil:
        """Long loops call this with the numbers they have read since, so that Ctrl-C is heard."""
        if self.stopped.load():
            raise InterruptedError("another thread of the team has failed")
        if worker == 0:
            self.work += work
            if self.work > WORK_BETWEEN_LOOKS:
                self.look_up()
        return 0


cdef inline Py_ssize_t chunks(Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    return (count + size - 1) // size
