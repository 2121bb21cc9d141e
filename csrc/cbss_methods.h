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

/* A traced rule lists itself alone. */
#ifndef CBSS_METHODS
#define CBSS_METHODS(X) \
    X(ns)               \
    X(ns_published)     \
    X(pws)              \
    X(pws_published)    \
    X(easi)             \
    X(easi_published)   \
    X(online_ica)       \
    X(subspace)
#endif

/* A group holds fields, but no other group. */
#define CBSS_GROUPS(X) X(schedule) X(tails) X(guard) X(centring) X(course) X(predictor) X(reservoir)

/* The settings of the recursions that climb a fourth-order contrast. */
#define CBSS_FIELDS_schedule(FIELD, n)                                                \
    FIELD(step,          real, 1, 1, SETTING) /* at age 0, for two channels */        \
    FIELD(halving,       real, 1, 1, SETTING) /* the age that halves the step */      \
    FIELD(memory,        real, 1, 1, SETTING) /* the age at which it stops falling */ \
    FIELD(kurtosis_sign, real, 1, 1, SETTING) /* 1, -1, or 0 to find it */

#define CBSS_FIELDS_tails(FIELD, n)                                               \
    FIELD(fourth, real, n, 1, LEARNT) /* the running mean of each output's y^4 */ \
    FIELD(pooled, real, 1, 1, LEARNT) /* their mean, and at least 1 */            \
    FIELD(signs,  real, n, 1, LEARNT) /* of kurtosis */

#define CBSS_FIELDS_guard(FIELD, n)                                                           \
    FIELD(age,          real, 1, 1, LEARNT) /* the clock by which steps fall */               \
    FIELD(pace,         real, 1, 1, LEARNT) /* what a sample adds to it */                    \
    FIELD(shortfall,    real, n, 1, LEARNT) /* running mean of the power that outputs lack */ \
    FIELD(strain,       real, 1, 1, LEARNT) /* rises with gross spikes, and tells of a run */ \
    FIELD(burden,       real, 1, 1, LEARNT) /* samples of late that were in such runs */      \
    FIELD(level,        real, 1, 1, LEARNT) /* the outputs' power of late */                  \
    FIELD(damping,      real, 1, 1, LEARNT) /* the gain for learning, under 1 while loud */   \
    FIELD(attention,    real, 1, 1, LEARNT) /* the weight of a sample, under 1 while quiet */ \
    FIELD(lull,         real, 1, 1, LEARNT) /* what pauses add to the age, for the gain */    \
    FIELD(presence,     real, n, 1, LEARNT) /* each output's power of late */                 \
    FIELD(deafness,     real, n, 1, LEARNT) /* samples for which its gain has been too low */ \
    FIELD(quiet_count,  real, 1, 1, LEARNT) /* samples of this quiet passage, */              \
    FIELD(quiet_power,  real, n, 1, LEARNT) /* and their sums of |y|^2 */                     \
    FIELD(quiet_fourth, real, n, 1, LEARNT) /* and of |y|^4 */                                \
    FIELD(measured,     real, 1, 1, LEARNT) /* channels that have a scale */                  \
    FIELD(held,         real, 1, 1, LEARNT) /* 1 while too few channels move */               \
    FIELD(phase,        real, 1, 1, LEARNT)                                                   \
    FIELD(count,        real, 1, 1, LEARNT) /* samples since the last review, */              \
    FIELD(weight,       real, 1, 1, LEARNT) /* their weight, */                               \
    FIELD(power,        real, n, 1, LEARNT) /* the energy of each output, */                  \
    FIELD(sum,          num,  n, 1, LEARNT) /* their weighted sum, */                         \
    FIELD(travel,       real, n, 1, LEARNT) /* and how far each channel moved */              \
    FIELD(usual_move,   real, n, 1, LEARNT)                                                   \
    FIELD(moves,        real, n, 1, LEARNT) /* counted up to the first few */                 \
    FIELD(last,         num,  n, 1, INPUT)

