#include "data/demos.h"

#include "data/actions.h"
#include "env/catalog.h"
#include "table/columns.h"

#include <string.h>

enum { ROWS_BETWEEN_REPORTS = 4096 };

typedef struct {
    gt_demos *demos;
    gt_table table;
    gt_columns inputs;
    gt_columns wordy; /* left out, since they start without a number */
    long first_line;
    bool numbered_episodes, odd_episode;
    gt_action_reader actions;
    gt_columns amounts; /* in its place, for a task with continuous actions */
    int episode_column;
    bool by_step; /* the column counts steps, and a new episode starts where it does not rise */
    double last_step;
    json_t *episodes; /* from an episode's cell to its number */
} reading;

/* The known task whose observation has exactly these names, or NULL. */
static const gt_spaces *recognise(const gt_table *table, const gt_columns *offered) {
    for (int index = 0; gt_catalog_at(index); index++) {
        const gt_spaces *known = &gt_catalog_at(index)->spaces;
        int found = 0;
        for (int i = 0; i < known->observation_count; i++) {
            for (int k = 0; k < offered->count; k++) {
                found += gt_table_find(table, known->observation_names[i]) == offered->at[k];
            }
        }
        if (!known->continuous && found == offered->count && found == known->observation_count) {
            return known;
        }
    }
    return NULL;
}

/* Shorter names first, so that x2 comes before x10. */
static bool comes_before(const char *a, const char *b) {
    return strlen(a) != strlen(b) ? strlen(a) < strlen(b) : gt_compare_names(a, b) < 0;
}

static gt_status sort_inputs(reading *state, gt_error *error) {
    gt_demos *demos = state->demos;
    const gt_columns offered = state->inputs;
    const char *const *all = state->table.names;
    const char **names = GT_NEW(&demos->arena, const char *, offered.count);
    demos->table_order = GT_NEW(&demos->arena, int, offered.count);
    GT_TRY(gt_arena_check(&demos->arena, error));
    bool numbered = true; /* x0, x1 and so on, as `record` names a task's that it does not know */
    for (int i = 0; i < offered.count; i++) {
        int rank = 0;
        for (int other = 0; other < offered.count; other++) {
            rank += comes_before(all[offered.at[other]], all[offered.at[i]]);
        }
        char usual[16];
        gt_format(usual, sizeof usual, "x%d", rank);
        numbered &= gt_compare_names(all[offered.at[i]], usual) == 0;
        demos->table_order[i] = rank;
        state->inputs.at[rank] = offered.at[i];
        names[rank] = gt_arena_copy(&demos->arena, all[offered.at[i]]);
    }
    demos->table_order = numbered ? NULL : demos->table_order;
    demos->spaces = (gt_spaces){.observation_count = offered.count, .observation_names = names};
    return gt_arena_check(&demos->arena, error);
}

/* A number, or one with its unit, such as 5% or $5, which must not be dropped for a word. */
static bool is_quantity(const gt_table *table, int column) {
    const char *cell = gt_table_cell(table, column);
    const char *mark = strpbrk(cell + (*cell != '\0'), "-/.");
    bool is_date = strchr(cell, ':') || (mark && strchr(mark + 1, *mark));
    return gt_table_holds_number(table, column) ||
           (*cell && strchr("0123456789+-$<>", *cell) && !is_date);
}

/* Remarks and time stamps are no inputs. The first row tells, and the others must bear it out. */
static void set_words_aside(reading *state) {
    gt_columns *inputs = &state->inputs;
    const int offered = inputs->count;
    inputs->count = 0;
    for (int i = 0; i < offered; i++) {
        gt_columns *list = is_quantity(&state->table, inputs->at[i]) ? inputs : &state->wordy;
        list->at[list->count++] = inputs->at[i];
    }
}

static gt_status check_words(const reading *state, gt_error *error) {
    const gt_table *table = &state->table;
    for (int i = 0; i < state->wordy.count; i++) {
        if (gt_table_holds_number(table, state->wordy.at[i])) {
            return GT_REFUSE(
                error,
                "%s:%ld: column \"%s\" holds no number, but it does on line %ld; mend it, or "
                "leave the column out with --ignore",
                table->path, state->first_line, table->names[state->wordy.at[i]], table->csv->line);
        }
    }
    return GT_OK;
}

