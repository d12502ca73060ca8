#include "rules/pieces.h"

/* What the form of a condition depends on. */
typedef struct {
    const gt_path_walker *walker;
    bool is_read[GT_MAX_VARIABLES];
    bool is_curved;
    /* In walker->kinks. Whether a kink counts depends only on the sides of those before it. */
    int kink_count;
} condition_survey;

/* Whether an operand has a part in the form, on the side that is fixed for its operation. */
static bool counts(const gt_path_walker *walker, int operation, int operand) {
    const gt_side side = walker->sides[operation];
    if (side == GT_SIDE_AT_POINT || !gt_is_min_or_max(walker->rules->operations[operation].kind)) {
        return true;
    }
    return operand == (side == GT_FIRST_SIDE ? 0 : 1);
}

static void survey_sum(condition_survey *survey, gt_sum sum) {
    const gt_path_walker *walker = survey->walker;
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        const gt_term term = walker->rules->terms[index];
        if (term.variable >= 0 && term.weight != 0) {
            survey->is_read[term.variable] = true;
        }
        const gt_operation *operation = gt_term_operation(walker->rules, term);
        if (!operation) {
            continue;
        }
        if (gt_operation_is_curved(walker->rules, operation)) {
            survey->is_curved = true;
        } else if (gt_is_kink(operation->kind)) {
            walker->kinks[survey->kink_count++] = term.operation;
        }
        for (int k = 0; k < gt_operation_arity(operation); k++) {
            if (counts(walker, term.operation, k)) {
                survey_sum(survey, operation->operands[k]);
            }
        }
    }
}

static void survey_condition(condition_survey *survey, const gt_path_walker *walker,
                             const gt_condition *condition) {
    *survey = (condition_survey){.walker = walker};
    survey_sum(survey, condition->left);
    survey_sum(survey, condition->right);
    for (int i = walker->replaced_count - 1; i >= 0; i--) {
        const gt_statement *assignment = &walker->rules->statements[walker->replaced[i].statement];
        if (survey->is_read[assignment->target]) {
            survey->is_read[assignment->target] = false;
            survey_sum(survey, assignment->value);
        }
    }
}

bool gt_walker_is_curved(const gt_path_walker *walker, const gt_condition *condition) {
    if (walker->rules->operation_count == 0) {
        return false;
    }
    condition_survey survey;
    survey_condition(&survey, walker, condition);
    return survey.is_curved;
}

static void set_all_sides(gt_path_walker *walker, gt_side side) {
    for (int i = 0; i < walker->rules->operation_count; i++) {
        walker->sides[i] = side;
    }
}

/* Counts through the sides as through the digits of a binary number. */
static bool move_to_next_piece(gt_path_walker *walker, const gt_condition *condition) {
    condition_survey survey;
    survey_condition(&survey, walker, condition);
    for (int i = survey.kink_count - 1; i >= 0; i--) {
        gt_side *side = &walker->sides[walker->kinks[i]];
        if (*side == GT_FIRST_SIDE) {
            *side = GT_SECOND_SIDE;
            return true;
        }
        *side = GT_FIRST_SIDE;
    }
    return false;
}

/* A kink is visited with the first of the pieces that differ from this one only from it on. */
static bool visit_piece(gt_path_walker *walker, const gt_condition *condition,
                        bool (*visit)(void *context, int kink), void *context) {
    condition_survey survey;
    survey_condition(&survey, walker, condition);
    for (int i = survey.kink_count - 1; i >= 0 && walker->sides[walker->kinks[i]] == GT_FIRST_SIDE;
         i--) {
        if (!visit(context, walker->kinks[i])) {
            return false;
        }
    }
    return visit(context, GT_NONE);
}

void gt_walker_visit_pieces(gt_path_walker *walker, const gt_condition *condition,
                            bool (*visit)(void *context, int kink), void *context) {
    if (walker->rules->operation_count == 0) {
        visit(context, GT_NONE);
        return;
    }
    set_all_sides(walker, GT_FIRST_SIDE);
    do {
        gt_walker_reassign(walker);
    } while (visit_piece(walker, condition, visit, context) &&
             move_to_next_piece(walker, condition));
    set_all_sides(walker, GT_SIDE_AT_POINT);
    gt_walker_reassign(walker);
}

int gt_walker_find_open_kink(const gt_path_walker *walker, const gt_condition *condition) {
    condition_survey survey = {.walker = walker};
    survey_sum(&survey, condition->left);
    survey_sum(&survey, condition->right);
    for (int i = survey.kink_count - 1; i >= 0; i--) {
        if (walker->sides[walker->kinks[i]] == GT_SIDE_AT_POINT) {
            return walker->kinks[i];
        }
    }
    return GT_NONE;
}

void gt_walker_kink_margin(const gt_path_walker *walker, int kink, double *form) {
    const gt_operation *operation = &walker->rules->operations[kink];
    if (operation->kind == GT_OP_ABS) {
        gt_walker_sum(walker, operation->operands[0], form);
        return;
    }
    const gt_condition operands = {.left = operation->operands[0], .right = operation->operands[1]};
    gt_walker_difference(walker, &operands, operation->kind == GT_OP_MAX ? 1 : -1, form);
}
