#include "study/grid.h"

#include "base/files.h"
#include "base/list.h"
#include "policy/model_file.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Seeds pass through doubles, which hold every whole number up to this exactly. */
static const double MAX_SEED = 0x1p52;

/* The study gives each run these options itself, so they cannot be varied. */
static const char RESERVED_OPTIONS[] = "seed|out|force|resume|threads";

typedef struct {
    int count;
    int64_t *seeds; /* [GT_MAX_STUDY_RUNS], rising */
} seed_list;

/* Adds the seeds of "7" or "10-19", and cuts `range` up. Returns false if it is neither, if the
 * seeds do not rise, or if there are too many. */
static bool add_seed_range(seed_list *list, char *range) {
    const char *first_text = strsep(&range, "-");
    const char *last_text = range ? range : first_text;
    double first = 0;
    double last = 0;
    if (!gt_parse_number(first_text, &first) || !gt_parse_number(last_text, &last)) {
        return false;
    }
    const bool is_range =
        first == floor(first) && last == floor(last) && first <= last && last <= MAX_SEED;
    const bool fits = last - first < GT_MAX_STUDY_RUNS - list->count;
    const bool rises = list->count == 0 || first > (double)list->seeds[list->count - 1];
    if (!is_range || !fits || !rises) {
        return false;
    }
    for (int64_t seed = (int64_t)first; seed <= (int64_t)last; seed++) {
        list->seeds[list->count++] = seed;
    }
    return true;
}

static gt_status parse_seeds(const char *text, gt_arena *arena, seed_list *list, gt_error *error) {
    *list = (seed_list){.seeds = GT_NEW(arena, int64_t, GT_MAX_STUDY_RUNS)};
    char *rest = gt_arena_copy(arena, text);
    GT_TRY(gt_arena_check(arena, error));
    while (rest) {
        if (!add_seed_range(list, strsep(&rest, ","))) {
            return GT_REFUSE(
                error,
                "--seeds is \"%s\", but must list up to %d rising seeds, as in 0-9 or 1,5,10-19",
                text, GT_MAX_STUDY_RUNS);
        }
    }
    return GT_OK;
}

static gt_status check_seeds_are_kept(gt_grid *grid, const seed_list *seeds,
                                      const char *stored_seeds, gt_error *error) {
    seed_list stored;
    GT_TRY(parse_seeds(stored_seeds, &grid->arena, &stored, error));
    /* Both lists rise, so one pass finds every stored seed that is kept. */
    int found = 0;
    for (int i = 0; i < seeds->count && found < stored.count; i++) {
        if (seeds->seeds[i] == stored.seeds[found]) {
            found++;
        }
    }
    if (found < stored.count) {
        return GT_REFUSE(error,
                         "--seeds %s leaves out some of the study's seeds, %s; list them too",
                         grid->settings->seeds, stored_seeds);
    }
    return GT_OK;
}

