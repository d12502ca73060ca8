/* The one table of what rules can compute beyond weighted sums. The parser, the printers and the
 * evaluators all read it. */
#ifndef GT_RULES_OPERATORS_H
#define GT_RULES_OPERATORS_H

#include <stdbool.h>

typedef enum {
    GT_OP_BRACKETS, /* a sum within a sum */
    GT_OP_MULTIPLY,
    GT_OP_DIVIDE,
    GT_OP_POWER,
    GT_OP_ABS,
    GT_OP_MIN,
    GT_OP_MAX,
    GT_OP_SQRT,
    GT_OP_SIN,
    GT_OP_COS,
    GT_OP_ATAN2,
    GT_OPERATOR_COUNT
} gt_operator;

enum { GT_MAX_OPERANDS = 2 };

typedef struct {
    const char *python; /* the function's name, or the sign between the operands */
    const char *c;      /* the function's name, or NULL where C has Python's form */
    const char *fault;  /* what makes Python raise an exception, or NULL if nothing does */
    /* With a fault: the name of the C export's function that notes it, and that function's test of
     * its operands x and y and its `result`. */
    const char *checked_c, *c_fault_test;
    int arity; /* The exponent of a power is no operand. */
    /* Multiplying this many of its first operands by one positive number multiplies its value by
     * that number. */
    int scaled_operands;
    bool is_call;
    bool needs_import; /* from Python's module math */
    bool is_piecewise_linear;
} gt_operator_info;

extern const gt_operator_info gt_operators[GT_OPERATOR_COUNT];

/* Whether a variable of that name would hide one of the functions. */
bool gt_is_function_name(const char *name);

/* Computes what Python does. `second` is the exponent of a power. Where Python would raise an
 * exception, as it does on dividing by 0, this sets `*is_undefined`. */
double gt_operator_apply(gt_operator kind, double first, double second, bool *is_undefined);

/* The derivative by each operand. At a kink it is that of one side, and at a pole it is 0.
 * slopes: [GT_MAX_OPERANDS] */
void gt_operator_slopes(gt_operator kind, double first, double second, double *slopes);

#endif