static gt_status find_inputs(reading *state, const gt_spaces *given,
                             const gt_table_settings *settings, gt_error *error) {
    gt_table *table = &state->table;
    const gt_spaces *known = given;
    if (!given) {
        GT_TRY(gt_columns_offered(table, settings, &state->inputs, error));
        if (!settings->features) {
            set_words_aside(state);
        }
        known = settings->features ? NULL : recognise(table, &state->inputs);
    }
    if (known) {
        state->demos->spaces = *known;
        return gt_columns_for(table, known, settings, &state->inputs, error);
    }
    if (state->inputs.count == 0) {
        return GT_REFUSE(error, "%s:%ld: no column is left to learn from; add the observations",
                         table->path, table->header_line);
    }
    gt_table_focus(&state->table, state->inputs.at, state->inputs.count);
    return sort_inputs(state, error);
}

static void note_unused(const reading *state, int action_column) {
    const gt_table *table = &state->table;
    int count = 0;
    for (int column = 0; column < table->columns; column++) {
        bool used = !*table->names[column] || column == action_column ||
                    gt_columns_hold(&state->amounts, column) || column == state->episode_column ||
                    column == gt_table_find(table, "step");
        for (int i = 0; i < state->inputs.count; i++) {
            used |= state->inputs.at[i] == column;
        }
        if (!used) {
            gt_text_add(table->notes, "%s%s\"%s\"", count ? "" : table->path,
                        count ? ", " : ": did not learn from ", table->names[column]);
            count++;
        }
    }
    gt_text_add(table->notes, "%s", count ? "\n" : "");
}

static gt_status find_columns(reading *state, const gt_spaces *given,
                              const gt_table_settings *settings, gt_error *error) {
    gt_table *table = &state->table;
    const char *expected[] = {settings->action, settings->id, "step"};
    int action = gt_table_find(table, expected[0]);
    for (int k = 0; given && given->continuous && k < given->action_count; k++) {
        char name[256];
        gt_format(name, sizeof name, given->action_count == 1 && action >= 0 ? "%s" : "%s_%d",
                  expected[0], k);
        state->amounts.at[state->amounts.count++] = action = gt_table_find(table, name);
        GT_TRY(action >= 0 ? GT_OK
                           : gt_table_lacks(table, name, "name the action's with --action", error));
    }
    if (action < 0) {
        return gt_table_lacks(table, expected[0],
                              "name the action's with --action, or for amounts, name the task",
                              error);
    }
    state->episode_column = gt_table_find(table, expected[1]);
    state->by_step = state->episode_column < 0 && strcmp(settings->id, "episode") == 0;
    if (state->by_step) {
        state->episode_column = gt_table_find(table, "step");
        gt_text_add(table->notes, "%s: an episode starts wherever \"step\" does not rise\n",
                    table->path);
    }
    if (state->episode_column < 0) {
        return gt_table_lacks(table, expected[1],
                              "whole episodes are held out, so add it or name it with --id", error);
    }
    bool found = false;
    GT_TRY(gt_table_next(table, &found, error));
    if (!found) {
        return GT_REFUSE(error, "%s:%ld: no row follows the header; add the steps", table->path,
                         table->header_line);
    }
    state->first_line = table->csv->line;
    GT_TRY(find_inputs(state, given, settings, error));
    GT_TRY(gt_table_next(table, &found, error));
    note_unused(state, action);
    state->actions = (gt_action_reader){.column = action, .given = given};
    return GT_OK;
}

/* A word among numbers is more often a slip than a name, but it may be either. */
static void note_odd_episode(reading *state) {
    const gt_table *table = &state->table;
    const bool numbered = gt_table_holds_number(table, state->episode_column);
    if (state->demos->samples.episodes > 0 && numbered != state->numbered_episodes &&
        !state->odd_episode) {
        state->odd_episode = true;
        gt_text_add(table->notes,
                    "%s:%ld: column \"%s\" mixes numbers and words; each names an episode\n",
                    table->path, table->csv->line, table->names[state->episode_column]);
    }
    state->numbered_episodes = numbered;
}

