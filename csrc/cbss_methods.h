/* The recursions and the size of their state, which begins with the settings and goes on with
 * the adapted matrices. Counts are of single values, vectors of N and matrices of N by N.
 *
 *   name, settings, adapted matrices, other values, vectors, other matrices
 */
#define CBSS_METHODS(X)               \
    X(ns, 4, 1, 4, 4, 3)              \
    X(ns_published, 4, 1, 0, 2, 2)    \
    X(pws, 4, 2, 4, 4, 0)             \
    X(pws_published, 4, 2, 1, 2, 0)   \
    X(easi, 4, 1, 3, 4, 0)            \
    X(easi_published, 2, 1, 0, 0, 0)  \
    X(online_ica, 1, 1, 10, 85, 67)   \
    X(subspace, 2, 1, 5, 4, 1)
