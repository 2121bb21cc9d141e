/* The frame accumulator of cbss.h for one number type.
 *
 * Samples gather in a tile, channel by channel. Within a tile, sample t goes to partial sum
 * t mod PARTIALS; the partial sums are added by halving; and tiles are added in order, in double.
 * Short partial sums keep single precision accurate.
 */
#include "../cbss.h"
#include "build.h"
#include "number.h"

#if defined(__SSE2__) || defined(__aarch64__)
#include "vector.h"
typedef scalar run __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef scalar short_run __attribute__((vector_size(16), aligned(4), may_alias));
#define PREFETCH(address) __builtin_prefetch(address, 0, 2)
#else
typedef scalar run, short_run;
#define PREFETCH(address) (void)(address)
#endif

enum {
    RUN = sizeof(run) / sizeof(scalar), /* successive samples in a register */
    PARTIALS = 64 / sizeof(scalar),
    AHEAD = 2048 / sizeof(scalar), /* how far reading runs ahead */
    RUNS = PARTIALS / RUN,
    PANEL = 3, /* rows by columns whose sums share the registers */
    PANEL_WIDTH = RUNS < 4 ? 4 / RUNS : 1,
};

/* A complex channel is two rows, so one real kernel serves both. */
typedef struct {
    size_t rows, pitch, history;
    double *products, *sums; /* [lags][rows][rows] and [rows] */
    scalar *origin, *tile;   /* each row of the tile follows its own history */
} frame_memory;

static inline frame_memory frames_layout(const cbss_frames *f) {
    frame_memory m = {.rows = PARTS * f->channels, .history = CBSS_HISTORY(f->longest_lag)};
    m.pitch = m.history + CBSS_TILE + 16;
    m.products = f->memory;
    m.sums = m.products + f->lag_count * m.rows * m.rows;
    m.origin = (scalar *)(m.sums + m.rows);
    m.tile = m.origin + m.rows;
    m.tile += -(uintptr_t)m.tile % 64 / sizeof(scalar) + m.history;
    return m;
}

static ALWAYS_INLINE scalar add_partials(const run partial[RUNS]) {
    enum { SHORTS = sizeof(run) / sizeof(short_run), LAST = RUN / SHORTS };
    union {
        run runs[RUNS];
        short_run shorts[SHORTS];
        scalar last[LAST];
    } sum;
    FOR(h, RUNS) sum.runs[h] = partial[h];
    for (size_t half = RUNS / 2; half; half /= 2)
        FOR(h, half) sum.runs[h] += sum.runs[h + half];
    for (size_t half = SHORTS / 2; half; half /= 2)
        FOR(h, half) sum.shorts[h] += sum.shorts[h + half];
    for (size_t half = LAST / 2; half; half /= 2)
        FOR(h, half) sum.last[h] += sum.last[h + half];
    return sum.last[0];
}

/* Adds the products of `height` rows at a with `width` rows at b. With `lower`, a is b. */
static ALWAYS_INLINE void add_panel(size_t height, size_t width, bool lower, size_t length,
                                    frame_memory m, const scalar *a, const scalar *b, double *out) {
    run sum[PANEL][4][RUNS];
    FOR(i, height)
        FOR(j, width)
            FOR(h, RUNS) sum[i][j][h] = (run){0};
    for (size_t t = 0; t < length; t += PARTIALS)
        FOR(h, RUNS)
            FOR(i, height)
                FOR(j, lower ? i + 1 : width)
                    sum[i][j][h] += ((const run *)(a + i * m.pitch + t))[h] *
                                    ((const run *)(b + j *m.pitch + t))[h];
    FOR(i, height)
        FOR(j, lower ? i + 1 : width) out[i * m.rows + j] += add_partials(sum[i][j]);
}

static ALWAYS_INLINE void add_rows(size_t height, size_t i, size_t lag, size_t length,
                                   frame_memory m, double *out) {
    const scalar *a = m.tile + i * m.pitch, *b = m.tile - lag;
    const size_t end = lag ? m.rows : i;
    size_t j = 0;
    out += i * m.rows;
    for (; j + PANEL_WIDTH <= end; j += PANEL_WIDTH)
        add_panel(height, PANEL_WIDTH, false, length, m, a, b + j * m.pitch, out + j);
    for (; j < end; j++) add_panel(height, 1, false, length, m, a, b + j * m.pitch, out + j);
    if (!lag) add_panel(height, height, true, length, m, a, a, out + i);
}

static void add_tile(const cbss_frames *f, frame_memory m, size_t filled) {
    const size_t length = (filled + PARTIALS - 1) / PARTIALS * PARTIALS;
    FOR(i, m.rows) {
        scalar *row = m.tile + i * m.pitch;
        for (size_t t = filled; t < length; t++) row[t] = 0;
        run partial[RUNS] = {0};
        for (size_t t = 0; t < length; t += PARTIALS)
            FOR(h, RUNS) partial[h] += *(const run *)(row + t + h * RUN);
        m.sums[i] += add_partials(partial);
    }
    FOR(k, f->lag_count) {
        double *out = m.products + k * m.rows * m.rows;
        size_t i = 0;
        for (; i + PANEL <= m.rows; i += PANEL) add_rows(PANEL, i, f->lags[k], length, m, out);
        if (m.rows - i == 2) add_rows(2, i, f->lags[k], length, m, out);
        if (m.rows - i == 1) add_rows(1, i, f->lags[k], length, m, out);
    }
    FOR(i, m.rows) {
        scalar *row = m.tile + i * m.pitch - m.history;
        FOR(t, m.history) row[t] = row[t + CBSS_TILE];
    }
}