static gt_status read_episode(reading *state, float *episode, gt_error *error) {
    const gt_table *table = &state->table;
    const char *cell = gt_table_cell(table, state->episode_column);
    gt_samples *samples = &state->demos->samples;
    /* 7 and 7.0 are one episode. */
    const size_t digits = strspn(cell, "0123456789");
    char whole[32];
    if (digits > 0 && digits < sizeof whole && cell[digits] && strchr(".,", cell[digits]) &&
        strcmp(cell + digits + 1, "0") == 0) {
        gt_format(whole, digits + 1, "%s", cell);
        cell = whole;
    }
    if (state->by_step) {
        double before = state->last_step;
        GT_TRY(gt_table_number(table, state->episode_column, &state->last_step, error));
        samples->episodes += samples->episodes == 0 || state->last_step <= before;
        *episode = (float)(samples->episodes - 1);
    } else if (json_object_get(state->episodes, cell)) {
        *episode = (float)gt_json_get_number(state->episodes, cell);
    } else if (gt_is_missing(cell)) {
        return gt_table_refuse(table, state->episode_column,
                               "which names no episode; fill it in on every row", error);
    } else {
        note_odd_episode(state);
        *episode = (float)samples->episodes++;
        GT_TRY(json_object_set_new(state->episodes, cell, json_real(*episode)) == 0
                   ? GT_OK
                   : GT_NO_MEMORY(error));
    }
    return samples->episodes <= GT_MAX_EPISODES
               ? GT_OK
               : gt_table_refuse(table, state->episode_column,
                                 "which is past the limit of 16 million episodes", error);
}

static gt_status read_rows(reading *state, gt_monitor *monitor, gt_error *error) {
    gt_samples *samples = &state->demos->samples;
    *samples = gt_samples_empty(state->inputs.count, state->amounts.count);
    gt_monitor_begin(monitor, "reading", "rows", 0, 0);
    for (bool found = true; found;) {
        GT_TRY(check_words(state, error));
        float *sample = NULL;
        GT_TRY(gt_samples_add(samples, &sample, error));
        float *extras = sample + samples->inputs;
        GT_TRY(gt_columns_read(&state->table, &state->inputs, sample, error));
        extras[GT_SAMPLE_ACTION] = 0;
        GT_TRY(
            state->amounts.count > 0
                ? gt_columns_read(&state->table, &state->amounts, &extras[GT_SAMPLE_SCORES], error)
                : gt_action_read(&state->actions, &state->table, &extras[GT_SAMPLE_ACTION], error));
        GT_TRY(read_episode(state, &extras[GT_SAMPLE_EPISODE], error));
        if (samples->count % ROWS_BETWEEN_REPORTS == 0) {
            GT_TRY(gt_monitor_advance(monitor, ROWS_BETWEEN_REPORTS, error));
        }
        GT_TRY(gt_table_next(&state->table, &found, error));
    }
    return GT_OK;
}

static gt_status read_all(reading *state, const gt_spaces *given, const gt_table_settings *settings,
                          gt_monitor *monitor, gt_text *notes, gt_error *error) {
    gt_demos *demos = state->demos;
    const char *expected[] = {settings->action, settings->id, "step"};
    GT_TRY(gt_table_open(&state->table, settings->demos, expected, GT_COUNT(expected), settings,
                         notes, error));
    GT_TRY(find_columns(state, given, settings, error));
    GT_TRY(read_rows(state, monitor, error));
    if (demos->samples.episodes < 2) {
        return GT_REFUSE(error,
                         "%s has %d rows in %d episodes; it needs at least 2 episodes, so that one "
                         "can be held out",
                         settings->demos, demos->samples.count, demos->samples.episodes);
    }
    return state->amounts.count > 0 ? GT_OK
                                    : gt_actions_finish(&state->actions, &demos->samples,
                                                        &demos->spaces, &demos->arena, error);
}

gt_status gt_demos_read(gt_demos *demos, const gt_spaces *given, const gt_table_settings *settings,
                        gt_monitor *monitor, gt_text *notes, gt_error *error) {
    *demos = (gt_demos){0};
    reading state = {.demos = demos, .episodes = json_object()};
    gt_status status = read_all(&state, given, settings, monitor, notes, error);
    gt_table_close(&state.table);
    gt_arena_free(&state.actions.arena);
    json_decref(state.episodes);
    return status;
}

void gt_demos_free(gt_demos *demos) {
    gt_samples_free(&demos->samples);
    gt_arena_free(&demos->arena);
}
