#include "rules/passes/layout.h"

#include "base/floats.h"
#include "rules/builder.h"
#include "rules/passes/edits.h"

/* A sum gets a name from this many terms on, not counting its constant. Where it is not alone on
 * its line, it gets one sooner. */
enum { LONG_SUM = 3, LONG_PART = 2 };

typedef struct {
    gt_rules_builder builder;
    gt_rules *rules; /* the builder's, whose arrays move as they grow */
    int outermost;   /* the statement of the function's body that is being laid out */
} layout_pass;

static int count_varying_terms(const gt_rules *rules, gt_sum sum) {
    return gt_sum_count_terms(rules, sum) - (gt_sum_constant(rules, sum)->weight != 0 ? 1 : 0);
}

/* Whether a term can stand alone on one side of a condition, as another action's score does. */
static bool is_rival(const gt_rules *rules, gt_term term) {
    if (fabs(term.weight) != 1) {
        return false;
    }
    const gt_operation *operation = gt_term_operation(rules, term);
    return operation ? gt_is_kink(operation->kind) : term.variable >= rules->inputs;
}

/* The index of the last rival in a sum that has another term before it, or GT_NONE. */
static int find_rival(const gt_rules *rules, gt_sum sum) {
    int rival = GT_NONE;
    bool follows_term = false;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        if (follows_term && is_rival(rules, rules->terms[i])) {
            rival = i;
        }
        follows_term = follows_term || rules->terms[i].weight != 0;
    }
    return rival;
}

/* Turns `sum - rival > number` into `sum - number > rival`, and returns whether there was a rival.
 * Only signs change, since the numbers have been rounded and any arithmetic could add digits. */
static bool face_rival(layout_pass *pass, int index) {
    gt_rules *rules = pass->rules;
    gt_condition *condition = &rules->conditions[index];
    const gt_sum left = condition->left;
    const int place = find_rival(rules, left);
    if (place == GT_NONE || pass->builder.arena->failed ||
        !gt_sum_is_number(rules, condition->right)) {
        return false;
    }
    gt_term rival = rules->terms[place];
    const double sign = -rival.weight;
    rules->terms[place].weight = 0;
    gt_sum_constant(rules, left)->weight -= gt_sum_constant(rules, condition->right)->weight;
    for (int i = left.first; i < left.first + left.count; i++) {
        rules->terms[i].weight = sign * rules->terms[i].weight + 0.0; /* This turns -0.0 into 0. */
    }
    if (sign < 0) {
        condition->comparison = gt_comparison_mirror(condition->comparison);
    }
    rival.weight = 1;
    condition->right = gt_builder_sum(&pass->builder, &rival, 1);
    return true;
}

/* A test may guard a division or a root, which must then stay behind it. */
static bool may_be_guarded(const gt_rules *rules, gt_sum sum) {
    return !gt_sum_is_linear(rules, sum) && gt_rules_can_raise(rules);
}

/* Moves up each feature that only one branch assigns, so that the tests form one chain. */
static void hoist_features(gt_rules *rules) {
    for (int index = 0; index < rules->statement_count; index++) {
        const gt_statement *statement = &rules->statements[index];
        if (statement->kind != GT_ASSIGN || statement->target < rules->inputs ||
            may_be_guarded(rules, statement->value)) {
            continue;
        }
        if (gt_rules_count_assignments(rules, statement->target) == 1) {
            gt_edit_apply(rules, &(gt_edit){.kind = GT_HOIST, .statement = index});
        }
    }
}

/* Moves a sum to a new feature above the outermost statement, unless that changes what it reads. */
static void name_sum(layout_pass *pass, gt_sum sum) {
    gt_rules *rules = pass->rules;
    const gt_statement outermost = rules->statements[pass->outermost];
    if (gt_list_changes_sum(rules, outermost.then, sum) ||
        gt_list_changes_sum(rules, outermost.otherwise, sum) || may_be_guarded(rules, sum)) {
        return;
    }
    gt_term *terms = GT_NEW(pass->builder.arena, gt_term, sum.count);
    if (pass->builder.arena->failed) {
        return;
    }
    for (int i = 0; i < sum.count; i++) {
        terms[i] = rules->terms[sum.first + i];
        rules->terms[sum.first + i].weight = 0;
    }
    const int feature = gt_builder_numbered_feature(&pass->builder, rules);
    gt_builder_assign_before(&pass->builder, pass->outermost, feature,
                             gt_builder_sum(&pass->builder, terms, sum.count));
    rules->terms[sum.first] = gt_variable_term(feature, 1);
}

