from kfree._core.port.candidates cimport Candidates
from kfree._core.port.trial cimport Trial


cdef int openClass(Trial trial, Candidates candidates, int g) except -1 nogil
