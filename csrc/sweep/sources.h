/* Draws sources, a tile of samples at a time. */
#ifndef CBSS_SOURCES_H
#define CBSS_SOURCES_H

#include "../core/build.h"
#include "kernel.h"
#include "random.h"
#include "sweep.h"

/* Half the distance between the levels of a PAM alphabet with unit power. */
static inline scalar pam_spacing(int64_t bits) { return scalar_sqrt(3 / K((1 << 2 * bits) - 1)); }

static inline void draw_pam(generator *g, int bits, scalar amplitude, real *out, size_t stride) {
    const scalar_word top = ((scalar_word)1 << bits) - 1;
    const scalar middle = K(top) / 2, step = 2 * pam_spacing(bits) * amplitude;
    const size_t per_word = 32 / (size_t)bits;
    /* Each word of 32 bits is cut into as many symbols as fit; a tile starts a new draw. */
    for (size_t t = 0; t < TILE;) {
        draw d = next_draw(g);
        FOR(half, 2) {
            word w = half ? d.high : d.low;
            size_t end = t + per_word < TILE ? t + per_word : TILE;
            for (; t < end; t++, w >>= bits) out[t * stride] = (to_real(w & top) - middle) * step;
        }
    }
}

/* The values of draw_pam for one bit, for a third of the work. */
static inline void draw_binary(generator *g, scalar amplitude, real *out, size_t stride) {
    word w = next_draw(g).low;
    FOR(t, TILE / 4) {
        FOR(k, 4) out[(4 * t + k) * stride] = with_sign(w >> k, splat(-amplitude));
        w >>= 4;
    }
}

/* Writes TILE real values of a law, with the given amplitude, `stride` apart. */
static inline void draw_part(generator *state, cbss_law law, scalar amplitude, real *out,
                             size_t stride) {
    if (law.kind == CBSS_PAM && law.bits == 1) {
        draw_binary(state, amplitude, out, stride);
        return;
    }
    generator g = *state;
    if (law.kind == CBSS_PAM || law.kind == CBSS_PSK8) {
        draw_pam(&g, (int)law.bits, amplitude, out, stride);
    } else {
        for (size_t t = 0; t < TILE; t += 2) {
            draw d = next_draw(&g);
            real a, b;
            scalar unit = 1;
            if (law.kind == CBSS_UNIFORM) {
                a = unit_interval(d.low) - K(0.5), b = unit_interval(d.high) - K(0.5);
                unit = K(3.4641016151377544);
            } else if (law.kind == CBSS_LAPLACE) {
                a = with_sign(d.low, minus_log(unit_interval(d.low)));
                b = with_sign(d.high, minus_log(unit_interval(d.high)));
                unit = K(0.7071067811865476);
            } else {
                gaussian_pair(d, &a, &b);
            }
            out[t * stride] = a * (unit * amplitude);
            out[(t + 1) * stride] = b * (unit * amplitude);
        }
    }
    *state = g;
}

#if CBSS_COMPLEX
/* The three bits of an 8-PAM symbol turn a point by 45, 90 and 180 degrees. */
static inline num psk8(real level) {
    real angle = level * (1 / (2 * pam_spacing(3))) + K(3.5), half = splat(K(0.7071067811865476));
    mask far = angle > K(3.5);
    angle -= when(far, splat(4));
    mask across = angle > K(1.5);
    mask odd = angle - when(across, splat(2)) > K(0.5);
    num z = {pick(odd, half, ONE), when(odd, half)};
    z = pick_num(across, (num){-z.im, z.re}, z);
    return scale(pick(far, -ONE, ONE), z);
}
#endif

/* Writes the carriers of a tile that starts at sample `first`. */
static inline void turn_carriers(size_t n, const uint64_t *carriers, size_t first, num *rotors) {
    FOR(t, TILE)
        FOR(k, n) {
            const word turn = (word){0} + (scalar_word)(carriers[k] * (first + t) >> 32);
            FOR(part, PARTS)
                ((real *)&rotors[t * n + k])[part] =
                    cosine(turn - (scalar_word)part * QUARTER_TURN);
        }
}

/* Scales a tile, which starts at sample `first`, by a level that is redrawn every period. */
static inline void modulate(generator *g, size_t period, size_t first, real *level, num *out,
                            size_t stride) {
    FOR(t, TILE) {
        if ((first + t) % period == 0) *level = root(minus_log(unit_interval(next_draw(g).low)));
        out[t * stride] = scale(*level, out[t * stride]);
    }
}

/* Writes TILE samples of one source, `stride` apart. */
static SPECIALISED void draw_source(generator *g, cbss_law law, num *out, size_t stride) {
    const scalar amplitude = law.parts == 2 ? K(0.7071067811865476) : 1;
    FOR(part, (size_t)law.parts) draw_part(g, law, amplitude, (real *)out + part, stride * PARTS);
#if CBSS_COMPLEX
    if (law.parts == 1)
        FOR(t, TILE)
            out[t * stride] =
                law.kind == CBSS_PSK8 ? psk8(out[t * stride].re) : as_num(out[t * stride].re);
#endif
}

#endif
