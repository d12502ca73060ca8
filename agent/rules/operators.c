#include "rules/operators.h"

#include <math.h>
#include <string.h>

// clang-format off
const gt_operator_info gt_operators[GT_OPERATOR_COUNT] = {
    [GT_OP_BRACKETS] = {.python = "", .arity = 1, .scaled_operands = 1,
                        .is_piecewise_linear = true},
    [GT_OP_MULTIPLY] = {.python = "*", .arity = 2, .scaled_operands = 1},
    [GT_OP_DIVIDE]   = {.python = "/", .arity = 2, .scaled_operands = 1,
                        .fault = "divides by 0",
                        .checked_c = "checked_divide", .c_fault_test = "y == 0"},
    [GT_OP_POWER]    = {.python = "**", .c = "pow", .arity = 1,
                        .fault = "has a power with no finite result",
                        .checked_c = "checked_pow",
                        .c_fault_test = "is_infinite(result) && !is_infinite(x)"},
    [GT_OP_ABS]      = {.python = "abs", .c = "fabs", .arity = 1, .scaled_operands = 1,
                        .is_call = true, .is_piecewise_linear = true},
    [GT_OP_MIN]      = {.python = "min", .c = "clip_min", .arity = 2, .scaled_operands = 2,
                        .is_call = true, .is_piecewise_linear = true},
    [GT_OP_MAX]      = {.python = "max", .c = "clip_max", .arity = 2, .scaled_operands = 2,
                        .is_call = true, .is_piecewise_linear = true},
    [GT_OP_SQRT]     = {.python = "sqrt", .c = "sqrt", .arity = 1, .is_call = true,
                        .needs_import = true, .fault = "takes the root of a negative number",
                        .checked_c = "checked_sqrt", .c_fault_test = "x < 0"},
    [GT_OP_SIN]      = {.python = "sin", .c = "sin", .arity = 1, .is_call = true,
                        .needs_import = true, .fault = "takes the sine of an infinity",
                        .checked_c = "checked_sin", .c_fault_test = "is_infinite(x)"},
    [GT_OP_COS]      = {.python = "cos", .c = "cos", .arity = 1, .is_call = true,
                        .needs_import = true, .fault = "takes the cosine of an infinity",
                        .checked_c = "checked_cos", .c_fault_test = "is_infinite(x)"},
    [GT_OP_ATAN2]    = {.python = "atan2", .c = "atan2", .arity = 2, .is_call = true,
                        .needs_import = true},
};
// clang-format on

bool gt_is_function_name(const char *name) {
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (gt_operators[kind].is_call && strcmp(name, gt_operators[kind].python) == 0) {
            return true;
        }
    }
    return false;
}

static double compute(gt_operator kind, double first, double second) {
    switch (kind) {
    case GT_OP_MULTIPLY:
        return first * second;
    case GT_OP_DIVIDE:
        return second == 0 ? NAN : first / second;
    case GT_OP_POWER:
        return pow(first, second);
    case GT_OP_ABS:
        return fabs(first);
    case GT_OP_MIN:
        return second < first ? second : first;
    case GT_OP_MAX:
        return second > first ? second : first;
    case GT_OP_SQRT:
        return sqrt(first);
    case GT_OP_SIN:
        return sin(first);
    case GT_OP_COS:
        return cos(first);
    case GT_OP_ATAN2:
        return atan2(first, second);
    default:
        return first;
    }
}

static bool python_raises(gt_operator kind, double first, double second, double result) {
    switch (kind) {
    case GT_OP_DIVIDE:
        return second == 0;
    case GT_OP_POWER:
        return isinf(result) && isfinite(first);
    case GT_OP_SQRT:
        return first < 0;
    case GT_OP_SIN:
    case GT_OP_COS:
        return isinf(first);
    default:
        return false;
    }
}

double gt_operator_apply(gt_operator kind, double first, double second, bool *is_undefined) {
    const double result = compute(kind, first, second);
    if (python_raises(kind, first, second, result)) {
        *is_undefined = true;
    }
    return result;
}

static double first_slope(gt_operator kind, double first, double second) {
    switch (kind) {
    case GT_OP_MULTIPLY:
        return second;
    case GT_OP_DIVIDE:
        return 1 / second;
    case GT_OP_POWER:
        return second * pow(first, second - 1);
    case GT_OP_ABS:
        return first < 0 ? -1 : 1;
    case GT_OP_MIN:
        return second < first ? 0 : 1;
    case GT_OP_MAX:
        return second > first ? 0 : 1;
    case GT_OP_SQRT:
        return 0.5 / sqrt(first);
    case GT_OP_SIN:
        return cos(first);
    case GT_OP_COS:
        return -sin(first);
    case GT_OP_ATAN2:
        return second / (first * first + second * second);
    default:
        return 1;
    }
}

static double second_slope(gt_operator kind, double first, double second) {
    switch (kind) {
    case GT_OP_MULTIPLY:
        return first;
    case GT_OP_DIVIDE:
        return -first / (second * second);
    case GT_OP_MIN:
    case GT_OP_MAX:
        return 1 - first_slope(kind, first, second);
    case GT_OP_ATAN2:
        return -first / (first * first + second * second);
    default:
        return 0;
    }
}

void gt_operator_slopes(gt_operator kind, double first, double second, double *slopes) {
    slopes[0] = first_slope(kind, first, second);
    slopes[1] = second_slope(kind, first, second);
    for (int i = 0; i < GT_MAX_OPERANDS; i++) {
        if (!isfinite(slopes[i])) {
            slopes[i] = 0;
        }
    }
}
