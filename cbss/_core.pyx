# cython: language_level=3, boundscheck=False, wraparound=False
"""Hands arrays to the C kernels, once their types and sizes fit, and releases the GIL.

What users pass in is checked in Python. An error from here is a mistake within the package.
"""

from enum import IntEnum

import numpy as np

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc


cdef extern from "host/dispatch.h" nogil:
    enum:
        CBSS_MAX_CHANNELS, CBSS_TILE, CBSS_BATCH, CBSS_BINS, CBSS_FIRST_BIN, CBSS_BIN_SHIFT
        CBSS_SPIKE, CBSS_SHAPES, CBSS_TERMS, CBSS_TAPS, CBSS_BLOCK, CBSS_SCORE_FACTS
        CBSS_OK, CBSS_BAD_CHANNELS, CBSS_BAD_MEMORY, CBSS_BAD_INPUT, CBSS_TOO_SHORT, CBSS_DIVERGED
        CBSS_SETTING, CBSS_COEFFICIENT, CBSS_LEARNT, CBSS_INPUT
        CBSS_PAM, CBSS_UNIFORM, CBSS_LAPLACE, CBSS_GAUSSIAN, CBSS_PSK8, CBSS_GIVEN
        CBSS_STAGE_SOURCES, CBSS_STAGE_MEMORY, CBSS_NOISE, CBSS_ADC_STEP, CBSS_ADC_RANGE
        CBSS_COEFFICIENT_STEP, CBSS_COEFFICIENT_RANGE, CBSS_CONDITIONS
        CBSS_INDEX, CBSS_INDEX_SQUARED, CBSS_SEPARATED, CBSS_LOST, CBSS_SATURATED
        CBSS_SYMBOLS_SQUARED, CBSS_BITS_SQUARED, CBSS_TOTALS
        CBSS_SIGNAL, CBSS_ERROR, CBSS_WRONG_SYMBOLS, CBSS_WRONG_BITS, CBSS_SOURCE_TOTALS
        CBSS_RECURSION, CBSS_ZERO_FORCING, CBSS_MMSE, CBSS_FITTED
        CBSS_EXPLAINED, CBSS_RESIDUAL, CBSS_CONTRAST, CBSS_CURVATURE, CBSS_COUPLING, CBSS_PAIR_FACTS

    ctypedef struct cbss_field:
        const char *group
        const char *name
        bint is_complex
        size_t rows, columns, offset
        int role

    size_t cbss_list_fields(size_t, size_t, size_t, cbss_field *)

    ctypedef struct cbss_method:
        size_t settings_bytes, only_outputs

    ctypedef struct cbss_separator:
        const cbss_method *method
        size_t channels

    size_t cbss_state_bytes(const cbss_method *, size_t)
    size_t cbss_memory_bytes(const cbss_method *, size_t)
    int cbss_attach(cbss_separator *, const cbss_method *, size_t, void *, size_t)
    int cbss_block(cbss_separator *, const void *, void *, size_t)
    void cbss_reset(cbss_separator *)
    void cbss_demixing(const cbss_separator *, void *, void *)

    ctypedef struct cbss_shape:
        size_t settings, channels, outputs

    ctypedef struct cbss_plan:
        uintptr_t descriptor
        size_t method, stage, sources, sensors, cells, trials, samples, every
        uint64_t seed, first_trial
        double separated
        size_t drift_from, drift_until, given_per_trial
        size_t noisy, rounds_input, rounds_coefficients, measures_outputs, counts_symbols
        size_t receiver, fitted_every, fitted_count, columns, tiles
        size_t knot_spacing, knot_count, knots_per_trial
        double doppler, direct, scattered, received

    ctypedef struct cbss_law:
        pass

    ctypedef struct cbss_mixture:
        size_t count, parts
        double condition
        size_t exact
        const void *matrices

    ctypedef struct cbss_buffers:
        const void *settings
        const void *conditions
        const cbss_law *laws
        const void *powers
        const void *given
        const void *amplitudes
        const uint64_t *carriers
        const void *knots
        const void *fitted
        cbss_mixture mixtures[2]
        const uint8_t *stop
        double *totals
        uint32_t *histograms
        double *last_index
        void *trace
        void *drawn
        uint64_t *progress
        void *work

    ctypedef struct cbss_frames:
        pass

    ctypedef struct cbss_frame_type:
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
            size_t, size_t, size_t, const void *, const double *, double, double, void *, double *
        ) noexcept nogil

    ctypedef struct cbss_kernels:
        const cbss_frame_type *frames
        const cbss_joint *joint
        const cbss_method *const *methods
        size_t (*sweep)(const cbss_plan *, const cbss_buffers *) noexcept nogil
        void (*scores)(
            size_t, const void *, const void *, const float *, void *, void *, double *
        ) noexcept nogil

    const char *const *cbss_method_names
    size_t cbss_instruction_sets()
    const cbss_kernels *cbss_find_kernels(size_t, size_t)


