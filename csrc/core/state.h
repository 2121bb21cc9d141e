/* What follows from the tables of cbss_methods.h. For each method and group there is a struct of
 * that name with a pointer to each field, and `name_layout`, which points them into a state.
 */
#ifndef CBSS_STATE_H
#define CBSS_STATE_H

#include "../cbss.h"
#include "matrix.h"

/* The reals that a field takes up. */
#define FIELD_REALS(type, rows, columns) (sizeof(type) / sizeof(real) * (rows) * (columns))

#define ACCESS_SETTING const
#define ACCESS_COEFFICIENT
#define ACCESS_LEARNT
#define ACCESS_INPUT

#define DECLARE_FIELD(name, type, rows, columns, role) ACCESS_##role type *name;
#define DECLARE_GROUP(FIELD, name, n) name name;

#define PLACE_FIELD(name, type, rows, columns, role) \
    s.name = (type *)take_reals(cursor, FIELD_REALS(type, rows, columns));
#define PLACE_GROUP(FIELD, name, n) s.name = name##_layout(n, cursor);

#define DEFINE_GROUP(name)                                      \
    typedef struct {                                            \
        CBSS_FIELDS_##name(DECLARE_FIELD, n)                    \
    } name;                                                     \
                                                                \
    static inline name name##_layout(size_t n, real **cursor) { \
        name s;                                                 \
        CBSS_FIELDS_##name(PLACE_FIELD, n);                     \
        (void)n;                                                \
        return s;                                               \
    }

#define DEFINE_STATE(name)                                         \
    typedef struct {                                               \
        CBSS_FIELDS_##name(DECLARE_FIELD, DECLARE_GROUP, n, PARTS) \
    } name;                                                        \
                                                                   \
    static inline name name##_layout(size_t n, real *state) {      \
        name s;                                                    \
        real **cursor = &state;                                    \
        CBSS_FIELDS_##name(PLACE_FIELD, PLACE_GROUP, n, PARTS);    \
        return s;                                                  \
    }

CBSS_GROUPS(DEFINE_GROUP)
CBSS_METHODS(DEFINE_STATE)

/* CBSS_STATE counts for real samples, so a shape that grows with `parts` could outgrow it. */
#define PLUS_REALS(name, type, rows, columns, role) +FIELD_REALS(type, rows, columns)
#define FITS(name, n) (0 CBSS_EACH_FIELD(name, PLUS_REALS, n, PARTS) <= PARTS * CBSS_STATE(name, n))
#define ASSERT_FITS(name) \
    _Static_assert(FITS(name, 2) && FITS(name, CBSS_MAX_CHANNELS), #name " outgrows CBSS_STATE");
CBSS_METHODS(ASSERT_FITS)

#endif
