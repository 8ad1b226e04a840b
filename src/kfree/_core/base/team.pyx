"""The threads of one call, which also carry its Ctrl-C and its progress.

Jobs are cut into tasks without regard to the number of threads, so results do not depend on it.
"""

import threading

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from posix.unistd cimport usleep


cdef extern from "<exception>" nogil:
    """
    // A thread's first C++ exception allocates its bookkeeping, and aborts if memory has run out.
    static void prepare_to_throw() { volatile int now = std::uncaught_exceptions(); (void)now; }
    """
    void prepare_to_throw()

cdef double SECONDS_BETWEEN_SIGNALS = 0.05  # taking the GIL more often would stall busy programs
cdef double SECONDS_AWAKE = 1e-3  # jobs follow each other closely; sleep only after a longer wait

cdef enum:
    NAP_MICROSECONDS = 50


cdef class Job:
    """Numbered tasks that may run at the same time."""

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        raise NotImplementedError


@cython.final
cdef class Team:
    """The calling thread as worker 0, and size - 1 more that live until the `with` block ends.

    `on_progress(stage, fraction)` is called now and then, from the calling thread.
    """

    def __init__(self, int size=1, on_progress=None):
        self.size = size
        self.threads = []
        self.on_progress = on_progress
        self.last_look = seconds()

    def __enter__(self):
        prepare_to_throw()
        return self

    def __exit__(self, *_):
        self.disband()
        if self.error is not None:  # worker 0 only learns that another has failed, not why
            raise self.error from None

    def begin(self, stage):
        """Name the work that follows."""
        self.stage, self.fraction = stage, 0
        if self.on_progress is not None:
            self.on_progress(stage, 0.0)

    def disband(self):
        self.stopped.store(True)
        while self.threads:
            self.threads.pop().join()

    def recruit(self):
        self.recruited = True
        for worker in range(1, self.size):
            thread = threading.Thread(target=self.serve, args=(worker,), daemon=True)
            try:
                thread.start()
            except RuntimeError:  # the system has no more threads, and fewer do the same work
                self.size = worker
                return
            self.threads.append(thread)

    def serve(self, int worker):
        cdef double idle_since = seconds()
        prepare_to_throw()
        try:
            with nogil:
                while not self.stopped.load():
                    if self.take_tasks(worker):
                        idle_since = seconds()
                    wait(idle_since)
        except BaseException as error:
            if not self.stopped.load():
                self.error = error
                self.stopped.store(True)

    cdef int run(self, Job job, Py_ssize_t n_tasks) except -1 nogil:
        """Run job.run(task, worker) for every task."""
        cdef Py_ssize_t task
        cdef double idle_since
        if self.size == 1 or n_tasks <= 1:
            for task in range(n_tasks):
                job.run(task, 0)
                self.look_up()
            return 0

        if not self.recruited:
            with gil:
                self.recruit()
        self.job = <void*>job
        self.first_ticket = self.last_ticket.load()
        self.last_ticket.store(self.first_ticket + n_tasks)
        try:
            self.take_tasks(0)
            idle_since = seconds()
            while self.finished.load() < self.last_ticket.load():
                self.poll(0, WORK_BETWEEN_LOOKS)
                wait(idle_since)
        finally:
            if self.finished.load() < self.last_ticket.load():
                with gil:
                    self.disband()  # the others must let go of the job before it is freed
        return 0

    cdef int take_tasks(self, int worker) except -1 nogil:
        """Run tasks until none is left; return whether there was one."""
        cdef bint worked = False
        cdef Py_ssize_t ticket = self.next_ticket.load()
        while ticket < self.last_ticket.load():
            if self.next_ticket.compare_exchange_strong(ticket, ticket + 1):
                (<Job>self.job).run(ticket - self.first_ticket, worker)
                self.finished.fetch_add(1)
                self.poll(worker, WORK_BETWEEN_LOOKS + 1)
                ticket, worked = self.next_ticket.load(), True
        return worked

    cdef int look_up(self) except -1 nogil:
        self.work = 0
        cdef double now = seconds()
        if now - self.last_look > SECONDS_BETWEEN_SIGNALS:
            self.last_look = now
            with gil:
                PyErr_CheckSignals()
                if self.on_progress is not None:
                    self.on_progress(self.stage, self.fraction)
        return 0


cdef double seconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec + 1e-9 * now.tv_nsec


cdef void wait(double since) noexcept nogil:
    """It never yields: on a busy machine, the core would not come back for milliseconds."""
    if seconds() - since > SECONDS_AWAKE:
        usleep(NAP_MICROSECONDS)
