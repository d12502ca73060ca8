#include "rules/passes/edits.h"

#include "rules/passes/tidy.h"

#include <stdlib.h>

typedef struct {
    const gt_rules *rules;
    const gt_profile *profile;
    gt_edit *edits;
    int count;
} edit_list;

static void add_edit(edit_list *list, gt_edit edit) {
    list->edits[list->count++] = edit;
}

/* `constant` is the sum's own, or with a `sign` of -1 the threshold that it is compared with. */
static void list_sum_edits(edit_list *list, int statement, gt_sum sum, int constant, double sign) {
    const gt_rules *rules = list->rules;
    const int inputs = gt_sum_count_inputs(rules, sum);
    for (int term = sum.first; term < sum.first + sum.count; term++) {
        if (rules->terms[term].weight != 0) {
            const bool is_input = gt_term_is_input(rules, rules->terms[term]);
            add_edit(list, (gt_edit){.kind = GT_ZERO,
                                     .statement = statement,
                                     .term = term,
                                     .sum_inputs = is_input ? inputs : 0,
                                     .constant = constant,
                                     .mean = sign * list->profile->inputs[term].mean});
        }
        const gt_operation *operation = gt_term_operation(rules, rules->terms[term]);
        /* An edit within a quotient or a root could leave it without a value. */
        const bool is_editable = operation && !gt_operators[operation->kind].fault;
        for (int k = 0; is_editable && k < gt_operation_arity(operation); k++) {
            const gt_sum operand = operation->operands[k];
            if (gt_is_min_or_max(operation->kind)) {
                add_edit(list, (gt_edit){.kind = GT_KEEP_OPERAND,
                                         .statement = statement,
                                         .term = term,
                                         .operand = k});
            }
            if (!gt_sum_is_name(rules, operand)) {
                list_sum_edits(list, statement, operand, operand.first + operand.count - 1, 1);
            }
        }
    }
}

static void list_statement_edits(void *context, int statement) {
    edit_list *list = context;
    const gt_rules *rules = list->rules;
    const gt_statement_kind kind = rules->statements[statement].kind;
    if (kind == GT_IF) {
        add_edit(list, (gt_edit){.kind = GT_KEEP_THEN, .statement = statement});
        add_edit(list, (gt_edit){.kind = GT_KEEP_OTHERWISE, .statement = statement});
    } else if (kind == GT_ASSIGN) {
        add_edit(list, (gt_edit){.kind = GT_HOIST, .statement = statement});
    } else if (rules->statements[statement].leaf.fallback_count > 0) {
        add_edit(list, (gt_edit){.kind = GT_DROP_FALLBACK, .statement = statement});
    }
    gt_sum sum;
    for (int index = 0; gt_statement_sum(rules, statement, index, &sum); index++) {
        const bool is_left_side = kind == GT_IF && index % 2 == 0;
        gt_sum holder = sum;
        if (is_left_side) {
            gt_statement_sum(rules, statement, index + 1, &holder);
        }
        list_sum_edits(list, statement, sum, holder.first + holder.count - 1,
                       is_left_side ? -1 : 1);
    }
}

int gt_edits_list(const gt_rules *rules, const gt_profile *profile, gt_edit *edits) {
    edit_list list = {.rules = rules, .profile = profile, .edits = edits};
    gt_rules_visit(rules, rules->first, list_statement_edits, &list);
    return list.count;
}

/* Every tie is broken, since qsort() is not stable. */
static int compare_costs(const void *first, const void *second) {
    const gt_edit *a = first;
    const gt_edit *b = second;
    if (a->cost != b->cost) {
        return a->cost < b->cost ? -1 : 1;
    }
    if (a->statement != b->statement) {
        return a->statement - b->statement;
    }
    if (a->kind != b->kind) {
        return (int)a->kind - (int)b->kind;
    }
    return a->term != b->term ? a->term - b->term : a->operand - b->operand;
}

void gt_edits_sort(gt_edit *edits, int count) {
    qsort(edits, (size_t)count, sizeof *edits, compare_costs);
}

static int *find_link_within(gt_rules *rules, gt_statement *statement, int wanted);

/* The link that leads to the statement `wanted`, in the list at `link` or below it, or NULL. */
static int *find_link(gt_rules *rules, int *link, int wanted) {
    for (; *link != GT_NONE; link = &rules->statements[*link].next) {
        if (*link == wanted) {
            return link;
        }
        int *found = find_link_within(rules, &rules->statements[*link], wanted);
        if (found) {
            return found;
        }
    }
    return NULL;
}

