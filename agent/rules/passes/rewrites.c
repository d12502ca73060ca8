#include "rules/passes/rewrites.h"

#include "rules/algebra.h"
#include "rules/passes/normalize.h"
#include "rules/passes/tidy.h"

/* Two sums are nearly parallel from this cosine on. */
static const double MIN_COSINE = 0.85;
/* At most this many sums are compared in pairs. */
enum { MAX_PAIRED_SUMS = 24 };

/* ---- Which statements can merge ---- */

static const gt_statement *lone_test(const gt_rules *rules, int list) {
    if (!gt_list_is_elif(rules, list)) {
        return NULL;
    }
    const gt_statement *test = &rules->statements[list];
    const gt_comparison comparison = gt_statement_condition(rules, test, 0)->comparison;
    return test->condition_count == 1 && gt_comparison_is_order(comparison) ? test : NULL;
}

/* Whether two tests lead to the same two branches. If so, `is_swapped` says in which order. */
static bool lead_alike(const gt_rules *rules, const gt_statement *a, const gt_statement *b,
                       bool *is_swapped) {
    *is_swapped = !gt_lists_equal(rules, a->then, b->then);
    return gt_lists_equal(rules, a->then, *is_swapped ? b->otherwise : b->then) &&
           gt_lists_equal(rules, a->otherwise, *is_swapped ? b->then : b->otherwise);
}

static bool can_merge_lists(const gt_rules *rules, int first, int second) {
    const gt_statement *first_test = lone_test(rules, first);
    const gt_statement *second_test = lone_test(rules, second);
    if (first_test && second_test) {
        bool is_swapped = false;
        return lead_alike(rules, first_test, second_test, &is_swapped);
    }
    if (first == GT_NONE || second == GT_NONE) {
        return first == second;
    }
    const gt_statement *a = &rules->statements[first];
    const gt_statement *b = &rules->statements[second];
    if (a->kind == GT_RETURN && b->kind == GT_RETURN) {
        return rules->leaf_kind == GT_RETURNS_EXPRESSIONS;
    }
    return a->kind == GT_ASSIGN && b->kind == GT_ASSIGN && a->target == b->target &&
           can_merge_lists(rules, a->next, b->next);
}

/* An `if` whose one branch is a test that can lead to a copy of its other branch. */
typedef struct {
    const gt_statement *inner;
    int shared, other;             /* lists */
    double outer_sign, inner_sign; /* of the margins, towards `shared` */
} test_pair;

static bool find_test_pair(const gt_rules *rules, const gt_statement *outer, test_pair *pair) {
    if (outer->condition_count > 1 ||
        !gt_comparison_is_order(gt_statement_condition(rules, outer, 0)->comparison)) {
        return false;
    }
    const bool is_in_else = lone_test(rules, outer->otherwise) != NULL;
    const gt_statement *inner = lone_test(rules, is_in_else ? outer->otherwise : outer->then);
    if (!inner) {
        return false;
    }
    const int shared = is_in_else ? outer->then : outer->otherwise;
    const bool is_first = gt_lists_equal(rules, shared, inner->then);
    *pair = (test_pair){.inner = inner,
                        .shared = shared,
                        .other = is_first ? inner->otherwise : inner->then,
                        .outer_sign = is_in_else ? 1 : -1,
                        .inner_sign = is_first ? 1 : -1};
    return is_first || gt_lists_equal(rules, shared, inner->otherwise);
}

/* Two thresholds of one variable, on either side of 0, that part three branches. */
typedef struct {
    int variable;
    double half_width;
    int below, within, above; /* lists */
} threshold_band;

typedef struct {
    double threshold;
    int below, above; /* lists */
} threshold_test;

static threshold_test read_threshold(const gt_rules *rules, const gt_statement *test) {
    const gt_condition *condition = gt_statement_condition(rules, test, 0);
    const bool is_less = gt_comparison_is_less(condition->comparison);
    return (threshold_test){.threshold = gt_sum_constant(rules, condition->right)->weight,
                            .below = is_less ? test->then : test->otherwise,
                            .above = is_less ? test->otherwise : test->then};
}

static bool find_band(const gt_rules *rules, const gt_statement *outer, threshold_band *band) {
    const gt_condition *condition = gt_statement_condition(rules, outer, 0);
    if (outer->condition_count > 1 || !gt_comparison_is_order(condition->comparison) ||
        !gt_sum_is_name(rules, condition->left)) {
        return false;
    }
    const threshold_test first = read_threshold(rules, outer);
    const bool is_upper = first.threshold > 0;
    const gt_statement *inner = lone_test(rules, is_upper ? first.below : first.above);
    if (!inner ||
        !gt_sums_equal(rules, condition->left, gt_statement_condition(rules, inner, 0)->left)) {
        return false;
    }
    const threshold_test second = read_threshold(rules, inner);
    *band = (threshold_band){.variable = gt_sum_only_variable(rules, condition->left)->variable,
                             .half_width = fabs(first.threshold - second.threshold) / 2,
                             .below = is_upper ? second.below : first.below,
                             .within = is_upper ? second.above : second.below,
                             .above = is_upper ? first.above : second.above};
    return first.threshold * second.threshold < 0;
}

/* ---- Listing ---- */

typedef struct {
    const gt_rules *rules;
    const gt_moments *inputs;
    gt_rewrite *rewrites;
    int count;
    gt_sum sums[MAX_PAIRED_SUMS]; /* those with several arguments */
    int sum_count;
} rewrite_list;

static double mean_square(const gt_moments *moments) {
    return moments->mean * moments->mean + moments->squares / fmax(1, moments->count);
}

