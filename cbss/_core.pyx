# cython: language_level=3
"""Hands buffers to the C kernels and releases the GIL. Input is checked in Python."""

from cpython.buffer cimport (
    PyBUF_SIMPLE, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)
from libc.stdint cimport uint64_t


cdef extern from "host/dispatch.h" nogil:
    enum:
        CBSS_MAX_CHANNELS, CBSS_OK

    ctypedef struct cbss_method:
        size_t settings_bytes, number_bytes

    ctypedef struct cbss_separator:
        const cbss_method *method
        size_t channels

    size_t cbss_state_bytes(const cbss_method *, size_t)
    size_t cbss_memory_bytes(const cbss_method *, size_t)
    int cbss_attach(cbss_separator *, const cbss_method *, size_t, void *, size_t)
    int cbss_block(cbss_separator *, const void *, void *, size_t)
    void cbss_reset(cbss_separator *)
    void cbss_demixing(const cbss_separator *, void *, void *)

    ctypedef struct cbss_plan:
        size_t method, stage, sources, sensors, cells, trials, samples, every
        uint64_t seed, first_trial
        double separated
        size_t drift_from, drift_until, given_per_trial
        size_t noisy, rounds_input, rounds_coefficients, counts_symbols

    ctypedef struct cbss_mixture:
        size_t count, parts
        double condition
        void *matrices

    ctypedef struct cbss_buffers:
        void *settings
        void *conditions
        void *laws
        void *powers
        void *given
        cbss_mixture mixtures[2]
        void *stop
        void *totals
        void *histograms
        void *last_index
        void *trace
        void *work

    ctypedef struct cbss_frames:
        pass

    ctypedef struct cbss_frame_type:
        size_t parts, scalar_bytes
        void (*push)(cbss_frames *, const void *, size_t, ptrdiff_t, ptrdiff_t) noexcept nogil

    size_t cbss_frames_bytes(const cbss_frame_type *, size_t, const size_t *, size_t)
    int cbss_frames_init(
        cbss_frames *, const cbss_frame_type *, size_t, const size_t *, size_t, const void *,
        double *, size_t
    )
    int cbss_frames_finish(cbss_frames *, void *, void *)

    ctypedef struct cbss_joint:
        double (*rotate)(size_t, size_t, void *, void *) noexcept nogil
        void (*regress)(
            size_t, size_t, size_t, const void *, const double *, double, void *, double *
        ) noexcept nogil

    ctypedef struct cbss_kernels:
        const cbss_frame_type *frames
        const cbss_joint *joint
        const cbss_method *const *methods
        size_t (*sweep)(const cbss_plan *, const cbss_buffers *) noexcept nogil

    const char *const *cbss_method_names
    size_t cbss_instruction_sets()
    const cbss_kernels *cbss_find_kernels(size_t, size_t)


MAX_CHANNELS = CBSS_MAX_CHANNELS
INSTRUCTION_SETS = ("scalar", "avx2", "avx512")[: cbss_instruction_sets()]
METHODS = []
while cbss_method_names[len(METHODS)]:
    METHODS.append(cbss_method_names[len(METHODS)].decode())


cdef void *address(array, size_t needed=0, int flags=PyBUF_SIMPLE) except? NULL:
    """The data of a contiguous array, which the caller keeps alive; null for None."""
    if array is None and needed == 0:
        return NULL
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, flags)
    cdef void *data = view.buf
    cdef size_t length = view.len
    PyBuffer_Release(&view)
    if length < needed:
        raise ValueError("buffer too small")
    return data


