/* The inner loops of joint diagonalisation, in double precision.
 *
 * M is [n][n][groups][frames]: the same entry of every matrix lies together. Only entries on and
 * below the diagonal are read. These loops may be built with reordered sums.
 */
#ifndef CBSS_JOINT_H
#define CBSS_JOINT_H

#include <stddef.h>

/* What `regress` finds out about each pair of outputs. */
enum {
    CBSS_EXPLAINED, /* the mean weighted square that the step removes */
    CBSS_RESIDUAL,  /* the mean weighted square that is left */
    CBSS_CONTRAST,  /* the mean weighted square of M_ii - M_jj, once they are scaled alike */
    CBSS_CURVATURE, /* at ij, the mean weighted square of the regressor whose slope is E_ij */
    CBSS_COUPLING,  /* the mean weighted product of the two regressors */
    CBSS_PAIR_FACTS
};

typedef struct {
    /* One sweep of Jacobi rotations over M and the rows of V. Returns the largest sine. */
    double (*rotate)(size_t n, size_t count, void *M, void *V);

    /* Regresses each M_ij on M_jj, M_ii and a constant in group 0, with weights u_i u_j, where u is
     * [n][frames]. The slopes go to E_ij and E_ji. The constant is kept where its F ratio is well
     * above `evidence`, if over the share `steady` of a regressor's mean square is variation.
     * `facts` is [CBSS_PAIR_FACTS][n][n]. */
    void (*regress)(size_t n, size_t groups, size_t frames, const void *M, const double *u,
                    double evidence, double steady, void *E, double *facts);
} cbss_joint;

#endif
