/* Makes a cbss_method of every recursion, for one stream of one number type. */
#include "../recursions/all.h"
#include "method.h"

CBSS_METHODS(DEFINE_METHOD)

#define LIST_METHOD(name) &EXPORTED(cbss_##name),
const cbss_method *const EXPORTED(cbss_methods)[] = {CBSS_METHODS(LIST_METHOD)};