/* The inner product of the arguments' weights in two sums, with each argument at its usual size. */
static double inner_product(const rewrite_list *list, gt_sum first, gt_sum second) {
    const gt_term *terms = list->rules->terms;
    double product = 0;
    int j = second.first;
    for (int i = first.first; terms[i].variable >= 0; i++) {
        const int variable = terms[i].variable;
        while (terms[j].variable >= 0 && terms[j].variable < variable) {
            j++;
        }
        if (terms[j].variable == variable && variable < list->rules->inputs) {
            product += terms[i].weight * terms[j].weight * mean_square(&list->inputs[variable]);
        }
    }
    return product;
}

static void list_sum_rewrites(void *context, gt_sum sum) {
    rewrite_list *list = context;
    const gt_rules *rules = list->rules;
    int arguments = 0;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(rules, rules->terms[i]);
        if (operation && gt_is_min_or_max(operation->kind) &&
            !gt_sum_is_number(rules, operation->operands[1])) {
            list->rewrites[list->count++] = (gt_rewrite){.kind = GT_EXTREME_TO_ABS, .term = i};
        }
        if (rules->terms[i].variable >= 0 && rules->terms[i].variable < rules->inputs) {
            arguments++;
        }
    }
    if (arguments < 2 || list->sum_count == MAX_PAIRED_SUMS) {
        return;
    }
    for (int i = 0; i < list->sum_count; i++) {
        const gt_sum earlier = list->sums[i];
        const double product = inner_product(list, earlier, sum);
        const double square = inner_product(list, earlier, earlier);
        if (fabs(product) > MIN_COSINE * sqrt(square * inner_product(list, sum, sum))) {
            list->rewrites[list->count++] = (gt_rewrite){.kind = GT_SHARE_FEATURE,
                                                         .sum = earlier,
                                                         .other_sum = sum,
                                                         .weight = product / square};
        }
    }
    list->sums[list->sum_count++] = sum;
}

static void list_statement_rewrites(void *context, int index) {
    rewrite_list *list = context;
    const gt_statement *statement = &list->rules->statements[index];
    if (statement->kind != GT_IF) {
        return;
    }
    if (can_merge_lists(list->rules, statement->then, statement->otherwise)) {
        for (gt_combination combination = 0; combination < GT_COMBINATIONS; combination++) {
            list->rewrites[list->count++] = (gt_rewrite){
                .kind = GT_MERGE_BRANCHES, .statement = index, .combination = combination};
        }
    }
    threshold_band band;
    if (find_band(list->rules, statement, &band)) {
        list->rewrites[list->count++] = (gt_rewrite){.kind = GT_CENTRE_BAND, .statement = index};
    }
    test_pair pair;
    if (find_test_pair(list->rules, statement, &pair)) {
        list->rewrites[list->count++] = (gt_rewrite){.kind = GT_MERGE_TESTS, .statement = index};
    }
}

gt_status gt_rewrites_list(const gt_rules *rules, const gt_profile *profile,
                           const gt_moments *inputs, gt_arena *arena, gt_rewrite **rewrites,
                           int *count, gt_error *error) {
    const int max_edits = gt_edits_capacity(rules);
    const int capacity = max_edits + rules->operation_count + MAX_PAIRED_SUMS * MAX_PAIRED_SUMS +
                         (GT_COMBINATIONS + 2) * rules->statement_count;
    gt_edit *edits = GT_NEW(arena, gt_edit, max_edits);
    rewrite_list list = {
        .rules = rules, .inputs = inputs, .rewrites = GT_NEW(arena, gt_rewrite, capacity)};
    GT_TRY(gt_arena_check(arena, error));
    list.count = gt_edits_list(rules, profile, edits);
    for (int i = 0; i < list.count; i++) {
        list.rewrites[i] = (gt_rewrite){.kind = GT_EDIT, .edit = edits[i]};
    }
    gt_rules_visit_sums(rules, list_sum_rewrites, &list);
    gt_rules_visit(rules, rules->first, list_statement_rewrites, &list);
    *rewrites = list.rewrites;
    *count = list.count;
    return GT_OK;
}

/* ---- Applying ---- */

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
        square +=
            term.weight * term.weight * (is_input ? mean_square(&pass->inputs[term.variable]) : 1);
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
            lead_alike(rules, a, b, &is_swapped);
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
    test_pair pair;
    if (!find_test_pair(pass->rules, outer, &pair)) {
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
static void build_band(rewriter *pass, int index, gt_sum value, threshold_band band, int action) {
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
    threshold_band band;
    if (find_band(pass->rules, &pass->rules->statements[index], &band) && band.within != GT_NONE) {
        const gt_term variable = gt_variable_term(band.variable, 1);
        build_band(pass, index, gt_builder_sum(&pass->builder, &variable, 1), band, 0);
    }
}

static void add_band(rewriter *pass, const gt_rewrite *rewrite) {
    const gt_statement *test = &pass->rules->statements[rewrite->statement];
    const threshold_test parts = read_threshold(pass->rules, test);
    /* It points to the left side, which another rewrite may be adding a term to. */
    const gt_operation left = {.kind = GT_OP_BRACKETS,
                               .operands = {gt_statement_condition(pass->rules, test, 0)->left}};
    const gt_term margin[] = {gt_builder_operation(&pass->builder, left),
                              gt_constant_term(-parts.threshold)};
    const threshold_band band = {.half_width = rewrite->weight,
                                 .below = parts.below,
                                 .within = GT_NONE,
                                 .above = parts.above};
    build_band(pass, rewrite->statement, gt_builder_sum(&pass->builder, margin, GT_COUNT(margin)),
               band, rewrite->action);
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
