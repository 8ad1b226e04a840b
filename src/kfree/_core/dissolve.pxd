from kfree._core.candidates cimport Candidates
from kfree._core.trial cimport Trial


cdef int openClass(Trial trial, Candidates candidates, int g) except -1 nogil
