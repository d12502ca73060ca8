#include "base/floats.h"

#include "base/format.h"

#include <stdlib.h>

static int compare_ascending(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    if (a < b) {
        return -1;
    }
    return a > b ? 1 : 0;
}

void gt_sort(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_ascending);
}

double gt_round_to_digits(double value, int digits) {
    char text[32];
    gt_format(text, sizeof text, "%.*g", digits, value);
    gt_parse_number(text, &value);
    return value;
}
