#include "harden/recover/library.h"

#include "rules/operators.h"

/* Weights are measured to about six digits, and those of small pieces to five. */
static const double WEIGHT_TOLERANCE = 2e-4;

static bool add_variable(gt_library *library, gt_library_variable variable) {
    if (library->variable_count == GT_MAX_LIBRARY_VARIABLES) {
        return false;
    }
    library->variables[library->variable_count++] = variable;
    return true;
}

/* Gymnasium's tasks give the cosine first, so only a name can say otherwise. */
static void add_angles(gt_library *library, const gt_prober *prober) {
    const int count = library->variable_count;
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            const int first = library->variables[i].input;
            const int second = library->variables[j].input;
            if (gt_samples_lie_on_circle(prober->visited, first, second)) {
                const bool is_sine_first =
                    strstr(prober->env->spaces.observation_names[second], "cos") != NULL;
                add_variable(library,
                             (gt_library_variable){.input = is_sine_first ? first : second,
                                                   .cosine = is_sine_first ? second : first,
                                                   .std = 1});
            }
        }
    }
}

/* Returns false if there is no room for them all. */
static bool add_products(gt_library *library, int degree) {
    int count = library->product_counts[degree - 1];
    for (int term = degree > 1 ? library->product_counts[degree - 2] : 0;
         term < library->product_counts[degree - 1]; term++) {
        gt_monomial product = library->products[term];
        const int lowest = degree > 1 ? product.factors[degree - 2] : 0;
        product.degree = degree;
        for (int variable = lowest; variable < library->variable_count; variable++) {
            if (count == GT_MAX_PRODUCTS) {
                return false;
            }
            product.factors[degree - 1] = variable;
            library->products[count++] = product;
        }
    }
    library->product_counts[degree] = count;
    return true;
}

bool gt_library_init(gt_library *library, const gt_prober *prober) {
    memset(library, 0, sizeof *library);
    for (int i = 0; i < prober->visited->inputs; i++) {
        const gt_library_variable variable = {
            .input = i, .cosine = GT_NONE, .std = prober->inputs[i].std};
        if (prober->inputs[i].is_smooth && !add_variable(library, variable)) {
            return false;
        }
    }
    add_angles(library, prober);
    library->product_counts[0] = 1;
    while (library->max_degree < GT_MAX_DEGREE && add_products(library, library->max_degree + 1)) {
        library->max_degree++;
    }
    library->term_count = gt_library_first_hinge(library);
    return true;
}

static void read_variables(const gt_library *library, const float *state, double *values) {
    for (int i = 0; i < library->variable_count; i++) {
        const gt_library_variable *variable = &library->variables[i];
        values[i] = state[variable->input];
        if (variable->cosine != GT_NONE) {
            values[i] = atan2(values[i], state[variable->cosine]);
        }
    }
}

/* `skipped` is the place of a factor to leave out, or GT_NONE. */
static double multiply(const gt_monomial *product, const double *variables, int skipped) {
    double value = 1;
    for (int place = 0; place < product->degree; place++) {
        value *= place == skipped ? 1 : variables[product->factors[place]];
    }
    return value;
}

void gt_library_evaluate(const gt_library *library, const float *state, double *values) {
    double variables[GT_MAX_LIBRARY_VARIABLES];
    read_variables(library, state, variables);
    const int first_hinge = gt_library_first_hinge(library);
    for (int term = 0; term < first_hinge; term++) {
        values[term] = multiply(&library->products[term], variables, GT_NONE);
    }
    for (int term = first_hinge; term < library->term_count; term++) {
        const gt_term_row *hinge = gt_library_hinge(library, term);
        double sum = 0;
        for (int earlier = 0; earlier < term; earlier++) {
            sum += hinge->weights[earlier] * values[earlier];
        }
        values[term] = fmax(sum, 0);
    }
}

void gt_library_sizes(const gt_library *library, const float *state, double *sizes) {
    double variables[GT_MAX_LIBRARY_VARIABLES];
    read_variables(library, state, variables);
    for (int i = 0; i < library->variable_count; i++) {
        variables[i] = library->variables[i].std + fabs(variables[i]);
    }
    for (int term = 0; term < gt_library_first_hinge(library); term++) {
        sizes[term] = multiply(&library->products[term], variables, GT_NONE);
    }
}

