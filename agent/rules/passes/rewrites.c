/* Making rewrites. rewrites_list.c finds them. */
#include "rules/passes/rewrites.h"

#include "rules/algebra.h"
#include "rules/passes/normalize.h"
#include "rules/passes/rewrite_patterns.h"

typedef struct {
    const gt_rules *rules; /* as they were, which is what is read */
    const gt_moments *inputs;
    gt_rules_builder builder; /* holds a copy, which is what is changed */
    gt_arena *arena;
} rewriter;

static gt_symbolic read_sum(const rewriter *pass, gt_sum sum) {
    return gt_symbolic_read(pass->rules, sum, NULL, pass->arena);
}

/* Makes a term stand for a whole sum. Normalising takes the brackets away. */
static void replace_term(rewriter *pass, int index, gt_symbolic value) {
    const gt_operation brackets = {.kind = GT_OP_BRACKETS,
                                   .operands = {gt_symbolic_write(value, &pass->builder)}};
    const gt_term term = gt_builder_operation(&pass->builder, brackets);
    pass->builder.rules.terms[index] = term;
}

static void replace_sum(rewriter *pass, gt_sum sum, gt_symbolic value) {
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        pass->builder.rules.terms[i].weight = 0;
    }
    replace_term(pass, sum.first, value);
}

/* Makes the test of a statement `margin > 0`. */
static void replace_condition(rewriter *pass, const gt_statement *test, gt_symbolic margin) {
    const gt_condition *condition = gt_statement_condition(pass->rules, test, 0);
    replace_sum(pass, condition->left, margin);
    replace_sum(pass, condition->right, gt_symbolic_number(0));
    pass->builder.rules.conditions[test->first_condition].comparison = GT_ABOVE;
}

/* The terms of `sum` that are larger than the like term of `rival`, and its constant. */
static gt_symbolic larger_terms(gt_symbolic sum, gt_symbolic rival, gt_arena *arena) {
    gt_symbolic kept = gt_symbolic_number(sum.constant);
    for (int i = 0; i < sum.count; i++) {
        const gt_symbolic term = gt_symbolic_part(sum, i);
        if (fabs(sum.terms[i].weight) >= fabs(gt_symbolic_weight_of(rival, &sum.terms[i]))) {
            kept = gt_symbolic_add(kept, 1, term, arena);
        }
    }
    return kept;
}

static gt_symbolic combine(gt_combination combination, gt_symbolic first, gt_symbolic second,
                           gt_arena *arena) {
    if (combination == GT_LARGER || combination == GT_SMALLER) {
        const gt_operator kind = combination == GT_LARGER ? GT_OP_MAX : GT_OP_MIN;
        return gt_symbolic_operate(kind, first, second, arena);
    }
    const gt_symbolic half = gt_symbolic_scale(first, 0.5, arena);
    const gt_symbolic common = gt_symbolic_add(half, 0.5, second, arena);
    const gt_symbolic opposite = gt_symbolic_add(half, -0.5, second, arena);
    const gt_symbolic magnitude = gt_symbolic_operate(
        GT_OP_ABS, larger_terms(opposite, common, arena), gt_symbolic_number(0), arena);
    return gt_symbolic_add(larger_terms(common, opposite, arena),
                           combination == GT_PLUS_ABS ? 1 : -1, magnitude, arena);
}

/* A test's margin, scaled so that its terms have a size of 1, and so can meet another's. */
static gt_symbolic unit_margin(const rewriter *pass, const gt_statement *test, double sign) {
    const gt_condition *condition = gt_statement_condition(pass->rules, test, 0);
    const gt_symbolic margin = gt_symbolic_margin(pass->rules, condition, NULL, pass->arena);
    double square = 0;
    for (int i = 0; i < margin.count; i++) {
        const gt_symbolic_term term = margin.terms[i];
        const bool is_input = term.variable >= 0 && term.variable < pass->rules->inputs;
        square += term.weight * term.weight *
                  (is_input ? gt_moments_mean_square(&pass->inputs[term.variable]) : 1);
    }
    return gt_symbolic_scale(margin, square > 0 ? sign / sqrt(square) : sign, pass->arena);
}