/* Names the long operands within a sum, and then the sum itself if it has `min_terms`. */
static void name_long_sums(layout_pass *pass, gt_sum sum, int min_terms) {
    for (int i = sum.first; i < sum.first + sum.count && !pass->builder.arena->failed; i++) {
        const gt_operation *found = gt_term_operation(pass->rules, pass->rules->terms[i]);
        const gt_operation operation = found ? *found : (gt_operation){0};
        for (int k = 0; found && k < gt_operation_arity(&operation); k++) {
            name_long_sums(pass, operation.operands[k], LONG_SUM);
        }
    }
    if (count_varying_terms(pass->rules, sum) >= min_terms) {
        name_sum(pass, sum);
    }
}

static void lay_out_list(layout_pass *pass, int list);

static void lay_out_statement(layout_pass *pass, int index) {
    const gt_statement statement = pass->rules->statements[index];
    for (int i = 0; i < statement.condition_count; i++) {
        const int condition = statement.first_condition + i;
        const int min_terms = face_rival(pass, condition) ? LONG_PART : LONG_SUM;
        name_long_sums(pass, pass->rules->conditions[condition].left, min_terms);
        name_long_sums(pass, pass->rules->conditions[condition].right, LONG_SUM);
    }
    const bool is_last_return = statement.kind == GT_RETURN && index == pass->outermost;
    gt_sum sum;
    for (int i = 0; statement.kind != GT_IF && gt_statement_sum(pass->rules, index, i, &sum); i++) {
        name_long_sums(pass, sum, is_last_return ? LONG_PART : GT_MAX_VARIABLES);
    }
    lay_out_list(pass, statement.then);
    lay_out_list(pass, statement.otherwise);
}

static void lay_out_list(layout_pass *pass, int list) {
    for (int index = list; index != GT_NONE; index = pass->rules->statements[index].next) {
        lay_out_statement(pass, index);
    }
}

static void write_squares(void *context, gt_sum sum) {
    const gt_rules *rules = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        gt_operation *product = gt_term_operation(rules, rules->terms[i]);
        if (!product || product->kind != GT_OP_MULTIPLY) {
            continue;
        }
        const gt_term *first = gt_sum_only_term(rules, product->operands[0]);
        if (first && gt_sum_is_name(rules, product->operands[1]) &&
            gt_terms_alike(rules, *first, *gt_sum_only_term(rules, product->operands[1]))) {
            rules->terms[i].weight *= first->weight;
            *product = (gt_operation){
                .kind = GT_OP_POWER, .operands = {product->operands[1]}, .exponent = 2};
        }
    }
}

/* A constant that only a clip reads is written as what the clip makes of it. */
static void clip_constant(void *context, int index) {
    const gt_rules *rules = context;
    const gt_statement *assignment = &rules->statements[index];
    if (assignment->kind != GT_ASSIGN || !gt_sum_is_number(rules, assignment->value)) {
        return;
    }
    const gt_expression *clip = NULL;
    int reads = 0;
    for (int i = 0; i < rules->term_count; i++) {
        reads += rules->terms[i].weight != 0 && rules->terms[i].variable == assignment->target;
    }
    for (int i = 0; i < rules->expression_count; i++) {
        const gt_sum sum = rules->expressions[i].sum;
        if (gt_sum_is_name(rules, sum) && gt_sum_reads(rules, sum, assignment->target)) {
            clip = &rules->expressions[i];
        }
    }
    if (clip && reads == 1) {
        double *value = &gt_sum_constant(rules, assignment->value)->weight;
        *value = gt_clamp(*value, clip->low, clip->high);
    }
}

gt_status gt_rules_lay_out(gt_rules **rules, gt_arena *arena, gt_error *error) {
    layout_pass pass = {.builder = gt_builder_resume(*rules, arena)};
    GT_TRY(gt_arena_check(arena, error));
    pass.rules = &pass.builder.rules;
    hoist_features(pass.rules);
    gt_rules_visit(pass.rules, pass.rules->first, clip_constant, pass.rules);
    for (pass.outermost = pass.rules->first; pass.outermost != GT_NONE;
         pass.outermost = pass.rules->statements[pass.outermost].next) {
        lay_out_statement(&pass, pass.outermost);
    }
    GT_TRY(gt_builder_finish(&pass.builder, rules, error));
    gt_rules_visit_sums(*rules, write_squares, *rules);
    return GT_OK;
}
