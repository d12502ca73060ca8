#include "env/spaces.h"

#include "base/floats.h"
#include "base/list.h"
#include "base/source.h"

#include <string.h>

static bool is_bounded(const gt_spaces *spaces, int index) {
    return spaces->low && spaces->low[index] > -FLT_MAX && spaces->high[index] < FLT_MAX &&
           spaces->low[index] < spaces->high[index];
}

float gt_action_centre(const gt_spaces *spaces, int index) {
    return is_bounded(spaces, index) ? spaces->low[index] / 2 + spaces->high[index] / 2 : 0;
}

float gt_action_half_range(const gt_spaces *spaces, int index) {
    return is_bounded(spaces, index) ? spaces->high[index] / 2 - spaces->low[index] / 2 : 1;
}

void gt_action_sample(const gt_spaces *spaces, const uint8_t *allowed, gt_random *random,
                      float *action) {
    if (!spaces->continuous) {
        int index = 0;
        do {
            index = (int)gt_random_below(random, (uint32_t)spaces->action_count);
        } while (allowed && !allowed[index]);
        *action = (float)(spaces->action_start + index);
        return;
    }
    for (int k = 0; k < spaces->action_count; k++) {
        const float value = gt_action_centre(spaces, k) +
                            gt_action_half_range(spaces, k) * (2 * gt_random_uniform(random) - 1);
        action[k] = (float)gt_clamp(value, spaces->low[k], spaces->high[k]);
    }
}

bool gt_mask_allows_any(const uint8_t *allowed, int count) {
    for (int action = 0; action < count; action++) {
        if (allowed[action]) {
            return true;
        }
    }
    return false;
}

void gt_probabilities_mask(double *probabilities, const uint8_t *allowed, int count) {
    double total = 0;
    int first_allowed = -1;
    for (int action = 0; action < count; action++) {
        if (!allowed[action]) {
            probabilities[action] = 0;
        } else if (first_allowed < 0) {
            first_allowed = action;
        }
        total += probabilities[action];
    }
    if (total > 0) {
        for (int action = 0; action < count; action++) {
            probabilities[action] /= total;
        }
    } else if (first_allowed >= 0) {
        probabilities[first_allowed] = 1;
    }
}

void gt_action_choose(const gt_spaces *spaces, const double *output, float *action) {
    if (!spaces->continuous) {
        *action = (float)(spaces->action_start + gt_argmax(output, spaces->action_count));
        return;
    }
    for (int k = 0; k < spaces->action_count; k++) {
        action[k] = (float)output[k];
    }
}

double gt_action_agreement(const gt_spaces *spaces, const float *first, const float *second) {
    if (!spaces->continuous) {
        return *first == *second ? 1 : 0;
    }
    double distance = 0;
    for (int k = 0; k < spaces->action_count; k++) {
        distance += fmin(1, fabsf(first[k] - second[k]) / (2 * gt_action_half_range(spaces, k)));
    }
    return 1 - distance / spaces->action_count;
}

/* A missing name becomes `prefix` and a number, which counts from `first`. */
static const char **copy_names(const char *const *names, int count, const char *prefix, int first,
                               gt_arena *arena) {
    const char **copy = GT_NEW(arena, const char *, count);
    if (!copy) {
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        if (names && names[i]) {
            copy[i] = gt_arena_copy(arena, names[i]);
        } else {
            copy[i] = gt_arena_format(arena, "%s%d", prefix, first + i);
        }
    }
    return copy;
}

static const float *copy_bounds(const float *bounds, int count, float unbounded, gt_arena *arena) {
    float *copy = GT_NEW(arena, float, count);
    if (!copy) {
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        copy[i] = bounds && isfinite(bounds[i]) ? bounds[i] : unbounded;
    }
    return copy;
}

/* Returns the length of a tuple of integers, such as "(1, -2)", or 0 for any other name. These
 * names are pasted into generated code, so nothing else may pass. */
static int tuple_length(const char *name) {
    if (*name != '(') {
        return 0;
    }
    name++;
    int length = 0;
    while (*name != ')') {
        if (*name == '-') {
            name++;
        }
        const size_t digits = strspn(name, "0123456789");
        name += digits;
        if (digits == 0 || (*name != ',' && *name != ')')) {
            return 0;
        }
        if (*name == ',') {
            name++;
        }
        if (*name == ' ') {
            name++;
        }
        length++;
    }
    return name[1] == '\0' ? length : 0;
}