ctypedef fused number:
    float
    double
    float complex
    double complex

ctypedef fused single_number:
    float
    float complex

ctypedef fused double_number:
    double
    double complex


MAX_CHANNELS, FRAME_TILE, BATCH = CBSS_MAX_CHANNELS, CBSS_TILE, CBSS_BATCH
SPIKE = CBSS_SPIKE
SHAPES, TERMS, TAPS, SCORE_BLOCK = CBSS_SHAPES, CBSS_TERMS, CBSS_TAPS, CBSS_BLOCK
SCORE_FACTS = CBSS_SCORE_FACTS
BINS, FIRST_BIN, BIN_SHIFT = CBSS_BINS, CBSS_FIRST_BIN, CBSS_BIN_SHIFT
INSTRUCTION_SETS = ("scalar", "avx2", "avx512")[: cbss_instruction_sets()]
METHODS = []
while cbss_method_names[len(METHODS)]:
    METHODS.append(cbss_method_names[len(METHODS)].decode())

# In the order of cbss_find_kernels.
cdef enum:
    F32, F64, C64, C128
cdef enum:
    WIDEST = 64  # bytes in a vector
DTYPES = tuple(map(np.dtype, ("float32", "float64", "complex64", "complex128")))
REAL_DTYPES = 2 * DTYPES[:2]


class Status(IntEnum):
    OK = CBSS_OK
    BAD_CHANNELS = CBSS_BAD_CHANNELS
    BAD_MEMORY = CBSS_BAD_MEMORY
    BAD_INPUT = CBSS_BAD_INPUT
    TOO_SHORT = CBSS_TOO_SHORT
    DIVERGED = CBSS_DIVERGED


class Role(IntEnum):
    SETTING = CBSS_SETTING
    COEFFICIENT = CBSS_COEFFICIENT
    LEARNT = CBSS_LEARNT
    INPUT = CBSS_INPUT


class LawKind(IntEnum):
    PAM = CBSS_PAM
    UNIFORM = CBSS_UNIFORM
    LAPLACE = CBSS_LAPLACE
    GAUSSIAN = CBSS_GAUSSIAN
    PSK8 = CBSS_PSK8
    GIVEN = CBSS_GIVEN


class Condition(IntEnum):
    STAGE_SOURCES = CBSS_STAGE_SOURCES
    STAGE_MEMORY = CBSS_STAGE_MEMORY
    NOISE = CBSS_NOISE
    ADC_STEP = CBSS_ADC_STEP
    ADC_RANGE = CBSS_ADC_RANGE
    COEFFICIENT_STEP = CBSS_COEFFICIENT_STEP
    COEFFICIENT_RANGE = CBSS_COEFFICIENT_RANGE