#define CBSS_FIELDS_centring(FIELD, n)                                                  \
    FIELD(seen,       real, 1, 1, LEARNT) /* the weight of all samples so far */        \
    FIELD(span,       real, 1, 1, LEARNT) /* that of the samples in the lasting mean */ \
    FIELD(variance,   real, 1, 1, LEARNT) /* of an average output, of late */           \
    FIELD(conviction, real, 1, 1, LEARNT) /* that the offset has changed */             \
    FIELD(mean,       num,  n, 1, LEARNT) /* the one in use */                          \
    FIELD(lasting,    num,  n, 1, LEARNT)                                               \
    FIELD(recent,     num,  n, 1, LEARNT)                                               \
    FIELD(earlier,    num,  n, 1, LEARNT)                                               \
    FIELD(trend,      num,  n, 1, LEARNT)                                               \
    FIELD(wander,     real, n, 1, LEARNT)                                               \
    FIELD(residue,    num,  n, 1, LEARNT) /* the offset that learning takes from the outputs */

#define CBSS_FIELDS_course(FIELD, n)                                                      \
    FIELD(covered,  real, 1, 1, LEARNT) /* samples of this leg */                         \
    FIELD(places,   num,  n, n, LEARNT) /* the demixing matrix at its start, transposed */ \
    FIELD(headings, num,  n, n, LEARNT) /* each row's mean leg, likewise */               \
    FIELD(strides,  real, n, 1, LEARNT) /* and the mean of its squared length */

#define CBSS_FIELDS_ns(FIELD, GROUP, n, parts)                             \
    GROUP(FIELD, schedule, n)                                              \
    FIELD(B,       num,  n, n, COEFFICIENT)                                \
    FIELD(rho,     num,  n, n, LEARNT)                                     \
    FIELD(pending, num,  n, n, LEARNT) /* the steps since the last move */ \
    FIELD(moments, num,  n, n, LEARNT) /* E[y y^H] as of now */            \
    GROUP(FIELD, tails, n)                                                 \
    FIELD(phase,   real, 1, 1, LEARNT)                                     \
    GROUP(FIELD, course, n)                                                \
    GROUP(FIELD, guard, n)                                                 \
    GROUP(FIELD, centring, n)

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
    FIELD(Qt,     num,  n, n, COEFFICIENT)      \
    FIELD(Wt,     num,  n, n, COEFFICIENT)      \
    GROUP(FIELD, tails, n)                      \
    FIELD(phase,  real, 1, 1, LEARNT)           \
    GROUP(FIELD, course, n)                     \
    GROUP(FIELD, guard, n)                      \
    GROUP(FIELD, centring, n)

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
    FIELD(Bt,     num,  n, n, COEFFICIENT)       \
    GROUP(FIELD, tails, n)                       \
    GROUP(FIELD, course, n)                      \
    GROUP(FIELD, guard, n)                       \
    GROUP(FIELD, centring, n)

#define CBSS_FIELDS_easi_published(FIELD, GROUP, n, parts) \
    FIELD(step,          real, 1, 1, SETTING)              \
    FIELD(kurtosis_sign, real, 1, 1, SETTING)              \
    FIELD(Bt,            num,  n, n, COEFFICIENT)

#define CBSS_SLOTS(n) (64 * (n)) /* samples in the reservoir of OnlineICA */
#define CBSS_SOFT_MOMENTS 4
#define CBSS_MOMENTS(parts) (CBSS_SOFT_MOMENTS + 2 * (parts))

#define CBSS_FIELDS_predictor(FIELD, n)                                                      \
    FIELD(lags,         real, n, 3, LEARNT) /* the outputs' autocorrelation at 0, 1 and 2 */ \
    FIELD(taps,         real, 2, 1, LEARNT)                                                  \
    FIELD(redundancy,   real, 1, 1, LEARNT) /* samples that are worth one independent one */ \
    FIELD(past_outputs, num,  n, 2, LEARNT)                                                  \
    FIELD(past_inputs,  num,  n, 2, LEARNT)

