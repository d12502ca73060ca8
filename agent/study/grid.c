#include "study/grid.h"

#include "base/files.h"
#include "base/list.h"
#include "env/spaces.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* seeds: [GT_MOST_RUNS] */
static gt_status read_seeds(const char *text, gt_arena *arena, int64_t *seeds, int *count,
                            gt_error *error) {
    char *list = gt_arena_copy(arena, text);
    while (list) {
        char *last = strsep(&list, ",");
        const char *first = strsep(&last, "-");
        double ends[2] = {0};
        const bool read =
            gt_parse_number(first, &ends[0]) && gt_parse_number(last ? last : first, &ends[1]);
        if (!read || ends[0] != floor(ends[0]) || ends[1] != floor(ends[1]) || ends[1] < ends[0] ||
            ends[1] > 0x1p52 || ends[1] - ends[0] >= GT_MOST_RUNS - *count ||
            (*count > 0 && ends[0] <= (double)seeds[*count - 1])) {
            return GT_REFUSE(
                error,
                "--seeds is \"%s\", but must list up to %d rising seeds, as in 0-9 or 1,5,10-19",
                text, GT_MOST_RUNS);
        }
        for (int64_t seed = (int64_t)ends[0]; seed <= (int64_t)ends[1]; seed++) {
            seeds[(*count)++] = seed;
        }
    }
    return gt_arena_check(arena, error);
}

/* A study that is resumed may gain seeds, and loses none. */
static gt_status check_growth(gt_grid *grid, const char *before, const int64_t *seeds,
                              gt_error *error) {
    int64_t *kept = GT_NEW(&grid->arena, int64_t, GT_MOST_RUNS);
    int count = 0;
    int found = 0;
    GT_TRY(gt_arena_check(&grid->arena, error));
    GT_TRY(read_seeds(before, &grid->arena, kept, &count, error));
    for (int i = 0; i < grid->seed_count && found < count; i++) {
        found += seeds[i] == kept[found];
    }
    return found == count
               ? GT_OK
               : GT_REFUSE(error,
                           "--seeds %s leaves out some of the study's seeds, %s; list them too",
                           grid->settings.study.seeds, before);
}

static gt_status check_varied(const gt_grid *grid, const char *name, const gt_list *values,
                              gt_error *error) {
    gt_options *trial = NULL;
    GT_TRY(gt_options_copy(grid->options, grid->command, &trial, error));
    bool taken =
        gt_options_get(trial, name) || gt_choice_index("seed|out|force|resume|threads", name) >= 0;
    for (int i = 0; i < grid->varied; i++) {
        taken |= strcmp(grid->names[i], name) == 0;
    }
    gt_status status =
        taken ? GT_REFUSE(error, "%s is set elsewhere; leave one of the two out", name) : GT_OK;
    for (int i = 0; status == GT_OK && i < values->count; i++) {
        status = gt_options_set(trial, name, values->items[i], error);
    }
    gt_options_free(trial);
    return status;
}

/* Each varied option multiplies the groups so far by its values. */
static gt_status add_varied(gt_grid *grid, char *pair, gt_error *error) {
    const char *name = strsep(&pair, "=");
    gt_list values = {0};
    if (!pair || grid->varied == GT_MOST_VARIED ||
        gt_list_parse(pair, "value", &grid->arena, &values, NULL) != GT_OK) {
        return GT_REFUSE(error, "it must be NAME=A,B with different values, for up to %d names",
                         GT_MOST_VARIED);
    }
    GT_TRY(check_varied(grid, name, &values, error));
    if ((int64_t)grid->group_count * values.count * grid->seed_count > GT_MOST_RUNS) {
        return GT_REFUSE(error, "it makes over %d runs; vary less", GT_MOST_RUNS);
    }
    const gt_group *before = grid->groups;
    grid->group_count *= values.count;
    grid->groups = GT_NEW(&grid->arena, gt_group, grid->group_count);
    for (int index = 0; grid->groups && index < grid->group_count; index++) {
        gt_group *group = &grid->groups[index];
        *group = before[index / values.count];
        group->values[grid->varied] = values.items[index % values.count];
        group->name = gt_arena_format(&grid->arena, "%s%s%s=%s", grid->varied ? group->name : "",
                                      grid->varied ? " " : "", name, group->values[grid->varied]);
    }
    grid->names[grid->varied++] = name;
    return gt_arena_check(&grid->arena, error);
}

