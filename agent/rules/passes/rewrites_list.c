/* Finding the rewrites that may shorten a formula. */
#include "rules/passes/rewrite_patterns.h"
#include "rules/passes/rewrites.h"

/* Two sums are nearly parallel from this cosine on. */
static const double MIN_COSINE = 0.85;
/* At most this many sums are compared in pairs. */
enum { MAX_PAIRED_SUMS = 24 };

typedef struct {
    const gt_rules *rules;
    const gt_moments *inputs;
    gt_rewrite *rewrites;
    int count;
    gt_sum sums[MAX_PAIRED_SUMS]; /* those with several arguments */
    int sum_count;
} rewrite_list;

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
            product +=
                terms[i].weight * terms[j].weight * gt_moments_mean_square(&list->inputs[variable]);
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
    if (gt_lists_can_merge(list->rules, statement->then, statement->otherwise)) {
        for (gt_combination combination = 0; combination < GT_COMBINATIONS; combination++) {
            list->rewrites[list->count++] = (gt_rewrite){
                .kind = GT_MERGE_BRANCHES, .statement = index, .combination = combination};
        }
    }
    gt_band band;
    if (gt_find_band(list->rules, statement, &band)) {
        list->rewrites[list->count++] = (gt_rewrite){.kind = GT_CENTRE_BAND, .statement = index};
    }
    gt_test_pair pair;
    if (gt_find_test_pair(list->rules, statement, &pair)) {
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
