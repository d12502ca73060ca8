#include "env/spaces.h"

#include "base/floats.h"
#include "base/list.h"
#include "base/source.h"

#include <string.h>

static const char **copy_names(const char *const *names, int count, const char *prefix, int first,
                               gt_arena *arena) {
    const char **copy = GT_NEW(arena, const char *, count);
    for (int i = 0; copy && i < count; i++) {
        copy[i] = names && names[i] ? gt_arena_copy(arena, names[i])
                                    : gt_arena_format(arena, "%s%d", prefix, first + i);
    }
    return copy;
}

static const float *copy_bounds(const float *bounds, int count, float none, gt_arena *arena) {
    float *copy = GT_NEW(arena, float, count);
    for (int i = 0; copy && i < count; i++) {
        copy[i] = bounds && isfinite(bounds[i]) ? bounds[i] : none;
    }
    return copy;
}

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

void gt_action_draw(const gt_spaces *spaces, gt_random *random, float *action) {
    if (!spaces->continuous) {
        *action = (float)(spaces->action_start +
                          (int)gt_random_below(random, (uint32_t)spaces->action_count));
    }
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        const float amount = gt_action_centre(spaces, k) +
                             gt_action_half_range(spaces, k) * (2 * gt_random_uniform(random) - 1);
        action[k] = (float)gt_clamp(amount, spaces->low[k], spaces->high[k]);
    }
}

void gt_action_choose(const gt_spaces *spaces, const double *answer, float *action) {
    if (!spaces->continuous) {
        *action = (float)(spaces->action_start + gt_argmax(answer, spaces->action_count));
    }
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        action[k] = (float)answer[k];
    }
}

double gt_action_agreement(const gt_spaces *spaces, const float *first, const float *second) {
    double distance = 0;
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        distance += fmin(1, fabsf(first[k] - second[k]) / (2 * gt_action_half_range(spaces, k)));
    }
    return spaces->continuous ? 1 - distance / spaces->action_count : *first == *second;
}

/* Code is written with these names, so they may hold nothing else. */
static int count_parts(const char *name) {
    int parts = 0;
    if (*name++ != '(') {
        return 0;
    }
    while (*name != ')') {
        name += *name == '-';
        const size_t digits = strspn(name, "0123456789");
        if (digits == 0 || (name[digits] != ',' && name[digits] != ')')) {
            return 0;
        }
        name += digits + (name[digits] == ',');
        name += *name == ' ';
        parts++;
    }
    return name[1] ? 0 : parts;
}

static int find_parts(const gt_spaces *spaces) {
    const int parts =
        spaces->named_actions || spaces->continuous ? 0 : count_parts(spaces->action_names[0]);
    for (int i = 1; parts > 0 && i < spaces->action_count; i++) {
        if (count_parts(spaces->action_names[i]) != parts) {
            return 0;
        }
    }
    return parts;
}

gt_status gt_spaces_copy(gt_spaces *copy, const gt_spaces *spaces, gt_arena *arena,
                         gt_error *error) {
    gt_spaces from = *spaces;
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
    copy->action_names = copy_names(from.action_names, from.action_count,
                                    from.continuous ? "action_" : "", from.action_start, arena);
    copy->low = from.continuous ? copy_bounds(from.low, from.action_count, -FLT_MAX, arena) : NULL;
    copy->high = from.continuous ? copy_bounds(from.high, from.action_count, FLT_MAX, arena) : NULL;
    GT_TRY(gt_arena_check(arena, error));
    copy->parts = find_parts(copy);
    return GT_OK;
}

/* The first observation that is out of place, if the names are the task's in another order, or -1.
 */
static int first_misplaced(const gt_spaces *spaces, const gt_spaces *task) {
    int first = -1;
    for (int i = spaces->observation_count - 1; i >= 0; i--) {
        int place = 0;
        while (place < task->observation_count &&
               strcmp(spaces->observation_names[i], task->observation_names[place]) != 0) {
            place++;
        }
        if (place == task->observation_count) {
            return -1;
        }
        first = place == i ? first : i;
    }
    return first;
}

gt_status gt_spaces_match(const gt_spaces *spaces, const char *name, const gt_spaces *task,
                          const char *task_name, gt_error *error) {
    if (spaces->continuous != task->continuous) {
        return GT_REFUSE(error,
                         "%s has %s actions, but %s has not; use the task that it was made for",
                         name, spaces->continuous ? "continuous" : "discrete", task_name);
    }
    int misplaced =
        spaces->observation_count == task->observation_count ? first_misplaced(spaces, task) : -1;
    if (misplaced >= 0) {
        return GT_REFUSE(
            error, "%s takes %s where %s gives %s; put its arguments in the task's order", name,
            spaces->observation_names[misplaced], task_name, task->observation_names[misplaced]);
    }
    for (int i = 0; spaces->named_actions && i < spaces->action_count; i++) {
        if (i >= task->action_count ||
            strcmp(spaces->action_names[i], task->action_names[i]) != 0) {
            return GT_REFUSE(error,
                             "%s knows its actions by name, such as \"%s\", and not by the numbers "
                             "of %s; distil it with the task named, or from a table of numbers",
                             name, spaces->action_names[i], task_name);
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

void gt_actions_print(const gt_spaces *spaces, gt_text *text) {
    for (int i = 0; i < spaces->action_count; i++) {
        gt_text name = {0};
        gt_text_add_comment(&name, spaces->action_names[i]);
        const char *quote = strpbrk(spaces->action_names[i], ",\"") ? "\"" : "";
        gt_text_add(text, "%s%s", i ? ", " : "", quote);
        for (size_t at = 0; at < name.length; at++) {
            gt_text_add(text, name.data[at] == '"' ? "\"%c" : "%c", name.data[at]);
        }
        gt_text_add(text, "%s", quote);
        text->failed |= name.failed;
        gt_text_free(&name);
    }
}

gt_status gt_actions_parse(const char *text, gt_spaces *spaces, gt_arena *arena, gt_error *error) {
    gt_list list;
    GT_TRY(gt_list_parse(text, "action", arena, &list, error));
    *spaces = (gt_spaces){
        spaces->observation_count, spaces->observation_names, list.count, 0, list.items, true};
    return GT_OK;
}
