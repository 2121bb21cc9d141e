/* For the Python package, which links one build of the kernels per instruction set. */
#ifndef CBSS_DISPATCH_H
#define CBSS_DISPATCH_H

#include "../cbss.h"
#include "../joint/joint.h"
#include "../scores/scores.h"
#include "../sweep/sweep.h"

/* The kernels of one number type and instruction set. */
typedef struct {
    const cbss_method *const *methods; /* in the order of cbss_method_names */
    cbss_sweep *sweep;
    const cbss_frame_type *frames;
    const cbss_joint *joint; /* always in double precision */
    cbss_scores *scores;     /* always in single precision */
} cbss_kernels;

/* Null-terminated. */
extern const char *const cbss_method_names[];

/* One row of a table in cbss_methods.h, for a given size and number type. */
typedef struct {
    const char *group, *name; /* the group may be null */
    bool is_complex;
    size_t rows, columns;
    cbss_role role;
    size_t offset; /* in reals, from the start of the state */
} cbss_field;

/* Returns how many fields a method has, and writes them unless `fields` is null. */
size_t cbss_list_fields(size_t method, size_t channels, size_t parts, cbss_field *fields);

/* How many of scalar, avx2 and avx512 this processor runs. */
size_t cbss_instruction_sets(void);

/* `type` counts float, double, complex float, complex double. */
const cbss_kernels *cbss_find_kernels(size_t instruction_set, size_t type);

#endif