/* Returns 0 unless the names of all actions are tuples of one length. */
static int action_tuple_length(const gt_spaces *spaces) {
    if (spaces->named_actions || spaces->continuous) {
        return 0;
    }
    const int length = tuple_length(spaces->action_names[0]);
    for (int i = 1; i < spaces->action_count; i++) {
        if (tuple_length(spaces->action_names[i]) != length) {
            return 0;
        }
    }
    return length;
}

gt_status gt_spaces_copy(gt_spaces *copy, const gt_spaces *spaces, gt_arena *arena,
                         gt_error *error) {
    const gt_spaces from = *spaces; /* `copy` may be `spaces` itself. */
    if (from.observation_count < 0 || from.observation_count > GT_MAX_OBSERVATIONS) {
        return GT_REFUSE(error,
                         "an observation has %d numbers, and a policy reads up to %d; reduce it to "
                         "a few meaningful ones",
                         from.observation_count, GT_MAX_OBSERVATIONS);
    }
    if (from.action_count < 1 || from.action_count > GT_MAX_ACTIONS ||
        from.action_start < -GT_MAX_ACTION_START || from.action_start > GT_MAX_ACTION_START) {
        return GT_REFUSE(error,
                         "there are %d actions numbered from %d, and a policy chooses among 1 to "
                         "%d, starting within %d of 0; group or renumber them",
                         from.action_count, from.action_start, GT_MAX_ACTIONS, GT_MAX_ACTION_START);
    }
    *copy = from;
    copy->observation_names =
        copy_names(from.observation_names, from.observation_count, "x", 0, arena);
    if (from.key_paths) {
        copy->key_paths = copy_names(from.key_paths, from.observation_count, "", 0, arena);
    }
    copy->action_names = copy_names(from.action_names, from.action_count,
                                    from.continuous ? "action_" : "", from.action_start, arena);
    copy->low = NULL;
    copy->high = NULL;
    if (from.continuous) {
        copy->low = copy_bounds(from.low, from.action_count, -FLT_MAX, arena);
        copy->high = copy_bounds(from.high, from.action_count, FLT_MAX, arena);
    }
    GT_TRY(gt_arena_check(arena, error));
    copy->tuple_length = action_tuple_length(copy);
    return GT_OK;
}

bool gt_spaces_need_reorder(const gt_spaces *spaces, const gt_spaces *task, int *order) {
    const int count = task->observation_count;
    if (!task->key_paths || spaces->observation_count != count) {
        return false;
    }
    const char *const *in_model = spaces->key_paths;
    const char *const *in_task = task->key_paths;
    if (!in_model) {
        in_model = spaces->observation_names;
        in_task = task->observation_names;
    }
    bool is_taken[GT_MAX_OBSERVATIONS] = {false};
    bool has_moved = false;
    for (int i = 0; i < count; i++) {
        const int input = gt_find_name(in_model, count, in_task[i]);
        if (input < 0 || is_taken[input]) {
            return false;
        }
        is_taken[input] = true;
        has_moved = has_moved || input != i;
        if (order) {
            order[i] = input;
        }
    }
    return has_moved;
}

static bool name_shows_path(const char *name, const char *path) {
    while (*path && *name == (*path == '/' ? '_' : *path)) {
        name++;
        path++;
    }
    return !*name && !*path;
}

bool gt_spaces_names_show_keys(const gt_spaces *spaces) {
    for (int i = 0; spaces->key_paths && i < spaces->observation_count; i++) {
        if (!name_shows_path(spaces->observation_names[i], spaces->key_paths[i])) {
            return false;
        }
    }
    return true;
}

/* Returns the first input whose key path is not the task's, or -1 if either has no paths. */
static int first_with_other_key(const gt_spaces *spaces, const gt_spaces *task) {
    const int count = GT_MIN(spaces->observation_count, task->observation_count);
    for (int i = 0; spaces->key_paths && task->key_paths && i < count; i++) {
        if (strcmp(spaces->key_paths[i], task->key_paths[i]) != 0) {
            return i;
        }
    }
    return -1;
}

/* If the observations have the task's names in another order, this returns the first one that is
 * out of place. Otherwise it returns -1. */
static int first_misplaced(const gt_spaces *spaces, const gt_spaces *task) {
    if (spaces->observation_count != task->observation_count) {
        return -1;
    }
    int first = -1;
    for (int i = 0; i < spaces->observation_count; i++) {
        const int index_in_task = gt_find_name(task->observation_names, task->observation_count,
                                               spaces->observation_names[i]);
        if (index_in_task < 0) {
            return -1;
        }
        if (index_in_task != i && first < 0) {
            first = i;
        }
    }
    return first;
}

