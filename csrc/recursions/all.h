/* Every recursion. One named `name` provides, over the number of core/number.h:
 *
 *   name_start(n, state)                    sets up a state that holds its settings, then zeros
 *   name_step(n, state, work, x, y)         writes the output for x, then learns from x
 *   name_demixing(n, state, work, B, mean)  writes B, and the mean if there is one
 *
 * and has a table of fields in cbss_methods.h, from which core/state.h makes name_layout(n, state).
 */
#include "../core/state.h"

#include "easi.h"
#include "ns.h"
#include "online_ica.h"
#include "pws.h"
#include "subspace.h"