class Total(IntEnum):
    INDEX = CBSS_INDEX
    INDEX_SQUARED = CBSS_INDEX_SQUARED
    SEPARATED = CBSS_SEPARATED
    LOST = CBSS_LOST
    SATURATED = CBSS_SATURATED
    SYMBOLS_SQUARED = CBSS_SYMBOLS_SQUARED
    BITS_SQUARED = CBSS_BITS_SQUARED


class SourceTotal(IntEnum):
    SIGNAL = CBSS_SIGNAL
    ERROR = CBSS_ERROR
    WRONG_SYMBOLS = CBSS_WRONG_SYMBOLS
    WRONG_BITS = CBSS_WRONG_BITS


class Receiver(IntEnum):
    RECURSION = CBSS_RECURSION
    ZERO_FORCING = CBSS_ZERO_FORCING
    MMSE = CBSS_MMSE
    FITTED = CBSS_FITTED


class PairFact(IntEnum):
    EXPLAINED = CBSS_EXPLAINED
    RESIDUAL = CBSS_RESIDUAL
    CONTRAST = CBSS_CONTRAST
    CURVATURE = CBSS_CURVATURE
    COUPLING = CBSS_COUPLING


cdef int require(bint fits, str name) except -1:
    if not fits:
        raise ValueError(f"{name} does not fit the kernel")
    return 0


cdef as_bytes(dict arrays, str name, dtype, tuple shape):
    """A view for C's untyped pointers, of an array that has just this type and shape."""
    array = arrays[name]
    require(isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == shape, name)
    require(array.flags.c_contiguous and array.flags.aligned, name)
    return array.reshape(-1).view(np.uint8)


cdef void *address(dict arrays, str name, dtype, tuple shape, bint needed=True) except? NULL:
    """Of such an array, which must outlive its use. Null for None, if that will do."""
    if arrays[name] is None and not needed:
        return NULL
    cdef const uint8_t[::1] view = as_bytes(arrays, name, dtype, shape)
    return <void *>&view[0]