/* Copies a few rows into the tile. With constant arguments this becomes vector shuffles. */
static ALWAYS_INLINE void gather(size_t rows, size_t count, const scalar *restrict x,
                                 ptrdiff_t step, const scalar *restrict origin,
                                 scalar *restrict tile, size_t pitch) {
    INDEPENDENT
    FOR(t, count)
        FOR(i, rows) tile[i * pitch + t] = x[(ptrdiff_t)t * step + (ptrdiff_t)i] - origin[i];
}

static void fill_tile(frame_memory m, size_t at, size_t count, const scalar *x, ptrdiff_t step,
                      ptrdiff_t across) {
    scalar *tile = m.tile + at;
    if (across == PARTS && step == (ptrdiff_t)m.rows && m.rows <= 4) {
        if (m.rows == 2) gather(2, count, x, 2, m.origin, tile, m.pitch);
        else if (m.rows == 3) gather(3, count, x, 3, m.origin, tile, m.pitch);
        else if (m.rows == 4) gather(4, count, x, 4, m.origin, tile, m.pitch);
        else gather(1, count, x, 1, m.origin, tile, m.pitch);
        return;
    }
    size_t t = 0;
    /* Interleaved samples are read in the order of memory, a register of them at a time. */
    if (across == PARTS)
        for (; t + RUN <= count; t += RUN, x += RUN * step) {
            for (size_t i = 0; i < RUN * m.rows; i += PARTIALS) PREFETCH(x + i + AHEAD);
            FOR(i, m.rows) {
                union {
                    run whole;
                    scalar lanes[RUN];
                } column;
                FOR(lane, RUN) column.lanes[lane] = x[(ptrdiff_t)lane * step + (ptrdiff_t)i];
                *(run *)(tile + i * m.pitch + t) = column.whole - m.origin[i];
            }
        }
    for (size_t i = 0; i < m.rows; i += PARTS, x += across) {
        scalar *row = tile + i * m.pitch + t;
        if (step == PARTS) gather(PARTS, count - t, x, PARTS, m.origin + i, row, m.pitch);
        else gather(PARTS, count - t, x, step, m.origin + i, row, m.pitch);
    }
}

static void frames_clear(cbss_frames *f) {
    frame_memory m = frames_layout(f);
    FOR(i, (f->lag_count * m.rows + 1) * m.rows) m.products[i] = 0;
    FOR(i, m.rows)
        FOR(t, m.history) (m.tile + i * m.pitch - m.history)[t] = 0;
    f->count = 0;
}

static void frames_start(cbss_frames *f, const void *origin) {
    frame_memory m = frames_layout(f);
    FOR(i, m.rows) m.origin[i] = origin ? ((const scalar *)origin)[i] : 0;
    frames_clear(f);
}

static void frames_push(cbss_frames *f, const void *samples, size_t count, ptrdiff_t step,
                        ptrdiff_t across) {
    frame_memory m = frames_layout(f);
    for (size_t done = 0; done < count;) {
        size_t at = f->count % CBSS_TILE;
        size_t part = count - done < CBSS_TILE - at ? count - done : CBSS_TILE - at;
        const scalar *x = (const scalar *)samples + PARTS * (ptrdiff_t)done * step;
        fill_tile(m, at, part, x, PARTS * step, PARTS * across);
        if (at + part == CBSS_TILE) add_tile(f, m, CBSS_TILE);
        f->count += part, done += part;
    }
}

static bool frames_finish(cbss_frames *f, void *correlations, void *mean) {
    frame_memory m = frames_layout(f);
    const size_t n = f->channels, rows = m.rows;
    scalar *out = correlations;
    if (f->count % CBSS_TILE) add_tile(f, m, f->count % CBSS_TILE);
    scalar_mask bad = 0;
    FOR(k, f->lag_count) {
        double *p = m.products + k * rows * rows, share = 1 / (double)(f->count - f->lags[k]);
        if (!f->lags[k])
            FOR(i, rows)
                FOR(j, i) p[j * rows + i] = p[i * rows + j];
        FOR(i, n)
            FOR(j, n) {
                const double *q = p + PARTS * (i * rows + j);
#if CBSS_COMPLEX
                *out++ = (scalar)((q[0] + q[rows + 1]) * share);
                *out++ = (scalar)((q[rows] - q[1]) * share);
#else
                *out++ = (scalar)(*q * share);
#endif
            }
    }
    FOR(i, f->lag_count * n * rows) bad |= !is_finite(((scalar *)correlations)[i]);
    FOR(i, rows) {
        scalar value = (scalar)(m.sums[i] / (double)f->count);
        bad |= !is_finite(value);
        if (mean) ((scalar *)mean)[i] = value;
    }
    frames_clear(f);
    return !bad;
}

const cbss_frame_type EXPORTED(cbss_frames) = {PARTS, sizeof(scalar), frames_start, frames_push,
                                               frames_finish};
