/* Takes the input as rules, and as each option that has a language of its own: --define, --sweep,
 * --observation-noise and a task's id. */
#include "comparison/sweep.h"
#include "config/task_id.h"
#include "envs/arguments.h"
#include "envs/tasks.h"
#include "explain/gates.h"
#include "fuzz.h"
#include "policy/rules_file.h"
#include "rules/definitions.h"
#include "rules/size.h"
#include "train/job_inputs.h"

#include <string.h>

/* What follows the comments at the top, where a user's label may hold any words. */
static const char *code_of(const char *text) {
    while (*text == '#') {
        text = strchr(text, '\n') + 1;
    }
    return text;
}

/* What is printed must parse, and print the same again. */
static void check_printing(const gt_model *model) {
    char *first = NULL;
    char *second = NULL;
    gt_model *again = NULL;
    require(gt_model_rules(model, &first, NULL) == GT_OK);
    require(gt_rules_load(as_file(first, strlen(first)), &again, NULL) == GT_OK);
    require(gt_model_rules(again, &second, NULL) == GT_OK);
    require(strcmp(code_of(first), code_of(second)) == 0);
    require(gt_rules_size(gt_as_rules(model->policy)).literals ==
            gt_rules_size(gt_as_rules(again->policy)).literals);
    gt_model_free(again);
    free(first);
    free(second);
}

static void count_gate(void *context, const gt_gate *gate) {
    (void)gate;
    ++*(int *)context;
}

/* A path meets each condition once at most, and the pieces of all gates keep to their limit. */
static void check_gates(const gt_model *model) {
    static const double state[1 + GT_MAX_OBSERVATIONS] = {1, -2, 3};
    gt_arena arena = {0};
    gt_tracer tracer;
    if (gt_tracer_open(&tracer, model, &arena, NULL) == GT_OK) {
        int on_path = 0;
        int in_all = 0;
        gt_trace_path(&tracer, state, count_gate, &on_path);
        gt_trace_all(&tracer, state, count_gate, &in_all);
        require(on_path <= tracer.rules->condition_count && in_all <= GT_MAX_TRACED);
    }
    gt_arena_free(&arena);
}

/* Each line is one. What is printed of a definition must parse too. */
static void read_as_definitions(const char *text, gt_arena *arena) {
    static const char *const NAMES[] = {"a", "b", "c"};
    gt_definitions definitions = gt_definitions_start(NAMES, GT_COUNT(NAMES), arena);
    gt_definitions again = gt_definitions_start(NAMES, GT_COUNT(NAMES), arena);
    gt_error error;
    for (char *lines = gt_arena_copy(arena, text); lines;) {
        if (gt_definitions_parse(&definitions, strsep(&lines, "\n"), "--define", &error) != GT_OK) {
            return;
        }
    }
    for (int i = 0; i < definitions.count; i++) {
        gt_text printed = {0};
        gt_definition_print(&definitions, i, NULL, false, &printed);
        require(gt_definitions_parse(&again, printed.data, "--define", &error) == GT_OK);
        gt_text_free(&printed);
    }
    double *values = GT_NEW(arena, double, definitions.inputs + definitions.count);
    values[0] = 1;
    const int failed = gt_definitions_compute(&definitions, values);
    if (failed != GT_NONE) {
        gt_definition_refuse(&definitions, failed, values, &error);
    }
}

/* It opens no task, since an id can name code to import. */
static void read_as_task_id(const char *id) {
    gt_error error;
    gt_text text = {0};
    const char *const names[] = {"g", "max_episode_steps"};
    gt_task_id_without(id, names, GT_COUNT(names), &text);
    gt_task_id_imports(id, &text);
    gt_task_id_build(id, &(gt_env_settings){.arguments = id, .wrappers = id}, &text, &error);
    gt_text_free(&text);
    require(gt_task_id_step_limit(id) >= 0 && gt_task_ids_share_task(id, id));
    const char *chosen = NULL;
    gt_task_id_choose(id, NULL, &chosen, &error);
    const gt_task *task = gt_task_find(id, GT_BASELINE);
    if (task) {
        gt_task_arguments_read(task, id, &(gt_task_arguments){0}, &error);
    }
}

static void read_as_sweep(const gt_sweep_settings *settings, gt_arena *arena) {
    gt_error error;
    gt_sweep sweep;
    if (gt_sweep_parse(settings, arena, &sweep, &error) != GT_OK) {
        return;
    }
    const int last = sweep.variant_count - 1;
    gt_text text = {0};
    if (gt_sweep_task_id(&sweep, last, "Pendulum-v1?g=9", &text, &error) == GT_OK) {
        read_as_task_id(text.data);
    }
    json_t *setting = gt_sweep_setting(&sweep, last, sweep.level_count - 1);
    gt_setting_describe(setting, &text);
    json_decref(setting);
    gt_text_free(&text);
}

static void read_as_options(const uint8_t *bytes, size_t count) {
    gt_arena arena = {0};
    char *text = strndup((const char *)bytes, count);
    require(text != NULL);
    read_as_definitions(text, &arena);
    read_as_task_id(text);
    read_as_sweep(&(gt_sweep_settings){.arguments = text}, &arena);
    read_as_sweep(&(gt_sweep_settings){.noise = text}, &arena);
    free(text);
    gt_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    read_as_options(bytes, count);
    gt_model *model = NULL;
    gt_model *soft = NULL;
    if (gt_rules_load(as_file(bytes, count), &model, &(gt_error){0}) == GT_OK) {
        exercise(model);
        check_printing(model);
        check_gates(model);
        if (!model->schema) {
            gt_job_inputs inputs = {0};
            gt_job_inputs_soften(&inputs, model, NULL, "", &soft, NULL);
            gt_arena_free(&inputs.arena);
        }
    }
    gt_model_free(soft);
    gt_model_free(model);
    return 0;
}