cdef class Kernels:
    """The build for one instruction set and number type."""

    cdef const cbss_kernels *table

    def __cinit__(self, size_t instruction_set, size_t number_type):
        self.table = cbss_find_kernels(instruction_set, number_type)

    def sizes(self, size_t method, size_t channels):
        """Bytes of state, and of all memory."""
        cdef const cbss_method *found = self.table.methods[method]
        return cbss_state_bytes(found, channels), cbss_memory_bytes(found, channels)

    def sweep(self, cbss_plan plan, dict arrays, list mixtures):
        """Each of the mixtures is (matrices, parts, condition)."""
        cdef cbss_buffers buffers
        work = bytearray(self.table.sweep(&plan, NULL))
        buffers.work = address(work)
        buffers.settings = address(arrays["settings"])
        buffers.conditions = address(arrays["conditions"])
        buffers.laws = address(arrays["laws"])
        buffers.powers = address(arrays["powers"])
        buffers.given = address(arrays["given"])
        buffers.stop = address(arrays["stop"])
        buffers.totals = address(arrays["totals"], 0, PyBUF_WRITABLE)
        buffers.histograms = address(arrays["histograms"], 0, PyBUF_WRITABLE)
        buffers.last_index = address(arrays["last_index"], 0, PyBUF_WRITABLE)
        buffers.trace = address(arrays["trace"], 0, PyBUF_WRITABLE)
        for k, (matrices, parts, condition) in enumerate(mixtures[:2]):
            buffers.mixtures[k] = cbss_mixture(len(matrices), parts, condition, address(matrices))
        with nogil:
            self.table.sweep(&plan, &buffers)

    def frames(self, x, size_t length, size_t hop, const size_t[::1] lags, origin, out, means):
        """Fills `out` and `means` from x, whose strides are whole numbers of values."""
        cdef const cbss_frame_type *kind = self.table.frames
        cdef size_t n = x.shape[1], count = len(out), frame
        cdef ptrdiff_t item = kind.parts * kind.scalar_bytes
        cdef ptrdiff_t step = x.strides[0] // item, across = x.strides[1] // item
        cdef size_t matrices = len(lags) * n * n * item
        cdef size_t size = cbss_frames_bytes(kind, n, &lags[0], len(lags))
        cdef const char *source = <char *>address(x, 0, PyBUF_STRIDES)
        cdef char *target = <char *>address(out, count * matrices, PyBUF_WRITABLE)
        cdef char *mean = <char *>address(means, count * n * item, PyBUF_WRITABLE)
        cdef cbss_frames frames
        memory = bytearray(size)
        cdef int status = cbss_frames_init(
            &frames, kind, n, &lags[0], len(lags), address(origin, n * item),
            <double *>address(memory), size
        )
        with nogil:
            for frame in range(count):
                if status != CBSS_OK:
                    break
                kind.push(&frames, source + <ptrdiff_t>(frame * hop) * step * item, length, step, across)
                status = cbss_frames_finish(&frames, target + frame * matrices, mean + frame * n * item)
        return status

    def rotate(self, M, V):
        cdef size_t n = len(V), count = M.size // (n * n)
        cdef void *matrices = address(M, 0, PyBUF_WRITABLE)
        cdef void *rotation = address(V, 0, PyBUF_WRITABLE)
        cdef double largest
        with nogil:
            largest = self.table.joint.rotate(n, count, matrices, rotation)
        return largest

    def regress(self, M, u, double evidence, E, facts):
        cdef size_t n = len(E), groups = M.shape[2], frames = M.shape[3]
        cdef const void *matrices = address(M)
        cdef const double *weights = <double *>address(u, n * frames * sizeof(double))
        cdef void *steps = address(E, 0, PyBUF_WRITABLE)
        cdef double *found = <double *>address(facts, 0, PyBUF_WRITABLE)
        with nogil:
            self.table.joint.regress(n, groups, frames, matrices, weights, evidence, steps, found)


cdef class Separator:
    """A cbss_separator on the given memory."""

    cdef cbss_separator separator
    cdef object memory
    cdef size_t sample_bytes

    def __cinit__(self, Kernels kernels, size_t method, size_t channels, memory):
        self.memory = memory
        cdef void *data = address(memory, 0, PyBUF_WRITABLE)
        if cbss_attach(&self.separator, kernels.table.methods[method], channels, data, memory.nbytes):
            raise ValueError("the memory does not fit the separator")
        self.sample_bytes = channels * self.separator.method.number_bytes

    def reset(self):
        cbss_reset(&self.separator)

    def block(self, x, y, size_t count):
        """Returns a cbss_status."""
        cdef const void *source = address(x, count * self.sample_bytes)
        cdef void *target = address(y, count * self.sample_bytes, PyBUF_WRITABLE)
        cdef int status
        with nogil:
            status = cbss_block(&self.separator, source, target, count)
        return status

    def trace(self, x, y, size_t count, size_t every, matrices, means):
        """`block`, with `demixing` after every few samples and after the last."""
        cdef size_t row = self.sample_bytes, matrix = row * self.separator.channels
        cdef size_t points = (count + every - 1) // every, point, at
        cdef const char *source = <char *>address(x, count * row)
        cdef char *target = <char *>address(y, count * row, PyBUF_WRITABLE)
        cdef char *B = <char *>address(matrices, points * matrix, PyBUF_WRITABLE)
        cdef char *mean = <char *>address(means, points * row, PyBUF_WRITABLE)
        cdef int status = CBSS_OK
        with nogil:
            for point in range(points):
                at = point * every
                status = cbss_block(
                    &self.separator, source + at * row, target + at * row, min(every, count - at)
                )
                if status != CBSS_OK:
                    break
                cbss_demixing(&self.separator, B + point * matrix, mean + point * row)
        return status

    def demixing(self, matrix, mean):
        cbss_demixing(
            &self.separator,
            address(matrix, self.sample_bytes * self.separator.channels, PyBUF_WRITABLE),
            address(mean, self.sample_bytes, PyBUF_WRITABLE),
        )
