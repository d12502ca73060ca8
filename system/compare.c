/* Loading a group's models, and finding states for them to share. */
#include "base/files.h"
#include "clinical/follow.h"
#include "rollout/demonstrate.h"
#include "study/stability.h"
#include "system/study.h"

/* The teacher plays the episodes. Without one, the first models play one each, in turn. */
enum { SHARED_EPISODES = 20 };

typedef struct {
    gt_model_group gallery;
    gt_bench bench;
    gt_samples samples;
    gt_visits visits;
    int count;
    gt_model **models;
    int64_t *seeds;
    const gt_member **members;
} comparison;

static gt_status gather(comparison *own, const gt_grid *grid, gt_monitor *monitor,
                        gt_error *error) {
    const gt_bench *bench = &own->bench;
    const gt_model *first = own->models[0];
    gt_settings settings;
    gt_settings_read(&settings, grid->command, bench->options);
    own->samples = gt_samples_of(&first->spaces);
    if (first->schema) {
        gt_model *known = NULL; /* rules have only some of the columns, and the soft model all */
        const gt_path soft = gt_path_join(own->members[0]->folder, "soft.json");
        GT_TRY(gt_path_exists(soft.text) ? gt_model_load(soft.text, &known, error)
                                         : gt_model_clone(first, &known, error));
        own->models[own->count] = known;
        return gt_visits_read(&own->visits, grid->subject, known->schema, &known->spaces, false,
                              &settings.table, monitor, error);
    }
    if (!bench->env) {
        settings.table.features = NULL; /* the models have the columns' names */
        return gt_samples_read(&own->samples, settings.table.demos, &first->spaces, &settings.table,
                               &own->visits.notes, error);
    }
    if (bench->teacher) {
        return gt_demonstrate(&(gt_demonstration){bench->env, bench->teacher, NULL, monitor}, 0,
                              SHARED_EPISODES, &own->samples, &(gt_score){0}, error);
    }
    for (int episode = 0; episode < SHARED_EPISODES; episode++) {
        GT_TRY(gt_samples_play(&own->samples, own->models[episode % own->count], GT_MODE_OWN,
                               bench->env, episode, 1, monitor, error));
    }
    return GT_OK;
}

static gt_status compare(comparison *own, const gt_grid *grid, int group, gt_monitor *monitor,
                         json_t **values, gt_error *error) {
    gt_arena *arena = &own->gallery.arena;
    own->models = GT_NEW(arena, gt_model *, grid->seed_count + 1);
    own->seeds = GT_NEW(arena, int64_t, grid->seed_count);
    own->members = GT_NEW(arena, const gt_member *, grid->seed_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int seed = 0; seed < grid->seed_count; seed++) {
        const gt_member *member = own->members[own->count] =
            &grid->members[group * grid->seed_count + seed];
        own->seeds[own->count] = member->seed;
        GT_TRY(member->result ? gt_model_load(gt_path_join(member->folder, "model.json").text,
                                              &own->models[own->count++], error)
                              : GT_OK);
    }
    if (own->count == 0) {
        return GT_OK;
    }
    gt_monitor quiet;
    GT_TRY(gt_bench_open(&own->bench, grid, own->members[0], monitor, error));
    gt_monitor_init(&quiet, (gt_progress_listener){0});
    GT_TRY(gather(own, grid, &quiet, error));
    const gt_shared_states ground = {&own->samples, &own->visits,
                                     own->bench.teacher ? own->bench.teacher->model : NULL};
    GT_TRY(gt_model_group_build(&own->gallery, own->models, own->seeds, own->count, ground, monitor,
                                error));
    json_t *stability = gt_stability_to_json(&own->gallery);
    int typical = 0;
    while (typical + 1 < own->count &&
           (double)own->seeds[typical] != gt_json_get_number(stability, "typical_seed")) {
        typical++;
    }
    *values = json_pack("{so so}", "typical_run", gt_json_text(own->members[typical]->folder),
                        "stability", stability);
    return *values ? GT_OK : GT_NO_MEMORY(error);
}

gt_status gt_group_compare(const gt_grid *grid, int group, gt_monitor *monitor, json_t **values,
                           gt_error *error) {
    comparison own = {0};
    const gt_status status = compare(&own, grid, group, monitor, values, error);
    for (int index = 0; own.models && index <= own.count; index++) {
        gt_model_free(own.models[index]);
    }
    gt_bench_close(&own.bench);
    gt_samples_free(&own.samples);
    gt_visits_free(&own.visits);
    gt_arena_free(&own.gallery.arena);
    return status;
}
