#include "rules/masks.h"

#include "base/source.h"

#include <string.h>

const char GT_MASK_FUNCTION_START[] =
    "def first_allowed(allowed, *preferred):\n"
    "    \"\"\"The first preferred action that is allowed, or else the lowest one that is.\"\"\"\n"
    "    actions = ";

const char GT_MASK_FUNCTION_END[] =
    "\n"
    "    if allowed is not None and len(allowed) != len(actions):\n"
    "        raise ValueError(\"allowed needs a truth value for each action\")\n"
    "    for action in (*preferred, *actions):\n"
    "        if allowed is None or allowed[actions.index(action)]:\n"
    "            return action\n"
    "    raise ValueError(\"no action is allowed\")\n";

static const char *const MASK_NAMES[] = {GT_MASK_ARGUMENT, GT_MASK_FUNCTION};

static void print_tuples(const gt_spaces *spaces, gt_text *text) {
    enum { TUPLES_PER_LINE = 6 };
    gt_text_add(text, "(");
    for (int i = 0; i < spaces->action_count; i++) {
        const char *gap = i % TUPLES_PER_LINE == 0 ? "\n        " : " ";
        gt_text_add(text, "%s%s,", gap, spaces->action_names[i]);
    }
    gt_text_add(text, "\n    )");
}

void gt_print_mask_function(const gt_rules *rules, const gt_spaces *spaces, gt_text *text) {
    gt_text_add(text, "\n\n%s", GT_MASK_FUNCTION_START);
    if (spaces && spaces->tuple_length > 0) {
        print_tuples(spaces, text);
    } else if (rules->action_start == 0) {
        gt_text_add(text, "range(%d)", rules->outputs);
    } else {
        gt_text_add(text, "range(%d, %d)", rules->action_start,
                    rules->action_start + rules->outputs);
    }
    gt_text_add(text, "%s", GT_MASK_FUNCTION_END);
}

bool gt_is_mask_name(const char *name) {
    return strcmp(name, GT_MASK_ARGUMENT) == 0 || strcmp(name, GT_MASK_FUNCTION) == 0;
}

const char *const *gt_variable_names(const char *const *names, int count, bool has_masks,
                                     bool for_c, gt_arena *arena) {
    if (!has_masks) {
        return gt_identifiers(names, count, for_c, arena);
    }
    /* Of two equal names, the later one gives way. */
    const int reserved = GT_COUNT(MASK_NAMES);
    const char **all = GT_NEW(arena, const char *, reserved + count);
    if (!all) {
        return NULL;
    }
    memcpy(all, MASK_NAMES, sizeof MASK_NAMES);
    memcpy(&all[reserved], names, (size_t)count * sizeof *names);
    const char *const *identifiers = gt_identifiers(all, reserved + count, for_c, arena);
    return identifiers ? &identifiers[reserved] : NULL;
}

void gt_rules_adopt_masks(gt_rules *rules, gt_arena *arena) {
    rules->has_masks = true;
    for (int i = 0; i < rules->variable_count; i++) {
        if (gt_is_mask_name(rules->names[i])) {
            const char *const *names =
                gt_variable_names(rules->names, rules->variable_count, true, false, arena);
            if (names) {
                memcpy(rules->names, names, (size_t)rules->variable_count * sizeof *names);
            }
            return;
        }
    }
}

int gt_leaf_first_allowed(const gt_rules *rules, const gt_leaf *leaf, const uint8_t *allowed) {
    for (int rank = 0; rank <= leaf->fallback_count; rank++) {
        if (allowed[gt_leaf_preference(rules, leaf, rank) - rules->action_start]) {
            return rank;
        }
    }
    return GT_NONE;
}

int gt_leaf_choose(const gt_rules *rules, const gt_leaf *leaf, const uint8_t *allowed) {
    if (!allowed || !rules->has_masks) {
        return leaf->action;
    }
    const int rank = gt_leaf_first_allowed(rules, leaf, allowed);
    if (rank != GT_NONE) {
        return gt_leaf_preference(rules, leaf, rank);
    }
    for (int index = 0; index < rules->outputs; index++) {
        if (allowed[index]) {
            return rules->action_start + index;
        }
    }
    return leaf->action;
}

bool gt_same_preferences(const gt_rules *rules, const gt_leaf *first, const gt_leaf *second) {
    if (first->fallback_count != second->fallback_count) {
        return false;
    }
    for (int rank = 0; rank <= first->fallback_count; rank++) {
        if (gt_leaf_preference(rules, first, rank) != gt_leaf_preference(rules, second, rank)) {
            return false;
        }
    }
    return true;
}

/* Whether every action below the last fallback comes before it. No action is listed twice. */
static bool is_last_fallback_implied(const gt_rules *rules, const gt_leaf *leaf) {
    const int last = gt_leaf_preference(rules, leaf, leaf->fallback_count);
    int lower_count = 0;
    for (int rank = 0; rank < leaf->fallback_count; rank++) {
        if (gt_leaf_preference(rules, leaf, rank) < last) {
            lower_count++;
        }
    }
    return lower_count == last - rules->action_start;
}

void gt_leaf_trim(const gt_rules *rules, gt_leaf *leaf) {
    while (leaf->fallback_count > 0 && is_last_fallback_implied(rules, leaf)) {
        leaf->fallback_count--;
    }
}
