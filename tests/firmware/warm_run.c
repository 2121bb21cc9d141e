/* Runs the exported separators listed in warm.h on the file x, and writes their outputs to y. */
#include <stdio.h>

#include "warm.h"

int main(void) {
    static double x[4096], y[4096];
    FILE *out = fopen("y", "wb");
    for (size_t k = 0; k < sizeof starts / sizeof *starts; k++) {
        cbss_separator separator;
        FILE *in = fopen("x", "rb");
        if (!in || !out || starts[k](&separator)) return 1;
        size_t bytes = separator.channels * separator.method->number_bytes, count;
        while ((count = fread(x, bytes, sizeof x / bytes, in)) > 0)
            if (cbss_block(&separator, x, y, count) || fwrite(y, bytes, count, out) != count)
                return 2;
        fclose(in);
    }
    return fclose(out);
}
