/* Every built-in recursion as a lane_method. */
#ifndef CBSS_SWEEP_METHODS_H
#define CBSS_SWEEP_METHODS_H

#include "../recursions/all.h"
#include "kernel.h"
#include "sources.h"

CBSS_METHODS(DEFINE_KERNELS)

#define LIST_METHOD(name) LANE_METHOD(name, 0, NULL),
static const lane_method lane_methods[] = {CBSS_METHODS(LIST_METHOD)};

static inline const kernel *find_kernel(const lane_method *method, size_t n) {
    const kernel *found = method->kernels;
    while (found->size && found->size != n) found++;
    return found;
}

#endif