/* The same, in the branches of one statement. */
static int *find_link_within(gt_rules *rules, gt_statement *statement, int wanted) {
    int *found = find_link(rules, &statement->then, wanted);
    if (found) {
        return found;
    }
    return find_link(rules, &statement->otherwise, wanted);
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

/* Moves an assignment in front of the outermost `if` around it. */
static void hoist(gt_rules *rules, int index) {
    int *link = &rules->first;
    while (*link != GT_NONE && !find_link_within(rules, &rules->statements[*link], index)) {
        link = &rules->statements[*link].next;
    }
    if (*link == GT_NONE) {
        return;
    }
    gt_statement *outermost = &rules->statements[*link];
    gt_statement *assignment = &rules->statements[index];
    if (gt_list_changes_sum(rules, outermost->then, assignment->value) ||
        gt_list_changes_sum(rules, outermost->otherwise, assignment->value)) {
        return;
    }
    drop_assignments(rules, &outermost->then, assignment->target);
    drop_assignments(rules, &outermost->otherwise, assignment->target);
    assignment->next = *link;
    *link = index;
}

static void zero_term(gt_rules *rules, const gt_edit *edit) {
    gt_term *term = &rules->terms[edit->term];
    gt_term *constant = &rules->terms[edit->constant];
    if (term->variable != GT_CONSTANT && constant->weight != 0) {
        constant->weight += term->weight * edit->mean;
    }
    term->weight = 0;
}

static void keep_operand(gt_rules *rules, const gt_edit *edit) {
    gt_operation *extreme = gt_term_operation(rules, rules->terms[edit->term]);
    if (extreme && gt_is_min_or_max(extreme->kind)) {
        *extreme =
            (gt_operation){.kind = GT_OP_BRACKETS, .operands = {extreme->operands[edit->operand]}};
    }
}

void gt_edit_apply(gt_rules *rules, const gt_edit *edit) {
    gt_statement *statement = &rules->statements[edit->statement];
    int *link = find_link(rules, &rules->first, edit->statement);
    if (!link) {
        return;
    }
    switch (edit->kind) {
    case GT_KEEP_THEN:
        gt_rules_splice(rules, link, statement->then);
        break;
    case GT_KEEP_OTHERWISE:
        gt_rules_splice(rules, link, statement->otherwise);
        break;
    case GT_HOIST:
        hoist(rules, edit->statement);
        break;
    case GT_ZERO:
        zero_term(rules, edit);
        break;
    case GT_KEEP_OPERAND:
        keep_operand(rules, edit);
        break;
    case GT_DROP_FALLBACK:
        statement->leaf.fallback_count = GT_MAX(0, statement->leaf.fallback_count - 1);
        break;
    }
    gt_rules_tidy(rules);
}

void gt_edits_apply(gt_rules *rules, const gt_edit *edits, int count) {
    /* Terms go first, so that one tidying serves them all. */
    for (int i = 0; i < count; i++) {
        if (edits[i].sum_inputs > 0) {
            zero_term(rules, &edits[i]);
        }
    }
    gt_rules_tidy(rules);
    for (int i = 0; i < count; i++) {
        if (edits[i].sum_inputs == 0) {
            gt_edit_apply(rules, &edits[i]);
        }
    }
}

static void drop_unused_preferences(gt_rules *rules, const gt_profile *profile, int statement) {
    gt_leaf *leaf = &rules->statements[statement].leaf;
    bool has_first = profile->choices[statement] > 0;
    int kept = 0;
    for (int i = leaf->first_fallback; i < leaf->first_fallback + leaf->fallback_count; i++) {
        if (profile->fallbacks[i] == 0) {
            continue;
        }
        if (has_first) {
            rules->fallbacks[leaf->first_fallback + kept++] = rules->fallbacks[i];
        } else {
            leaf->action = rules->fallbacks[i];
            has_first = true;
        }
    }
    leaf->fallback_count = kept;
}

void gt_rules_drop_unused_preferences(gt_rules *rules, const gt_profile *profile) {
    if (!rules->has_masks) {
        return;
    }
    for (int statement = 0; statement < rules->statement_count; statement++) {
        if (rules->statements[statement].kind == GT_RETURN) {
            drop_unused_preferences(rules, profile, statement);
        }
    }
    gt_rules_tidy(rules);
}
