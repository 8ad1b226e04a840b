from kfree._core.port.candidates cimport Candidates
from kfree._core.port.trial cimport Trial


cdef int absorb_all(Trial trial, Candidates candidates, int g, int finished) except -1 nogil