/* Returns the first action whose name is not the task's, or -1. */
static int first_misnamed(const gt_spaces *spaces, const gt_spaces *task) {
    for (int i = 0; i < spaces->action_count; i++) {
        if (i >= task->action_count ||
            strcmp(spaces->action_names[i], task->action_names[i]) != 0) {
            return i;
        }
    }
    return -1;
}

gt_status gt_spaces_match(const gt_spaces *spaces, const char *name, const gt_spaces *task,
                          const char *task_name, gt_error *error) {
    if (spaces->continuous != task->continuous) {
        return GT_REFUSE(error,
                         "%s has %s actions, but %s has not; use the task that it was made for",
                         name, spaces->continuous ? "continuous" : "discrete", task_name);
    }
    const int other_key = first_with_other_key(spaces, task);
    if (other_key >= 0) {
        return GT_REFUSE(error,
                         "%s reads the key \"%s\" where %s gives \"%s\"; use the task that it was "
                         "made for, or wrap this one so that it gives the same keys",
                         name, spaces->key_paths[other_key], task_name, task->key_paths[other_key]);
    }
    const int misplaced = first_misplaced(spaces, task);
    if (misplaced >= 0) {
        return GT_REFUSE(
            error, "%s takes %s where %s gives %s; put its arguments in the task's order", name,
            spaces->observation_names[misplaced], task_name, task->observation_names[misplaced]);
    }
    if (spaces->named_actions) {
        const int misnamed = first_misnamed(spaces, task);
        if (misnamed >= 0) {
            return GT_REFUSE(error,
                             "%s knows its actions by name, such as \"%s\", and not by the numbers "
                             "of %s; distil it with the task named, or from a table of numbers",
                             name, spaces->action_names[misnamed], task_name);
        }
    }
    if (spaces->observation_count == task->observation_count &&
        spaces->action_count == task->action_count && spaces->action_start == task->action_start) {
        return GT_OK;
    }
    return GT_REFUSE(error,
                     "%s has %d observations and actions %d to %d, but %s has %d observations and "
                     "actions %d to %d; use the task that it was made for",
                     name, spaces->observation_count, spaces->action_start,
                     spaces->action_start + spaces->action_count - 1, task_name,
                     task->observation_count, task->action_start,
                     task->action_start + task->action_count - 1);
}

/* Quotes the name as CSV does, if it holds a comma or a quote. */
static void print_action_name(const char *name, gt_text *text) {
    gt_text safe = {0};
    gt_text_add_python_comment(&safe, name);
    const char *quote = strpbrk(name, ",\"") ? "\"" : "";
    gt_text_add(text, "%s", quote);
    for (size_t i = 0; i < safe.length; i++) {
        if (safe.data[i] == '"') {
            gt_text_add(text, "\"");
        }
        gt_text_add(text, "%c", safe.data[i]);
    }
    gt_text_add(text, "%s", quote);
    if (safe.failed) {
        text->failed = true;
    }
    gt_text_free(&safe);
}

void gt_actions_print(const gt_spaces *spaces, gt_text *text) {
    for (int i = 0; i < spaces->action_count; i++) {
        if (i > 0) {
            gt_text_add(text, ", ");
        }
        print_action_name(spaces->action_names[i], text);
    }
}

gt_status gt_actions_parse(const char *text, gt_spaces *spaces, gt_arena *arena, gt_error *error) {
    gt_list list;
    GT_TRY(gt_list_parse(text, "action", arena, &list, error));
    *spaces = (gt_spaces){
        .observation_count = spaces->observation_count,
        .observation_names = spaces->observation_names,
        .key_paths = spaces->key_paths,
        .action_count = list.count,
        .action_names = list.items,
        .named_actions = true,
    };
    return GT_OK;
}

static const char *const *join_names(const char *const *first, int first_count,
                                     const char *const *second, int second_count, gt_arena *arena) {
    const char **both = GT_NEW(arena, const char *, first_count + second_count);
    for (int i = 0; !arena->failed && i < first_count + second_count; i++) {
        both[i] = i < first_count ? first[i] : second[i - first_count];
    }
    return both;
}

gt_spaces gt_spaces_add_observations(const gt_spaces *spaces, const char *const *names, int count,
                                     gt_arena *arena) {
    gt_spaces wide = *spaces;
    if (count == 0) {
        return wide;
    }
    const int inputs = spaces->observation_count;
    wide.observation_count += count;
    wide.observation_names = join_names(spaces->observation_names, inputs, names, count, arena);
    if (spaces->key_paths) {
        wide.key_paths = join_names(spaces->key_paths, inputs, names, count, arena);
    }
    return wide;
}
