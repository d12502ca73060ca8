#include "base/floats.h"

#include "base/text.h"

#include <stdlib.h>

static int rising(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

void gt_sort(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, rising);
}

double gt_to_digits(double value, int digits) {
    char text[32];
    gt_format(text, sizeof text, "%.*g", digits, value);
    gt_parse_number(text, &value);
    return value;
}