/* Combines the second list into the first. */
static void merge_lists(rewriter *pass, int first, int second, gt_combination combination) {
    const gt_rules *rules = pass->rules;
    for (; first != GT_NONE; first = rules->statements[first].next) {
        const gt_statement *a = &rules->statements[first];
        const gt_statement *b = &rules->statements[second];
        if (a->kind == GT_IF) {
            bool is_swapped = false;
            gt_tests_lead_alike(rules, a, b, &is_swapped);
            replace_condition(pass, a,
                              combine(combination, unit_margin(pass, a, 1),
                                      unit_margin(pass, b, is_swapped ? -1 : 1), pass->arena));
            return;
        }
        gt_sum sum;
        gt_sum other;
        for (int i = 0;
             gt_statement_sum(rules, first, i, &sum) && gt_statement_sum(rules, second, i, &other);
             i++) {
            replace_sum(
                pass, sum,
                combine(combination, read_sum(pass, sum), read_sum(pass, other), pass->arena));
        }
        second = b->next;
    }
}

/* The test is left to hold always, and tidying then takes it away. */
static void merge_branches(rewriter *pass, const gt_rewrite *rewrite) {
    const gt_statement *test = &pass->rules->statements[rewrite->statement];
    merge_lists(pass, test->then, test->otherwise, rewrite->combination);
    replace_condition(pass, test, gt_symbolic_number(1));
    pass->builder.rules.statements[rewrite->statement].condition_count = 1;
}

static void merge_tests(rewriter *pass, int index) {
    const gt_statement *outer = &pass->rules->statements[index];
    gt_test_pair pair;
    if (!gt_find_test_pair(pass->rules, outer, &pair)) {
        return;
    }
    replace_condition(pass, outer,
                      combine(GT_PLUS_ABS, unit_margin(pass, outer, pair.outer_sign),
                              unit_margin(pass, pair.inner, pair.inner_sign), pass->arena));
    pass->builder.rules.statements[index].then = pair.shared;
    pass->builder.rules.statements[index].otherwise = pair.other;
}

static void extreme_to_abs(rewriter *pass, int index) {
    const gt_term term = pass->rules->terms[index];
    const gt_operation *extreme = gt_term_operation(pass->rules, term);
    const gt_symbolic value = combine(extreme->kind == GT_OP_MAX ? GT_PLUS_ABS : GT_MINUS_ABS,
                                      read_sum(pass, extreme->operands[0]),
                                      read_sum(pass, extreme->operands[1]), pass->arena);
    replace_term(pass, index, gt_symbolic_scale(value, term.weight, pass->arena));
}

/* The terms of a sum that are an argument times a number. They come first. */
static gt_symbolic argument_terms(const rewriter *pass, gt_symbolic sum) {
    gt_symbolic part = {.terms = sum.terms};
    while (part.count < sum.count && sum.terms[part.count].variable >= 0 &&
           sum.terms[part.count].variable < pass->rules->inputs) {
        part.count++;
    }
    return part;
}

static void read_feature_instead(rewriter *pass, gt_sum sum, int feature, double weight) {
    const gt_symbolic value = read_sum(pass, sum);
    const gt_symbolic rest = gt_symbolic_add(value, -1, argument_terms(pass, value), pass->arena);
    replace_sum(
        pass, sum,
        gt_symbolic_add(rest, weight, gt_symbolic_variable(feature, pass->arena), pass->arena));
}

static void share_feature(rewriter *pass, const gt_rewrite *rewrite) {
    gt_rules_builder *builder = &pass->builder;
    const int feature = gt_builder_numbered_feature(builder, pass->rules);
    const gt_symbolic shared = argument_terms(pass, read_sum(pass, rewrite->sum));
    gt_builder_assign_before(builder, builder->rules.first, feature,
                             gt_symbolic_write(shared, builder));
    read_feature_instead(pass, rewrite->sum, feature, 1);
    read_feature_instead(pass, rewrite->other_sum, feature, rewrite->weight);
}

static void add_term(rewriter *pass, const gt_rewrite *rewrite) {
    gt_arena *arena = pass->arena;
    const gt_new_term added = rewrite->added;
    gt_symbolic factor = gt_symbolic_number(1);
    if (added.input != GT_CONSTANT) {
        factor = gt_symbolic_variable(added.input, arena);
    }
    if (added.is_magnitude) {
        factor = gt_symbolic_operate(GT_OP_ABS, factor, factor, arena);
    } else if (added.other_input != GT_NONE) {
        factor = gt_symbolic_operate(GT_OP_MULTIPLY, factor,
                                     gt_symbolic_variable(added.other_input, arena), arena);
    }
    /* The constant is read from the copy, where it may already stand for earlier additions. */
    const gt_sum last = {.first = rewrite->sum.first + rewrite->sum.count - 1, .count = 1};
    const gt_symbolic constant = gt_symbolic_read(&pass->builder.rules, last, NULL, arena);
    replace_term(pass, last.first, gt_symbolic_add(constant, rewrite->weight, factor, arena));
}

