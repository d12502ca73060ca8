#include <stdio.h>
#include <stdlib.h>
static inline void dbg_row(const char *t, const gt_term_row *r) {
    if (!getenv("DBG"))
        return;
    fprintf(stderr, "%s:", t);
    for (int i = 0; i < GT_MAX_TERMS; i++)
        if (r->weights[i] != 0)
            fprintf(stderr, " [%d]%.7g", i, r->weights[i]);
    fprintf(stderr, "\n");
}
#define DBG(...)                                                                                   \
    do {                                                                                           \
        if (getenv("DBG"))                                                                         \
            fprintf(stderr, __VA_ARGS__);                                                          \
    } while (0) // DBG
