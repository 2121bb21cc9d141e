/* The recursions, and the fields of their states in the order in which they are stored.
 *
 *   FIELD(name, type, rows, columns, role)
 *   GROUP(FIELD, name, n)    the fields of a shared group, as in `s.guard.age`
 *
 * The type is `real`, or `num` for what is complex when the samples are. The shape is in terms of
 * n channels, and of `parts`, which is 2 for complex samples and else 1; a size may grow as n^2 at
 * most. Matrices are stored by columns. The role is one of:
 *
 *   SETTING      given by the caller and kept by a reset; these come first, and are single reals
 *   COEFFICIENT  an adapted matrix, which a study of word length rounds
 *   LEARNT       whatever else is learnt
 *   INPUT        a kept copy of the input, which needs no check for divergence
 *
 * Sizes and layouts follow from these tables. Saved states depend on them too.
 */
#ifndef CBSS_METHODS_H
#define CBSS_METHODS_H

/* clang-format off */

#define CBSS_METHODS(X) \
    X(ns)               \
    X(ns_published)     \
    X(pws)              \
    X(pws_published)    \
    X(easi)             \
    X(easi_published)   \
    X(online_ica)       \
    X(subspace)

/* A group holds fields, but no other group. */
#define CBSS_GROUPS(X) X(schedule) X(guard)

/* The settings of the recursions that climb a fourth-order contrast. */
#define CBSS_FIELDS_schedule(FIELD, n)                                                \
    FIELD(step,          real, 1, 1, SETTING) /* at age 0, for two channels */        \
    FIELD(halving,       real, 1, 1, SETTING) /* the age that halves the step */      \
    FIELD(memory,        real, 1, 1, SETTING) /* the age at which it stops falling */ \
    FIELD(kurtosis_sign, real, 1, 1, SETTING) /* 1, -1, or 0 to find it */

#define CBSS_FIELDS_guard(FIELD, n)                                                     \
    FIELD(age,    real, 1, 1, LEARNT) /* samples learnt from */                         \
    FIELD(ready,  real, 1, 1, LEARNT) /* 1 once the needed channels have their scale */ \
    FIELD(fourth, real, 1, 1, LEARNT) /* running mean of |y|^4 over the outputs */      \
    FIELD(gain,   real, n, 1, LEARNT)                                                   \
    FIELD(moves,  real, n, 1, LEARNT)                                                   \
    FIELD(mean,   num,  n, 1, LEARNT)                                                   \
    FIELD(last,   num,  n, 1, INPUT)

#define CBSS_FIELDS_ns(FIELD, GROUP, n, parts)                             \
    GROUP(FIELD, schedule, n)                                              \
    FIELD(B,       num,  n, n, COEFFICIENT)                                \
    FIELD(rho,     num,  n, n, LEARNT)                                     \
    FIELD(pending, num,  n, n, LEARNT) /* the steps since the last move */ \
    FIELD(moments, num,  n, n, LEARNT) /* E[y y^H] as of now */            \
    FIELD(phase,   real, 1, 1, LEARNT)                                     \
    GROUP(FIELD, guard, n)

#define CBSS_FIELDS_ns_published(FIELD, GROUP, n, parts) \
    FIELD(step,          real, 1, 1, SETTING)            \
    FIELD(gain_step,     real, 1, 1, SETTING)            \
    FIELD(moment_step,   real, 1, 1, SETTING)            \
    FIELD(kurtosis_sign, real, 1, 1, SETTING)            \
    FIELD(H,             num,  n, n, COEFFICIENT)        \
    FIELD(R,             num,  n, n, LEARNT)             \
    FIELD(rho,           num,  n, n, LEARNT)             \
    FIELD(gamma,         real, n, 1, LEARNT)             \
    FIELD(lambda,        real, n, 1, LEARNT)

#define CBSS_FIELDS_pws(FIELD, GROUP, n, parts) \
    GROUP(FIELD, schedule, n)                   \
    FIELD(Qt,    num,  n, n, COEFFICIENT)       \
    FIELD(Wt,    num,  n, n, COEFFICIENT)       \
    FIELD(phase, real, 1, 1, LEARNT)            \
    GROUP(FIELD, guard, n)

