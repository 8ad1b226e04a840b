from kfree._core.candidates cimport Candidates
from kfree._core.trial cimport Trial


cdef int absorb_all(Trial trial, Candidates candidates, int g, int finished) except -1 nogil