/* Turns the `if` at `index` into an assignment of `value` to a new feature, and follows it with the
 * band's two tests. A `within` of GT_NONE stands for a return of `action`. */
static void build_band(rewriter *pass, int index, gt_sum value, gt_band band, int action) {
    gt_rules_builder *builder = &pass->builder;
    const int feature = gt_builder_numbered_feature(builder, pass->rules);
    gt_builder_overwrite_with_assignment(builder, index, feature, value);
    const gt_symbolic variable = gt_symbolic_variable(feature, pass->arena);
    const gt_sum size =
        gt_symbolic_write(gt_symbolic_operate(GT_OP_ABS, variable, variable, pass->arena), builder);
    gt_builder_condition(builder, size, GT_BELOW, gt_builder_constant(builder, band.half_width));
    const int outer = gt_builder_if(builder);
    if (band.within == GT_NONE) {
        gt_builder_return_action(builder, action, GT_NONE);
    }
    gt_builder_else(builder, outer);
    gt_builder_threshold(builder, feature, GT_ABOVE, 0);
    const int inner = gt_builder_if(builder);
    if (pass->arena->failed) {
        return;
    }
    gt_statement *statements = builder->rules.statements;
    if (band.within != GT_NONE) {
        statements[outer].then = band.within;
    }
    statements[outer].next = pass->rules->statements[index].next;
    statements[inner].then = band.above;
    statements[inner].otherwise = band.below;
}

static void centre_band(rewriter *pass, int index) {
    gt_band band;
    if (gt_find_band(pass->rules, &pass->rules->statements[index], &band) &&
        band.within != GT_NONE) {
        const gt_term variable = gt_variable_term(band.variable, 1);
        build_band(pass, index, gt_builder_sum(&pass->builder, &variable, 1), band, 0);
    }
}

static void add_band(rewriter *pass, const gt_rewrite *rewrite) {
    const gt_statement *test = &pass->rules->statements[rewrite->statement];
    const gt_threshold_test parts = gt_read_threshold(pass->rules, test);
    /* It points to the left side, which another rewrite may be adding a term to. */
    const gt_operation left = {.kind = GT_OP_BRACKETS,
                               .operands = {gt_statement_condition(pass->rules, test, 0)->left}};
    const gt_term margin[] = {gt_builder_operation(&pass->builder, left),
                              gt_constant_term(-parts.threshold)};
    const gt_band band = {.half_width = rewrite->weight,
                          .below = parts.below,
                          .within = GT_NONE,
                          .above = parts.above};
    build_band(pass, rewrite->statement, gt_builder_sum(&pass->builder, margin, GT_COUNT(margin)),
               band, rewrite->action);
}

gt_sum gt_split_write(const gt_split *split, gt_rules_builder *builder) {
    gt_builder_term(builder, split->inputs[0], split->weights[0]);
    gt_builder_term(builder, split->inputs[1], split->weights[1]);
    return gt_builder_constant(builder, split->constant);
}

/* Puts an assignment of the split's margin in the place of its leaf, and returns that feature. */
static int assign_margin(rewriter *pass, const gt_rewrite *rewrite) {
    gt_rules_builder *builder = &pass->builder;
    const gt_sum margin = gt_split_write(&rewrite->split, builder);
    const int feature = gt_builder_numbered_feature(builder, pass->rules);
    gt_builder_overwrite_with_assignment(builder, rewrite->statement, feature, margin);
    return feature;
}

static void split_leaf(rewriter *pass, const gt_rewrite *rewrite) {
    gt_rules_builder *builder = &pass->builder;
    gt_builder_threshold(builder, assign_margin(pass, rewrite), GT_ABOVE, 0);
    const int test = gt_builder_if(builder);
    gt_builder_return_action(builder, rewrite->action, GT_NONE);
    gt_builder_else(builder, test);
    gt_builder_return_action(builder, pass->rules->statements[rewrite->statement].leaf.action,
                             GT_NONE);
    gt_builder_end_if(builder, test);
}

static gt_symbolic read_correction(const rewriter *pass, const gt_leaf_corrections *corrections,
                                   int side, int dimension) {
    const int row = side * pass->rules->outputs + dimension;
    const double *weights = &corrections->weights[row * (1 + corrections->input_count)];
    gt_symbolic sum = gt_symbolic_number(weights[0]);
    for (int i = 0; i < corrections->input_count; i++) {
        if (weights[1 + i] != 0) {
            const gt_symbolic input = gt_symbolic_variable(corrections->inputs[i], pass->arena);
            sum = gt_symbolic_add(sum, weights[1 + i], input, pass->arena);
        }
    }
    return sum;
}