double gt_library_sensitivity(const gt_library *library, const gt_term_row *row,
                              const float *state) {
    double variables[GT_MAX_LIBRARY_VARIABLES];
    double gradient[GT_MAX_LIBRARY_VARIABLES] = {0};
    read_variables(library, state, variables);
    for (int term = 0; term < gt_library_first_hinge(library); term++) {
        const gt_monomial *product = &library->products[term];
        for (int place = 0; row->weights[term] != 0 && place < product->degree; place++) {
            gradient[product->factors[place]] +=
                row->weights[term] * multiply(product, variables, place);
        }
    }
    double sensitivity = 0;
    for (int i = 0; i < library->variable_count; i++) {
        sensitivity += fabs(gradient[i]) * (library->variables[i].std + fabs(variables[i]));
    }
    return sensitivity;
}

static gt_symbolic write_variable(const gt_library_variable *variable, gt_arena *arena) {
    const gt_symbolic input = gt_symbolic_variable(variable->input, arena);
    if (variable->cosine == GT_NONE) {
        return input;
    }
    return gt_symbolic_operate(GT_OP_ATAN2, input, gt_symbolic_variable(variable->cosine, arena),
                               arena);
}

gt_symbolic gt_library_write_product(const gt_library *library, int term, gt_arena *arena) {
    const gt_monomial *product = &library->products[term];
    gt_symbolic written = gt_symbolic_number(1);
    for (int place = 0; place < product->degree;) {
        const int variable = product->factors[place];
        int exponent = 0;
        for (; place < product->degree && product->factors[place] == variable; place++) {
            exponent++;
        }
        gt_symbolic factor = write_variable(&library->variables[variable], arena);
        if (exponent > 1) {
            factor = gt_symbolic_operate(GT_OP_POWER, factor, gt_symbolic_number(exponent), arena);
        }
        written = gt_symbolic_operate(GT_OP_MULTIPLY, written, factor, arena);
    }
    return written;
}

double gt_row_value(const gt_library *library, const gt_term_row *row, const double *values) {
    double sum = 0;
    for (int term = 0; term < library->term_count; term++) {
        sum += row->weights[term] * values[term];
    }
    return sum;
}

double gt_row_size(const gt_library *library, const gt_term_row *row, const double *values) {
    double size = 0;
    for (int term = 0; term < library->term_count; term++) {
        size += fabs(row->weights[term] * values[term]);
    }
    return size;
}

bool gt_weights_match(double first, double second) {
    return fabs(first - second) <= WEIGHT_TOLERANCE * fabs(first);
}

double gt_add_weights(double first, double second) {
    return gt_weights_match(first, -second) ? 0 : first + second;
}

void gt_row_add(gt_term_row *row, double factor, const gt_term_row *other) {
    for (int term = 0; term < GT_MAX_TERMS; term++) {
        row->weights[term] = gt_add_weights(row->weights[term], factor * other->weights[term]);
    }
}

bool gt_rows_match(const gt_term_row *first, const gt_term_row *second) {
    for (int term = 0; term < GT_MAX_TERMS; term++) {
        if (!gt_weights_match(first->weights[term], second->weights[term])) {
            return false;
        }
    }
    return true;
}

int gt_row_count_terms(const gt_term_row *row) {
    int count = 0;
    for (int term = 1; term < GT_MAX_TERMS; term++) {
        count += row->weights[term] != 0 ? 1 : 0;
    }
    return count;
}

int gt_row_first_term(const gt_term_row *row) {
    for (int term = 1; term < GT_MAX_TERMS; term++) {
        if (row->weights[term] != 0) {
            return term;
        }
    }
    return GT_NONE;
}

double gt_row_ratio(const gt_term_row *row, const gt_term_row *unit) {
    const int first = gt_row_first_term(unit);
    if (first == GT_NONE) {
        return 0;
    }
    const double ratio = row->weights[first] / unit->weights[first];
    for (int term = 1; term < GT_MAX_TERMS; term++) {
        if (!gt_weights_match(row->weights[term], ratio * unit->weights[term])) {
            return 0;
        }
    }
    return ratio;
}