/* A name that any file system takes. Its number keeps it apart from the others. */
static const char *folder_of(gt_grid *grid, int group, int64_t seed) {
    char name[64];
    gt_format(name, sizeof name, grid->varied ? "%d-%s" : "%.0d%s", grid->varied ? 1 + group : 0,
              grid->groups[group].name);
    for (char *at = name; *at; at++) {
        *at = (char)(isalnum((unsigned char)*at) || strchr("=+-.", *at) ? *at : '_');
    }
    return gt_arena_format(&grid->arena, "%s/runs/%s/seed-%lld", grid->settings.output.path, name,
                           (long long)seed);
}

static gt_status lay_out(gt_grid *grid, const char *seeds_before, gt_error *error) {
    int64_t *seeds = GT_NEW(&grid->arena, int64_t, GT_MOST_RUNS);
    char *pairs = gt_arena_copy(&grid->arena, grid->settings.study.vary);
    grid->groups = GT_NEW(&grid->arena, gt_group, 1);
    GT_TRY(gt_arena_check(&grid->arena, error));
    grid->groups->name = "all";
    grid->group_count = 1;
    GT_TRY(read_seeds(grid->settings.study.seeds, &grid->arena, seeds, &grid->seed_count, error));
    GT_TRY(seeds_before ? check_growth(grid, seeds_before, seeds, error) : GT_OK);
    while (pairs) {
        GT_TRY(gt_error_at(add_varied(grid, strsep(&pairs, "\n"), error), "--vary", error));
    }
    grid->members = GT_NEW(&grid->arena, gt_member, grid->group_count * grid->seed_count);
    for (int index = 0; grid->members && index < grid->group_count * grid->seed_count; index++) {
        const int group = index / grid->seed_count;
        const int64_t seed = seeds[index % grid->seed_count];
        grid->members[index] =
            (gt_member){&grid->groups[group], seed, folder_of(grid, group, seed)};
    }
    return gt_arena_check(&grid->arena, error);
}

gt_status gt_grid_open(gt_grid *grid, const char *subject, const gt_options *options,
                       gt_error *error) {
    gt_settings *settings = &grid->settings;
    grid->subject = subject;
    GT_TRY(gt_options_clone_study(options, &grid->options, &grid->command, error));
    gt_settings_read(settings, GT_STUDY, grid->options);
    GT_TRY(settings->output.path ? GT_OK : GT_REFUSE(error, "a study needs a folder; add -o"));
    if (gt_options_get(options, "seed")) {
        return GT_REFUSE(error, "a study takes --seeds, not --seed; write --seeds 0-9");
    }
    if (settings->output.force && (settings->output.resume || settings->study.shard)) {
        return GT_REFUSE(error, "--force goes with neither --resume nor --shard; leave it out");
    }
    const char *seeds_before = NULL;
    GT_TRY(gt_grid_recall(grid, &seeds_before, error));
    gt_settings_read(settings, GT_STUDY, grid->options);
    if (!grid->subject && !gt_options_get(grid->options, "demos")) {
        return GT_REFUSE(
            error,
            "a study needs the task or the table of its runs, as in: study train CartPole-v1");
    }
    return lay_out(grid, seeds_before, error);
}

void gt_grid_close(gt_grid *grid) {
    for (int index = 0; grid->members && index < grid->group_count * grid->seed_count; index++) {
        json_decref(grid->members[index].result);
    }
    gt_options_free(grid->options);
    gt_arena_free(&grid->arena);
}

gt_status gt_member_options(const gt_grid *grid, const gt_member *member, gt_options **options,
                            gt_error *error) {
    char own[96];
    GT_TRY(gt_options_copy(grid->options, grid->command, options, error));
    gt_options_unset(*options, "threads");
    gt_options_unset(*options, "force");
    gt_format(own, sizeof own, "seed=%lld threads=1 resume=on%s", (long long)member->seed,
              grid->command == GT_FIT ? "" : " workers=1");
    GT_TRY(gt_options_suggest(*options, own, error));
    for (int i = 0; i < grid->varied; i++) {
        GT_TRY(gt_options_set(*options, grid->names[i], member->group->values[i], error));
    }
    return gt_options_set(*options, "out", member->folder, error);
}

void gt_member_look(gt_grid *grid, gt_member *member) {
    gt_text fault = {0};
    const gt_path path = gt_path_join(member->folder, "result.json");
    if (!member->result && gt_path_exists(path.text) &&
        gt_path_exists(gt_path_join(member->folder, "model.json").text)) {
        gt_json_load(path.text, &member->result, NULL);
    }
    const bool failed =
        !member->result && gt_file_read(gt_path_join(member->folder, GT_FAULT_FILE).text,
                                        sizeof(gt_error), &fault, NULL) == GT_OK;
    member->fault = failed ? gt_arena_copy(&grid->arena, fault.data) : NULL;
    gt_text_free(&fault);
}
