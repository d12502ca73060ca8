/* The edits that may change an action. */
#include "rules/passes/edits.h"
#include "rules/evaluate.h"

typedef struct {
    const gt_rules *rules;
    const gt_profile *profile;
    gt_edit *edits;
    int count;
} lister;

static void list_for(void *context, int at) {
    lister *state = context;
    const gt_rules *rules = state->rules;
    const gt_statement_kind kind = rules->statements[at].kind;
    if (kind == GT_IF) {
        state->edits[state->count++] = (gt_edit){GT_KEEP_THEN, at};
        state->edits[state->count++] = (gt_edit){GT_KEEP_OTHERWISE, at};
    } else if (kind == GT_ASSIGN) {
        state->edits[state->count++] = (gt_edit){GT_HOIST, at};
    }
    gt_sum sum;
    for (int index = 0; gt_statement_sum(rules, at, index, &sum); index++) {
        for (int term = sum.first; term < sum.first + sum.count; term++) {
            if (rules->terms[term].weight != 0) {
                state->edits[state->count++] =
                    (gt_edit){GT_ZERO, at, term, state->profile->inputs[term].mean};
            }
        }
    }
}

int gt_edits_list(const gt_rules *rules, const gt_profile *profile, gt_edit *edits) {
    lister state = {rules, profile, edits, 0};
    gt_rules_visit(rules, rules->first, list_for, &state);
    return state.count;
}

/* The link that leads to a statement, or NULL. */
static int *find_link(gt_rules *rules, int *link, int wanted) {
    for (; *link != GT_NONE && *link != wanted; link = &rules->statements[*link].next) {
        gt_statement *statement = &rules->statements[*link];
        int *found = find_link(rules, &statement->then, wanted);
        found = found ? found : find_link(rules, &statement->otherwise, wanted);
        if (found) {
            return found;
        }
    }
    return *link == wanted ? link : NULL;
}

static void drop_assignments(gt_rules *rules, int *link, int target) {
    while (*link != GT_NONE) {
        gt_statement *statement = &rules->statements[*link];
        drop_assignments(rules, &statement->then, target);
        drop_assignments(rules, &statement->otherwise, target);
        if (statement->kind == GT_ASSIGN && statement->target == target) {
            *link = statement->next;
        } else {
            link = &statement->next;
        }
    }
}

static void hoist(gt_rules *rules, int at) {
    for (int *top = &rules->first; *top != GT_NONE; top = &rules->statements[*top].next) {
        gt_statement *tree = &rules->statements[*top];
        if (find_link(rules, &tree->then, at) || find_link(rules, &tree->otherwise, at)) {
            drop_assignments(rules, &tree->then, rules->statements[at].target);
            drop_assignments(rules, &tree->otherwise, rules->statements[at].target);
            rules->statements[at].next = *top;
            *top = at;
            return;
        }
    }
}

static void zero(gt_rules *rules, const gt_edit *edit) {
    const gt_statement *statement = &rules->statements[edit->statement];
    const bool is_test = statement->kind == GT_IF;
    gt_term *term = &rules->terms[edit->term];
    gt_sum sum;
    int index = is_test; /* a test's constant is on its right */
    while (gt_statement_sum(rules, edit->statement, index, &sum) &&
           sum.first + sum.count <= edit->term) {
        index++;
    }
    gt_term *constant = gt_sum_constant(rules, sum);
    if (term->variable != GT_CONSTANT && constant->weight != 0) {
        constant->weight += (is_test ? -1 : 1) * term->weight * edit->mean;
    }
    term->weight = 0;
}

void gt_edit_apply(gt_rules *rules, const gt_edit *edit) {
    const gt_statement *statement = &rules->statements[edit->statement];
    int *link = find_link(rules, &rules->first, edit->statement);
    if (!link) {
        return;
    }
    if (edit->kind == GT_ZERO) {
        zero(rules, edit);
    } else if (edit->kind == GT_HOIST) {
        hoist(rules, edit->statement);
    } else {
        gt_rules_splice(rules, link,
                        edit->kind == GT_KEEP_THEN ? statement->then : statement->otherwise);
    }
    gt_rules_tidy(rules);
}
