#include "system/group_stability.h"

#include "explain/collect.h"
#include "study/stability.h"
#include "system/run_inputs.h"

enum { SHARED_EPISODES = 20 };

typedef struct {
    const gt_grid *grid;
    gt_arena arena;

    /* These are [count], for the runs that have finished. */
    int count;
    const gt_study_run **runs;
    gt_model **models;
    int64_t *seeds;

    gt_run_inputs inputs;  /* These are the first finished run's. */
    gt_model *table_model; /* The visits are read with its schema. */
    gt_samples samples;
    gt_visits visits;
    gt_model_group model_group;
} group_comparison;

static gt_status load_models(group_comparison *comparison, int group, gt_error *error) {
    const int seed_count = comparison->grid->seed_count;
    comparison->runs = GT_NEW(&comparison->arena, const gt_study_run *, seed_count);
    comparison->models = GT_NEW(&comparison->arena, gt_model *, seed_count);
    comparison->seeds = GT_NEW(&comparison->arena, int64_t, seed_count);
    GT_TRY(gt_arena_check(&comparison->arena, error));

    const gt_study_run *runs = gt_grid_group_runs(comparison->grid, group);
    for (int i = 0; i < seed_count; i++) {
        if (!runs[i].result) {
            continue;
        }
        gt_model **model = &comparison->models[comparison->count];
        GT_TRY(gt_study_run_load(&runs[i], "model.json", model, error));
        if (!*model) {
            return GT_FAIL(error, "%s has lost its model; --resume runs it again", runs[i].folder);
        }
        comparison->runs[comparison->count] = &runs[i];
        comparison->seeds[comparison->count] = runs[i].seed;
        comparison->count++;
    }
    return GT_OK;
}

static gt_status read_visits(group_comparison *comparison, const gt_table_settings *settings,
                             gt_monitor *monitor, gt_error *error) {
    /* Rules keep only the columns that they use, but the soft model has those of every seed. */
    GT_TRY(gt_study_run_load(comparison->runs[0], "soft.json", &comparison->table_model, error));
    if (!comparison->table_model) {
        GT_TRY(gt_model_clone(comparison->models[0], &comparison->table_model, error));
    }
    const gt_model *model = comparison->table_model;
    return gt_visits_read(&comparison->visits, comparison->grid->subject, model->schema,
                          &model->spaces, false, settings, monitor, error);
}

static gt_status read_demonstrations(group_comparison *comparison, gt_table_settings settings,
                                     gt_error *error) {
    settings.features = NULL; /* The models already have the names of their columns. */
    gt_text unused_notes = {0};
    const gt_status status =
        gt_samples_read(&comparison->samples, settings.demos, &comparison->models[0]->spaces,
                        &settings, &unused_notes, error);
    gt_text_free(&unused_notes);
    return status;
}

/* The teacher plays the episodes. Without one, the models take turns. */
static gt_status play_episodes(group_comparison *comparison, gt_monitor *monitor, gt_error *error) {
    const gt_run_inputs *inputs = &comparison->inputs;
    if (inputs->teacher) {
        return gt_samples_play_teacher(&comparison->samples, inputs->teacher, inputs->env, 0,
                                       SHARED_EPISODES, monitor, error);
    }
    for (int episode = 0; episode < SHARED_EPISODES; episode++) {
        const gt_model *model = comparison->models[episode % comparison->count];
        GT_TRY(gt_samples_play(&comparison->samples, model, GT_MODE_DEFAULT, inputs->env, episode,
                               1, monitor, error));
    }
    return GT_OK;
}

static gt_status gather_shared_states(group_comparison *comparison, gt_error *error) {
    /* The study's monitor counts runs, so rows and episodes go to one that nobody listens to. */
    gt_monitor silent;
    gt_monitor_init(&silent, (gt_progress_listener){0});
    gt_settings settings;
    gt_settings_read(&settings, comparison->grid->command, comparison->inputs.options);

    const gt_model *first = comparison->models[0];
    comparison->samples = gt_samples_empty_for(&first->spaces, false);
    if (first->schema) {
        return read_visits(comparison, &settings.table, &silent, error);
    }
    if (!comparison->inputs.env) {
        return read_demonstrations(comparison, settings.table, error);
    }
    return play_episodes(comparison, &silent, error);
}

static gt_status compare_group(group_comparison *comparison, int group, gt_monitor *monitor,
                               json_t **values, gt_error *error) {
    GT_TRY(load_models(comparison, group, error));
    if (comparison->count == 0) {
        return GT_OK;
    }
    GT_TRY(gt_run_inputs_open(&comparison->inputs, comparison->grid, comparison->runs[0], monitor,
                              error));
    GT_TRY(gather_shared_states(comparison, error));

    const gt_teacher *teacher = comparison->inputs.teacher;
    const gt_shared_states shared = {
        .samples = &comparison->samples,
        .visits = &comparison->visits,
        .teacher = teacher ? teacher->model : NULL,
    };
    GT_TRY(gt_model_group_build(&comparison->model_group, comparison->models, comparison->seeds,
                                comparison->count, shared, monitor, error));

    int typical = 0;
    json_t *stability = gt_stability_to_json(&comparison->model_group, &typical);
    const gt_study_run *typical_run = comparison->runs[typical];
    *values = json_pack("{so so}", "typical_run",
                        gt_json_text(typical_run->files ? NULL : typical_run->folder), "stability",
                        stability);
    if (!*values) {
        return GT_NO_MEMORY(error);
    }
    return GT_OK;
}

gt_status gt_group_measure_stability(const gt_grid *grid, int group, gt_monitor *monitor,
                                     json_t **values, gt_error *error) {
    group_comparison comparison = {.grid = grid};
    const gt_status status = compare_group(&comparison, group, monitor, values, error);
    for (int index = 0; index < comparison.count; index++) {
        gt_model_free(comparison.models[index]);
    }
    gt_model_free(comparison.table_model);
    gt_run_inputs_close(&comparison.inputs);
    gt_samples_free(&comparison.samples);
    gt_visits_free(&comparison.visits);
    gt_arena_free(&comparison.model_group.arena);
    gt_arena_free(&comparison.arena);
    return status;
}