static bool is_corrected(const rewriter *pass, const gt_leaf_corrections *corrections,
                         int dimension) {
    for (int side = 0; side < 2; side++) {
        const gt_symbolic correction = read_correction(pass, corrections, side, dimension);
        if (correction.count > 0 || correction.constant != 0) {
            return true;
        }
    }
    return false;
}

/* sums: [outputs], what the leaf's expressions were before the corrections */
static void return_corrected(rewriter *pass, const gt_rewrite *rewrite, const gt_symbolic *sums,
                             int side) {
    const gt_leaf *leaf = &pass->rules->statements[rewrite->statement].leaf;
    for (int k = 0; k < pass->rules->outputs; k++) {
        const gt_symbolic correction = read_correction(pass, &rewrite->corrections, side, k);
        gt_expression expression = *gt_leaf_expression(pass->rules, leaf, k);
        expression.sum =
            gt_symbolic_write(gt_symbolic_add(sums[k], 1, correction, pass->arena), &pass->builder);
        gt_builder_expression(&pass->builder, expression);
    }
    gt_builder_return_values(&pass->builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
}

/* A sum that neither side corrects becomes a feature, which both read. */
static void split_linear_leaf(rewriter *pass, const gt_rewrite *rewrite) {
    const gt_rules *rules = pass->rules;
    gt_rules_builder *builder = &pass->builder;
    gt_symbolic *sums = GT_NEW(pass->arena, gt_symbolic, rules->outputs);
    if (!sums) {
        return;
    }
    const int margin = assign_margin(pass, rewrite);
    for (int k = 0; k < rules->outputs; k++) {
        const gt_leaf *leaf = &rules->statements[rewrite->statement].leaf;
        sums[k] = read_sum(pass, gt_leaf_expression(rules, leaf, k)->sum);
        if (sums[k].count > 1 && !is_corrected(pass, &rewrite->corrections, k) &&
            builder->rules.variable_count < GT_MAX_VARIABLES) {
            const int feature = gt_builder_numbered_feature(builder, rules);
            gt_builder_assign(builder, feature, gt_symbolic_write(sums[k], builder));
            sums[k] = gt_symbolic_variable(feature, pass->arena);
        }
    }
    gt_builder_threshold(builder, margin, GT_ABOVE, 0);
    const int test = gt_builder_if(builder);
    return_corrected(pass, rewrite, sums, 0);
    gt_builder_else(builder, test);
    return_corrected(pass, rewrite, sums, 1);
    gt_builder_end_if(builder, test);
}

static void apply(rewriter *pass, const gt_rewrite *rewrite) {
    switch (rewrite->kind) {
    case GT_EDIT:
        gt_edit_apply(&pass->builder.rules, &rewrite->edit);
        break;
    case GT_SHARE_FEATURE:
        share_feature(pass, rewrite);
        break;
    case GT_MERGE_BRANCHES:
        merge_branches(pass, rewrite);
        break;
    case GT_MERGE_TESTS:
        merge_tests(pass, rewrite->statement);
        break;
    case GT_EXTREME_TO_ABS:
        extreme_to_abs(pass, rewrite->term);
        break;
    case GT_CENTRE_BAND:
        centre_band(pass, rewrite->statement);
        break;
    case GT_ADD_BAND:
        add_band(pass, rewrite);
        break;
    case GT_SPLIT_LEAF:
        split_leaf(pass, rewrite);
        break;
    case GT_SPLIT_LINEAR_LEAF:
        split_linear_leaf(pass, rewrite);
        break;
    case GT_ADD_TERM:
        add_term(pass, rewrite);
        break;
    }
}

gt_status gt_rewrites_apply(const gt_rules *rules, const gt_rewrite *rewrites, int count,
                            const gt_moments *inputs, gt_arena *arena, gt_rules **rewritten,
                            gt_error *error) {
    gt_arena scratch = {0};
    rewriter pass = {.rules = rules,
                     .inputs = inputs,
                     .builder = gt_builder_resume(rules, &scratch),
                     .arena = &scratch};
    for (int i = 0; i < count && !scratch.failed; i++) {
        apply(&pass, &rewrites[i]);
    }
    gt_status status = gt_arena_check(&scratch, error);
    if (status == GT_OK) {
        status = gt_rules_normalize(&pass.builder.rules, arena, rewritten, error);
    }
    gt_arena_free(&scratch);
    return status;
}