cdef class Kernels:
    """The build for one instruction set and number type."""

    cdef const cbss_kernels *table
    cdef size_t number_type

    def __cinit__(self, size_t instruction_set, size_t number_type):
        require(instruction_set < cbss_instruction_sets() and number_type <= C128, "the build")
        self.table, self.number_type = cbss_find_kernels(instruction_set, number_type), number_type

    cdef const cbss_method *method(self, size_t row, uintptr_t descriptor) except NULL:
        """A built-in, unless there is the address of one that was built apart."""
        if descriptor:
            return <const cbss_method *>descriptor
        require(row < <size_t>len(METHODS), "the method")
        return self.table.methods[row]

    cdef int require_type(self, const number *values) except -1:
        cdef size_t found = F32 if number is float else F64 if number is double else (
            C64 if sizeof(number) == sizeof(float complex) else C128
        )
        return require(found == self.number_type, "the number type")

    def sizes(self, size_t method, size_t channels, uintptr_t descriptor=0):
        """Bytes of state, and of all memory."""
        cdef const cbss_method *found = self.method(method, descriptor)
        return cbss_state_bytes(found, channels), cbss_memory_bytes(found, channels)

    def fields(self, size_t method, size_t channels):
        """(name, is_complex, (rows, columns), role, offset in reals) for each field of a state."""
        cdef size_t parts = 2 if self.number_type >= C64 else 1
        cdef size_t count = cbss_list_fields(method, channels, parts, NULL)
        require(count > 0, "the method")
        cdef cbss_field *fields = <cbss_field *>malloc(count * sizeof(cbss_field))
        if not fields:
            raise MemoryError
        try:
            cbss_list_fields(method, channels, parts, fields)
            found = []
            for f in fields[:count]:
                name = (f.group.decode() + "." if f.group else "") + f.name.decode()
                found.append((name, f.is_complex, (f.rows, f.columns), Role(f.role), f.offset))
            return found
        finally:
            free(fields)

    def sweep(self, cbss_plan plan, dict arrays, list mixtures, paused=None):
        """`arrays` has the names and shapes of cbss_buffers. Each of the mixtures is (matrices,
        parts, condition, exact). Returns the work space, to go on from as `paused`."""
        # Python's integers, so that no size can wrap around.
        cdef object n = plan.sources, m = plan.sensors, cells = plan.cells, trials = plan.trials
        cdef object samples = plan.samples, every = plan.every
        require(2 <= n <= m <= MAX_CHANNELS and min(cells, trials, samples, every) > 0, "the plan")
        require(plan.stage == METHODS.index("subspace"), "the stage")
        require(len(mixtures) == (2 if plan.drift_until else 1), "the number of mixtures")
        require(plan.columns >= CBSS_TOTALS + plan.measures_outputs * n * CBSS_SOURCE_TOTALS, "columns")
        cdef bint is_fitted = plan.receiver == CBSS_FITTED
        require(not is_fitted or plan.fitted_count * <object>plan.fitted_every >= samples, "fitted")
        points, batches = -(-samples // every), -(-trials // BATCH)
        dtype, real = DTYPES[self.number_type], REAL_DTYPES[self.number_type]
        setting_count = self.method(plan.method, 0).settings_bytes // real.itemsize
        cdef const cbss_shape *own = <const cbss_shape *>plan.descriptor
        if own:
            require(own.outputs == n and own.channels in (n, m), "the method")
            setting_count = own.settings
        if plan.receiver != CBSS_RECURSION:
            setting_count = 0

        cdef cbss_buffers b
        b.settings = address(arrays, "settings", real, (cells, setting_count))
        b.conditions = address(arrays, "conditions", real, (cells, CBSS_CONDITIONS))
        b.laws = <cbss_law *>address(arrays, "laws", np.int64, (n, sizeof(cbss_law) // 8))
        b.powers = address(arrays, "powers", real, (n,))
        b.amplitudes = address(arrays, "amplitudes", real, (n,), False)
        b.carriers = <uint64_t *>address(arrays, "carriers", np.uint64, (n,), False)
        shape = trials if plan.given_per_trial else 1, samples, n
        b.given = address(arrays, "given", dtype, shape, arrays["laws"][0, 0] == CBSS_GIVEN)
        shape = trials if plan.knots_per_trial else 1, plan.knot_count, n, m
        b.knots = address(arrays, "knots", dtype, shape, plan.knot_count > 0)
        b.fitted = address(arrays, "fitted", dtype, (trials, plan.fitted_count, (n + 1) * m), is_fitted)
        shape = batches, cells, points, plan.columns
        b.totals = <double *>address(arrays, "totals", np.float64, shape)
        shape = cells, points, CBSS_BINS
        b.histograms = <uint32_t *>address(arrays, "histograms", np.uint32, shape, False)
        b.last_index = <double *>address(arrays, "last_index", np.float64, (cells, trials))
        b.trace = address(arrays, "trace", dtype, (points, 2 * n + m + 2 * n * m), False)
        b.drawn = address(arrays, "drawn", dtype, (cells * trials, samples, m), False)
        b.progress = <uint64_t *>address(arrays, "progress", np.uint64, (2,))
        require(b.progress[1] < plan.samples, "progress")
        cdef const uint8_t[::1] stop = arrays["stop"]
        require(len(stop) == 1, "stop")
        b.stop = &stop[0]
        for k, (array, parts, condition, exact) in enumerate(mixtures):
            require(len(array) in (0, 1, trials), "the number of matrices")
            b.mixtures[k] = cbss_mixture(
                len(array), parts, condition, exact,
                address({"mixture": array}, "mixture", dtype, (len(array), n, m)),
            )

        # Aligned alike each time, so that what was paused lies where it did.
        size = self.table.sweep(&plan, NULL)
        room = np.zeros(size + WIDEST, np.uint8)
        work = room[-room.ctypes.data % WIDEST :][:size]
        if paused is not None:
            work[:] = as_bytes({"the pause": paused}, "the pause", np.uint8, (size,))
        b.work = <void *><uintptr_t>work.ctypes.data
        with nogil:
            self.table.sweep(&plan, &b)
        return work

    def frames(
        self,
        const number[:, :] x,
        size_t length,
        size_t hop,
        const size_t[::1] lags,
        const number[::1] origin,
        number[:, :, :, ::1] out,
        number[:, ::1] means,
    ):
        """Fills `out` and `means` from x, whose strides are whole numbers of values."""
        cdef const cbss_frame_type *kind = self.table.frames
        cdef Py_ssize_t n = x.shape[1], count = len(out), item = sizeof(number), frame
        cdef ptrdiff_t step = x.strides[0] // item, across = x.strides[1] // item
        self.require_type(&x[0, 0])
        require(x.strides[0] % item == 0 == x.strides[1] % item and length <= <size_t>len(x), "x")
        require(hop > 0 and count <= 1 + <Py_ssize_t>((len(x) - length) // hop), "x")
        require(len(origin) == n, "origin")
        require(out.shape[1] == len(lags) and out.shape[2] == out.shape[3] == n, "out")
        require(means.shape[0] == count and means.shape[1] == n, "means")

        cdef size_t size = cbss_frames_bytes(kind, n, &lags[0], len(lags))
        cdef double[::1] memory = np.zeros(size // sizeof(double))
        cdef cbss_frames frames
        cdef int status = cbss_frames_init(
            &frames, kind, n, &lags[0], len(lags), &origin[0], &memory[0], size
        )
        with nogil:
            for frame in range(count):
                if status != CBSS_OK:
                    break
                kind.push(&frames, &x[frame * hop, 0], length, step, across)
                status = cbss_frames_finish(&frames, &out[frame, 0, 0, 0], &means[frame, 0])
        return status

    def rotate(self, double_number[:, :, :, ::1] M, double_number[:, ::1] V):
        cdef Py_ssize_t n = len(V), count = M.shape[2] * M.shape[3]
        cdef double largest
        self.require_type(&M[0, 0, 0, 0])
        require(M.shape[0] == M.shape[1] == n, "M")
        require(V.shape[1] == n, "V")
        with nogil:
            largest = self.table.joint.rotate(n, count, &M[0, 0, 0, 0], &V[0, 0])
        return largest

    def regress(
        self,
        const double_number[:, :, :, ::1] M,
        const double[:, ::1] u,
        double evidence,
        double steady,
        double_number[:, ::1] E,
        double[:, :, ::1] facts,
    ):
        cdef Py_ssize_t n = len(E), groups = M.shape[2], frames = M.shape[3]
        self.require_type(&E[0, 0])
        require(M.shape[0] == M.shape[1] == E.shape[1] == n, "M")
        require(u.shape[0] == n and u.shape[1] == frames, "u")
        require(len(facts) == CBSS_PAIR_FACTS and facts.shape[1] == facts.shape[2] == n, "facts")
        with nogil:
            self.table.joint.regress(
                n, groups, frames, &M[0, 0, 0, 0], &u[0, 0], evidence, steady,
                &E[0, 0], &facts[0, 0, 0],
            )

    def scores(
        self,
        const single_number[:, ::1] y,
        const single_number[:, ::1] taps,
        const float[:, ::1] weights,
        single_number[:, ::1] out,
        double[:, ::1] facts,
    ):
        """Fills a row of `out` and `facts` for each of `weights`. One row of y may serve all."""
        cdef Py_ssize_t rows = len(weights), count = y.shape[1], row, source
        cdef bint shared = len(y) == 1
        self.require_type(&out[0, 0])
        require(len(y) == len(taps) and (shared or len(y) == rows), "y")
        require(count > 0 and count % CBSS_BLOCK == 0, "y")
        require(taps.shape[1] == CBSS_TAPS and weights.shape[1] == CBSS_TERMS, "the terms")
        require(len(out) == rows and out.shape[1] == count, "out")
        require(len(facts) == rows and facts.shape[1] == CBSS_SCORE_FACTS, "facts")
        cdef single_number[::1] work = np.empty(count + CBSS_TAPS, np.asarray(out).dtype)
        with nogil:
            for row in range(rows):
                source = 0 if shared else row
                self.table.scores(
                    count, &y[source, 0], &taps[source, 0], &weights[row, 0], &work[0],
                    &out[row, 0], &facts[row, 0]
                )


cdef class Separator:
    """A cbss_separator on the given memory. Its calls return a Status."""

    cdef cbss_separator separator
    cdef Kernels kernels
    cdef uint8_t[::1] memory

    def __cinit__(
        self,
        Kernels kernels not None,
        size_t method,
        size_t channels,
        uint8_t[::1] memory not None,
        uintptr_t descriptor=0,
    ):
        cdef const cbss_method *found = kernels.method(method, descriptor)
        self.kernels, self.memory = kernels, memory
        if cbss_attach(&self.separator, found, channels, &memory[0], len(memory)):
            raise ValueError("the memory does not fit the separator")

    def reset(self):
        cbss_reset(&self.separator)

    def block(self, x, y, size_t count):
        # A fused `def` would search for the type at every call, and a block may be one sample.
        if self.kernels.number_type == F32:
            return run_block[float](&self.separator, x, y, count)
        if self.kernels.number_type == F64:
            return run_block[double](&self.separator, x, y, count)
        if self.kernels.number_type == C64:
            return run_block[cython.floatcomplex](&self.separator, x, y, count)
        return run_block[cython.doublecomplex](&self.separator, x, y, count)

    def trace(
        self,
        const number[:, ::1] x,
        number[:, ::1] y,
        size_t count,
        size_t every,
        number[:, :, ::1] matrices,
        number[:, ::1] means,
    ):
        """`block`, with `demixing` after every few samples and after the last."""
        cdef Py_ssize_t n = self.separator.channels, outputs = output_count(&self.separator)
        cdef Py_ssize_t points = count // every + (count % every > 0), point
        cdef size_t at
        cdef int status = CBSS_OK
        self.kernels.require_type(&x[0, 0])
        require(<size_t>len(x) >= count and x.shape[1] == n, "x")
        require(<size_t>len(y) >= count and y.shape[1] == outputs, "y")
        require(len(matrices) == points and matrices.shape[1] == n, "matrices")
        require(matrices.shape[2] == outputs, "matrices")
        require(len(means) == points and means.shape[1] == n, "means")
        with nogil:
            for point in range(points):
                at = point * every
                status = cbss_block(&self.separator, &x[at, 0], &y[at, 0], min(every, count - at))
                if status != CBSS_OK:
                    break
                cbss_demixing(&self.separator, &matrices[point, 0, 0], &means[point, 0])
        return status

    def demixing(self, number[:, ::1] matrix, number[::1] mean):
        cdef Py_ssize_t n = self.separator.channels
        self.kernels.require_type(&mean[0])
        require(matrix.shape[0] == mean.shape[0] == n, "the model")
        require(matrix.shape[1] == output_count(&self.separator), "the model")
        cbss_demixing(&self.separator, &matrix[0, 0], &mean[0])


cdef inline Py_ssize_t output_count(const cbss_separator *separator) noexcept:
    return separator.method.only_outputs or separator.channels


cdef int run_block(
    cbss_separator *separator, const number[:, ::1] x, number[:, ::1] y, size_t count
) except -1:
    cdef Py_ssize_t n = separator.channels
    require(<size_t>len(x) >= count and x.shape[1] == n, "x")
    require(<size_t>len(y) >= count and y.shape[1] == output_count(separator), "y")
    with nogil:
        return cbss_block(separator, &x[0, 0], &y[0, 0], count)
