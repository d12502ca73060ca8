/* The library of terms from which a teacher's boundaries and laws are made. Each of those is a row:
 * a weight for every term. A boundary is where its row is 0.
 *
 * The terms are a constant, then the products of up to three variables in the order of their
 * degree, and then hinges, each of which is max(row, 0). The variables are the smooth inputs, and
 * the angle of each pair of inputs that are a sine and a cosine. */
#ifndef GT_HARDEN_RECOVER_LIBRARY_H
#define GT_HARDEN_RECOVER_LIBRARY_H

#include "harden/recover/prober.h"
#include "rules/algebra.h"

enum {
    GT_MAX_DEGREE = 3,
    GT_MAX_LIBRARY_VARIABLES = 64,
    GT_MAX_PRODUCTS = 200, /* with the constant; a degree that would pass this is left out */
    GT_MAX_HINGES = 24,
    GT_MAX_TERMS = GT_MAX_PRODUCTS + GT_MAX_HINGES,
    GT_CONSTANT_TERM = 0
};

typedef struct {
    double weights[GT_MAX_TERMS];
} gt_term_row;

typedef struct {
    int input;  /* of an angle, its sine */
    int cosine; /* GT_NONE unless it is an angle */
    double std;
} gt_library_variable;

typedef struct {
    int degree;
    int factors[GT_MAX_DEGREE]; /* variables, in ascending order */
} gt_monomial;

typedef struct {
    int variable_count;
    gt_library_variable variables[GT_MAX_LIBRARY_VARIABLES];
    int max_degree;
    int product_counts[GT_MAX_DEGREE + 1]; /* up to each degree */
    gt_monomial products[GT_MAX_PRODUCTS];
    int term_count;
    gt_term_row hinges[GT_MAX_HINGES]; /* The first weight of each, after the constant, is 1. */
} gt_library;

/* Returns false if there are too many variables. */
bool gt_library_init(gt_library *library, const gt_prober *prober);

static inline int gt_library_first_hinge(const gt_library *library) {
    return library->product_counts[library->max_degree];
}

/* The row within a term that is a hinge. */
static inline const gt_term_row *gt_library_hinge(const gt_library *library, int term) {
    return &library->hinges[term - gt_library_first_hinge(library)];
}

/* values: [term_count] */
void gt_library_evaluate(const gt_library *library, const float *state, double *values);

/* How large each product is about a state, even where it happens to be 0. sizes: [first hinge] */
void gt_library_sizes(const gt_library *library, const float *state, double *sizes);

/* How much a row without hinges changes if each variable changes by its own size. Rounding to
 * floats moves the row by about 1e-7 of that. */
double gt_library_sensitivity(const gt_library *library, const gt_term_row *row,
                              const float *state);

/* A term that is a product, over the rules' inputs. */
gt_symbolic gt_library_write_product(const gt_library *library, int term, gt_arena *arena);

/* In these, values: [term_count]. The size is the sum of the terms' absolute values. */
double gt_row_value(const gt_library *library, const gt_term_row *row, const double *values);
double gt_row_size(const gt_library *library, const gt_term_row *row, const double *values);

/* Whether two measured weights may be the same number. */
bool gt_weights_match(double first, double second);

/* Weights that cancel, but for the error of measuring them, give 0. */
double gt_add_weights(double first, double second);

/* Adds factor * other in that way. */
void gt_row_add(gt_term_row *row, double factor, const gt_term_row *other);

bool gt_rows_match(const gt_term_row *first, const gt_term_row *second);

/* These three pass over the constant. The first term is GT_NONE if there is no other. */
int gt_row_count_terms(const gt_term_row *row);
int gt_row_first_term(const gt_term_row *row);
/* The factor that turns `unit` into `row`, or 0 if none does. */
double gt_row_ratio(const gt_term_row *row, const gt_term_row *unit);

#endif
