/* Keeps falling steps from making any error last.
 *
 * A demixing matrix that has arrived only jitters. One that keeps its heading is still on its way:
 * the mixture has changed, or a mishap has led it astray. Then the clock goes back, whatever the
 * cause, until the steps are large enough to arrive.
 *
 * The way is measured in legs that grow with the age, for each row at unit length, so that gains
 * play no part.
 */
#ifndef CBSS_COURSE_H
#define CBSS_COURSE_H

#include "review.h"

enum {
    LEG_SHARE = 128, /* a leg is this part of the age, and at least a window of the centring */
    LEGS = 16,       /* that the heading spans */
    SETBACK = 4,     /* times younger */

    /* Ratios of squared lengths. */
    LONGEST_LEG = 4, /* to the usual one, so that no single event outweighs the rest */
    STRAIGHT = 4,    /* of the usual leg to the heading; chance gives 2 LEGS */
};

/* Brings a row to unit length, with each channel in its usual moves. */
static inline void make_bearing(size_t n, guard g, num *row) {
    FOR(k, n) row[k] = clamp(scale(g.usual_move[k], row[k]), splat(REACH));
    const real inverse = 1 / root(larger(energy(n, row), splat(TINY)));
    FOR(k, n) row[k] = scale(inverse, row[k]);
}

/* Ends a leg of row i. Returns where that row keeps its heading. */
static inline mask end_leg(size_t n, const front *f, course c, real *work, mask due, size_t i) {
    num *leg = take(&work, n), *from = take(&work, n), *heading = c.headings + i * n;
    whole_row(n, f, i, leg);
    FOR(k, n) {
        from[k] = AT(c.places, k, i);
        AT(c.places, k, i) = pick_num(due, leg[k], from[k]);
    }
    make_bearing(n, f->guard, leg);
    make_bearing(n, f->guard, from);
    FOR(k, n) leg[k] = sub(leg[k], from[k]);

    /* Nothing holds the row of a silent output, which drifts for no cause. */
    const mask counts = due & (f->guard.presence[i] > HEARD);
    const real least = 1 / (*f->guard.age + K(WINDOW)), rate = when(counts, splat(K(1. / LEGS)));
    const real length = energy(n, leg), most = K(LONGEST_LEG) * c.strides[i] + least * least;
    const real fit = root(most / larger(length, most));
    c.strides[i] += rate * (smaller(length, most) - c.strides[i]);
    FOR(k, n) heading[k] = add(heading[k], scale(rate, sub(scale(fit, leg[k]), heading[k])));
    return counts & (K(STRAIGHT) * energy(n, heading) > c.strides[i]);
}

/* Follows guard_review. A caller who gives a memory has chosen the clock, and no error outlasts
 * that. */
static inline void review_course(size_t n, const front *f, course c, real *work, mask reviewed,
                                 real memory, real window, real youngest) {
    if (!RARELY(any(reviewed))) return;
    reviewed &= negated(is_finite(memory));
    const real *age = f->guard.age;
    *c.covered += when(reviewed, splat(PERIOD));
    const mask due = reviewed & (*c.covered > larger(*age * K(1. / LEG_SHARE), window));
    if (!any(due)) return;
    *c.covered = when(negated(due), *c.covered);

    mask on_its_way = NONE;
    FOR(i, n) on_its_way |= end_leg(n, f, c, work, due, i);
    if (!any(on_its_way)) return;

    /* Over fewer samples than the heading spans, a signal's own whims would pass for a course. */
    set_clock_back(f->guard, on_its_way, splat(K(1. / SETBACK)),
                   larger(K(LEGS) * window, youngest));
    FOR(i, n * n) c.headings[i] = pick_num(on_its_way, as_num(ZERO), c.headings[i]);
}

#endif