#define CBSS_FIELDS_reservoir(FIELD, n)                                                           \
    FIELD(credit,      real, 1,             1,             LEARNT) /* towards the next to keep */ \
    FIELD(news,        real, 1,             1,             LEARNT) /* kept since the last pass */ \
    FIELD(replaying,   real, 1,             1,             LEARNT)                                \
    FIELD(next_slot,   real, 1,             1,             LEARNT)                                \
    FIELD(filled,      real, 1,             1,             LEARNT)                                \
    FIELD(replayed,    real, 1,             1,             LEARNT)                                \
    FIELD(sizes,       real, CBSS_SLOTS(n), 1,             INPUT)  /* of each one's passage */    \
    FIELD(samples,     num,  n,             CBSS_SLOTS(n), INPUT)                                 \
    FIELD(innovations, num,  n,             CBSS_SLOTS(n), INPUT)

/* From yy to weight are the weighted sums since the last step, which clears them as one run. */
#define CBSS_FIELDS_online_ica(FIELD, GROUP, n, parts)                   \
    FIELD(memory,             real, 1, 1,                   SETTING)     \
    FIELD(B,                  num,  n, n,                   COEFFICIENT) \
    FIELD(correlations,       num,  n, n,                   LEARNT)      \
    FIELD(yy,                 num,  n, n,                   LEARNT)      \
    FIELD(fy,                 num,  n, n,                   LEARNT)      \
    FIELD(ge,                 num,  n, n,                   LEARNT)      \
    FIELD(slope_sums,         real, n, n,                   LEARNT)      \
    FIELD(moment_sums,        real, n, CBSS_MOMENTS(parts), LEARNT)      \
    FIELD(innovation_sums,    real, n, CBSS_SOFT_MOMENTS,   LEARNT)      \
    FIELD(weight,             real, 1, 1,                   LEARNT)      \
    FIELD(slopes,             real, n, n,                   LEARNT)      \
    FIELD(moments,            real, n, CBSS_MOMENTS(parts), LEARNT)      \
    FIELD(innovation_moments, real, n, CBSS_SOFT_MOMENTS,   LEARNT)      \
    FIELD(innovation_gains,   real, n, 1,                   LEARNT)      \
    FIELD(cubic,              real, n, 1,                   LEARNT)      \
    FIELD(young,              real, 1, 1,                   LEARNT)      \
    FIELD(phase,              real, 1, 1,                   LEARNT)      \
    GROUP(FIELD, course, n)                                              \
    GROUP(FIELD, guard, n)                                               \
    GROUP(FIELD, centring, n)                                            \
    GROUP(FIELD, predictor, n)                                           \
    GROUP(FIELD, reservoir, n)

/* A sweep gives these settings from its conditions, which list them in the same order. */
#define CBSS_FIELDS_subspace(FIELD, GROUP, n, parts)                                       \
    FIELD(sources, real, 1, 1, SETTING)                                                    \
    FIELD(memory,  real, 1, 1, SETTING)                                                    \
    FIELD(gains,   num,  n, n, LEARNT) /* on the diagonal */                               \
    FIELD(R,       num,  n, n, LEARNT) /* of the input, after the gains */                 \
    FIELD(basis,   num,  n, n, LEARNT) /* of the subspace, in the first columns */         \
    FIELD(filters, num,  n, n, COEFFICIENT) /* likewise: y = open filters^H gains u */ \
    FIELD(phase,   real, 1, 1, LEARNT)                                                     \
    FIELD(idle,    real, n, 1, LEARNT) /* samples since each channel last moved */         \
    FIELD(rounds,  real, 1, 1, LEARNT) /* of the power iteration, while they are few */    \
    FIELD(open,    real, 1, 1, LEARNT)                                                     \
    GROUP(FIELD, guard, n)                                                                 \
    GROUP(FIELD, centring, n)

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
