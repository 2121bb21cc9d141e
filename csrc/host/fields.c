/* The tables of cbss_methods.h at run time. Firmware has no need of them. */
#include "dispatch.h"

typedef struct {
    cbss_field *fields;
    size_t parts, count, offset;
    const char *group;
} listing;

static void list(listing *all, const char *name, bool is_num, size_t rows, size_t columns,
                 cbss_role role) {
    const size_t parts = is_num ? all->parts : 1;
    if (all->fields)
        all->fields[all->count] =
            (cbss_field){all->group, name, parts == 2, rows, columns, role, all->offset};
    all->count++;
    all->offset += parts * rows * columns;
}

#define IS_NUM_real false
#define IS_NUM_num true

#define LIST_FIELD(name, type, rows, columns, role) \
    list(&all, #name, IS_NUM_##type, rows, columns, CBSS_##role);
#define LIST_GROUP(FIELD, name, n) \
    all.group = #name;             \
    CBSS_FIELDS_##name(FIELD, n);  \
    all.group = NULL;
#define LIST_METHOD(name)                                     \
    if (method == row++) {                                    \
        CBSS_FIELDS_##name(LIST_FIELD, LIST_GROUP, n, parts); \
    }

size_t cbss_list_fields(size_t method, size_t n, size_t parts, cbss_field *fields) {
    listing all = {.fields = fields, .parts = parts};
    size_t row = 0;
    CBSS_METHODS(LIST_METHOD)
    return all.count;
}