#define CBSS_FIELDS_pws_published(FIELD, GROUP, n, parts) \
    FIELD(step,           real, 1, 1, SETTING)            \
    FIELD(gain_step,      real, 1, 1, SETTING)            \
    FIELD(whitening_step, real, 1, 1, SETTING)            \
    FIELD(kurtosis_sign,  real, 1, 1, SETTING)            \
    FIELD(Qt,             num,  n, n, COEFFICIENT)        \
    FIELD(Tt,             num,  n, n, COEFFICIENT)        \
    FIELD(gamma,          real, n, 1, LEARNT)             \
    FIELD(lambda,         real, n, 1, LEARNT)             \
    FIELD(phase,          real, 1, 1, LEARNT)

#define CBSS_FIELDS_easi(FIELD, GROUP, n, parts) \
    GROUP(FIELD, schedule, n)                    \
    FIELD(Bt, num, n, n, COEFFICIENT)            \
    GROUP(FIELD, guard, n)

#define CBSS_FIELDS_easi_published(FIELD, GROUP, n, parts) \
    FIELD(step,          real, 1, 1, SETTING)              \
    FIELD(kurtosis_sign, real, 1, 1, SETTING)              \
    FIELD(Bt,            num,  n, n, COEFFICIENT)

#define CBSS_ICA_KEPT 64 /* samples per channel */
#define CBSS_ICA_MOMENTS(parts) (5 + 2 * (parts))

/* From yy to weight are the weighted sums since the last step, which clears them as one run. */
#define CBSS_FIELDS_online_ica(FIELD, GROUP, n, parts)                                 \
    FIELD(memory,       real, 1,                 1,                       SETTING)     \
    FIELD(B,            num,  n,                 n,                       COEFFICIENT) \
    FIELD(correlations, num,  n,                 n,                       LEARNT)      \
    FIELD(yy,           num,  n,                 n,                       LEARNT)      \
    FIELD(fy,           num,  n,                 n,                       LEARNT)      \
    FIELD(y_sum,        num,  n,                 1,                       LEARNT)      \
    FIELD(f_sum,        num,  n,                 1,                       LEARNT)      \
    FIELD(moment_sums,  real, n,                 CBSS_ICA_MOMENTS(parts), LEARNT)      \
    FIELD(count,        real, 1,                 1,                       LEARNT)      \
    FIELD(weight,       real, 1,                 1,                       LEARNT)      \
    FIELD(moments,      real, n,                 CBSS_ICA_MOMENTS(parts), LEARNT)      \
    FIELD(cubic,        real, n,                 1,                       LEARNT)      \
    FIELD(young,        real, 1,                 1,                       LEARNT)      \
    FIELD(phase,        real, 1,                 1,                       LEARNT)      \
    FIELD(next_slot,    real, 1,                 1,                       LEARNT)      \
    FIELD(filled,       real, 1,                 1,                       LEARNT)      \
    FIELD(replayed,     real, 1,                 1,                       LEARNT)      \
    GROUP(FIELD, guard, n)                                                             \
    FIELD(kept_weights, real, CBSS_ICA_KEPT * n, 1,                       INPUT)       \
    FIELD(kept,         num,  n,                 CBSS_ICA_KEPT * n,       INPUT)

/* A sweep gives these settings from its conditions, which list them in the same order. */
#define CBSS_FIELDS_subspace(FIELD, GROUP, n, parts) \
    FIELD(sources, real, 1, 1, SETTING)              \
    FIELD(memory,  real, 1, 1, SETTING)              \
    FIELD(Q,       num,  n, n, COEFFICIENT)          \
    FIELD(R,       num,  n, n, LEARNT)               \
    FIELD(phase,   real, 1, 1, LEARNT)               \
    FIELD(open,    real, 1, 1, LEARNT)               \
    GROUP(FIELD, guard, n)

/* clang-format on */

typedef enum { CBSS_SETTING, CBSS_COEFFICIENT, CBSS_LEARNT, CBSS_INPUT } cbss_role;

/* Applies FIELD to every field of a method, those of its groups too. */
#define CBSS_EACH_FIELD(method, FIELD, n, parts) \
    CBSS_FIELDS_##method(FIELD, CBSS_EACH_IN_GROUP, (n), parts)
#define CBSS_EACH_IN_GROUP(FIELD, group, n) CBSS_FIELDS_##group(FIELD, n)

/* Terms of the sums in cbss.h. */
#define CBSS_PLUS_SIZE(name, type, rows, columns, role) +(rows) * (columns)
#define CBSS_PLUS_SETTING(name, type, rows, columns, role) +(CBSS_##role == CBSS_SETTING)

#endif