static bool is_varied(const gt_grid *grid, const char *name) {
    for (int i = 0; i < grid->varied_count; i++) {
        if (strcmp(grid->varied_names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Checks that the option is free to vary, and sets each value on `scratch` to check that too. */
static gt_status check_varied(const gt_grid *grid, gt_options *scratch, const char *name,
                              const gt_list *values, gt_error *error) {
    if (gt_options_get(scratch, name) || gt_choice_index(RESERVED_OPTIONS, name) >= 0 ||
        is_varied(grid, name)) {
        return GT_REFUSE(error, "%s is set elsewhere; leave one of the two out", name);
    }
    for (int i = 0; i < values->count; i++) {
        GT_TRY(gt_options_set(scratch, name, values->items[i], error));
    }
    return GT_OK;
}

/* Replaces each group by one for each value of another option. */
static gt_status multiply_groups(gt_grid *grid, const char *name, const gt_list *values,
                                 gt_error *error) {
    gt_arena *arena = &grid->arena;
    const int count = grid->group_count * values->count;
    gt_group *groups = GT_NEW(arena, gt_group, count);
    GT_TRY(gt_arena_check(arena, error));
    for (int index = 0; index < count; index++) {
        const char *value = values->items[index % values->count];
        gt_group *group = &groups[index];
        *group = grid->groups[index / values->count];
        group->values[grid->varied_count] = value;
        if (grid->varied_count == 0) {
            group->name = gt_arena_format(arena, "%s=%s", name, value);
        } else {
            group->name = gt_arena_format(arena, "%s %s=%s", group->name, name, value);
        }
    }
    grid->groups = groups;
    grid->group_count = count;
    grid->varied_names[grid->varied_count++] = name;
    return gt_arena_check(arena, error);
}

/* Applies one --vary NAME=A,B, and cuts `text` up. */
static gt_status add_varied(gt_grid *grid, char *text, gt_error *error) {
    const char *name = strsep(&text, "=");
    gt_list values = {0};
    if (!text || grid->varied_count == GT_MAX_VARIED ||
        gt_list_parse(text, "value", &grid->arena, &values, NULL) != GT_OK) {
        return GT_REFUSE(error, "it must be NAME=A,B with different values, for up to %d names",
                         GT_MAX_VARIED);
    }
    gt_options *scratch = NULL;
    GT_TRY(gt_options_copy(grid->options, grid->command, &scratch, error));
    const gt_status status = check_varied(grid, scratch, name, &values, error);
    gt_options_free(scratch);
    GT_TRY(status);
    if ((int64_t)grid->group_count * values.count * grid->seed_count > GT_MAX_STUDY_RUNS) {
        return GT_REFUSE(error, "it makes over %d runs; vary less", GT_MAX_STUDY_RUNS);
    }
    return multiply_groups(grid, name, &values, error);
}

static gt_status build_groups(gt_grid *grid, gt_error *error) {
    char *lines = gt_arena_copy(&grid->arena, grid->settings->vary);
    grid->groups = GT_NEW(&grid->arena, gt_group, 1);
    GT_TRY(gt_arena_check(&grid->arena, error));
    grid->groups[0].name = "all";
    grid->group_count = 1;
    while (lines) {
        const gt_status status = add_varied(grid, strsep(&lines, "\n"), error);
        GT_TRY(gt_error_at(status, "--vary", error));
    }
    return GT_OK;
}

/* A group's name is shortened and cleaned so that any file system takes it. Two names may then be
 * equal, so the group's number comes first. */
static const char *run_folder(gt_grid *grid, int group, int64_t seed) {
    char name[64];
    if (grid->varied_count > 0) {
        gt_format(name, sizeof name, "%d-%s", group + 1, grid->groups[group].name);
    } else {
        gt_format(name, sizeof name, "%s", grid->groups[group].name);
    }
    for (char *letter = name; *letter; letter++) {
        if (!isalnum((unsigned char)*letter) && !strchr("=+-.", *letter)) {
            *letter = '_';
        }
    }
    if (!grid->output->path) {
        return gt_arena_format(&grid->arena, "runs/%s/seed-%lld", name, (long long)seed);
    }
    return gt_arena_format(&grid->arena, "%s/runs/%s/seed-%lld", grid->output->path, name,
                           (long long)seed);
}

gt_status gt_grid_build(gt_grid *grid, const char *stored_seeds, gt_error *error) {
    seed_list seeds;
    GT_TRY(parse_seeds(grid->settings->seeds, &grid->arena, &seeds, error));
    if (stored_seeds) {
        GT_TRY(check_seeds_are_kept(grid, &seeds, stored_seeds, error));
    }
    grid->seed_count = seeds.count;
    GT_TRY(build_groups(grid, error));

    grid->runs = GT_NEW(&grid->arena, gt_study_run, gt_grid_run_count(grid));
    GT_TRY(gt_arena_check(&grid->arena, error));
    for (int group = 0; group < grid->group_count; group++) {
        for (int i = 0; i < seeds.count; i++) {
            grid->runs[group * seeds.count + i] = (gt_study_run){
                .group = &grid->groups[group],
                .seed = seeds.seeds[i],
                .folder = run_folder(grid, group, seeds.seeds[i]),
            };
        }
    }
    for (int index = 0; !grid->output->path && index < gt_grid_run_count(grid); index++) {
        grid->runs[index].files = json_object();
        if (!grid->runs[index].files) {
            return GT_NO_MEMORY(error);
        }
    }
    return gt_arena_check(&grid->arena, error);
}

void gt_grid_free(gt_grid *grid) {
    if (grid->runs) {
        for (int index = 0; index < gt_grid_run_count(grid); index++) {
            json_decref(grid->runs[index].result);
            json_decref(grid->runs[index].files);
        }
    }
    gt_options_free(grid->options);
    gt_arena_free(&grid->arena);
}

gt_status gt_grid_run_options(const gt_grid *grid, const gt_study_run *run, gt_options **options,
                              gt_error *error) {
    GT_TRY(gt_options_copy(grid->options, grid->command, options, error));
    /* These two apply to the study as a whole. Its runs go side by side, with one thread each. */
    gt_options_unset(*options, "threads");
    gt_options_unset(*options, "force");
    char defaults[96];
    gt_format(defaults, sizeof defaults, "seed=%lld threads=1%s", (long long)run->seed,
              grid->command == GT_FIT ? "" : " workers=1");
    GT_TRY(gt_options_set_defaults(*options, defaults, error));
    for (int i = 0; i < grid->varied_count; i++) {
        GT_TRY(gt_options_set(*options, grid->varied_names[i], run->group->values[i], error));
    }
    if (run->files) {
        return GT_OK;
    }
    GT_TRY(gt_options_set_defaults(*options, "resume=on", error));
    return gt_options_set(*options, "out", run->folder, error);
}

gt_status gt_study_run_load(const gt_study_run *run, const char *name, gt_model **model,
                            gt_error *error) {
    *model = NULL;
    if (run->files) {
        const json_t *file = json_object_get(run->files, name);
        return file ? gt_model_from_json(file, model, error) : GT_OK;
    }
    const gt_path path = gt_path_join(run->folder, name);
    return gt_path_exists(path.text) ? gt_model_load(path.text, model, error) : GT_OK;
}

static void read_outcome_in_memory(gt_study_run *run) {
    if (!run->result) {
        run->result = json_incref(json_object_get(run->files, "result.json"));
    }
    run->error_message = json_string_value(json_object_get(run->files, GT_RUN_ERROR_FILE));
}

static void read_outcome(gt_study_run *run, gt_arena *arena) {
    const gt_path result_path = gt_path_join(run->folder, "result.json");
    const gt_path model_path = gt_path_join(run->folder, "model.json");
    if (!run->result && gt_path_exists(result_path.text) && gt_path_exists(model_path.text)) {
        gt_json_load(result_path.text, &run->result, NULL);
    }
    run->error_message = NULL;
    if (run->result) {
        return;
    }
    const gt_path error_path = gt_path_join(run->folder, GT_RUN_ERROR_FILE);
    gt_text message = {0};
    if (gt_file_read(error_path.text, sizeof(gt_error), &message, NULL) == GT_OK) {
        run->error_message = gt_arena_copy(arena, message.data);
    }
    gt_text_free(&message);
}

void gt_grid_read_outcomes(gt_grid *grid) {
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        if (grid->runs[index].files) {
            read_outcome_in_memory(&grid->runs[index]);
        } else {
            read_outcome(&grid->runs[index], &grid->arena);
        }
    }
}
