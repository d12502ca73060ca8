#include "clinical/forecasts.h"

#include "table/numbers.h"

#include <string.h>

/* Reads a category's name or a number, whichever the column holds. `value` is left as it is if the
 * text is no category, and the result says whether it then has a value. */
static bool parse_value(const gt_column *column, const char *text, double *value) {
    if (column->level_count == 0) {
        return gt_parse_number(text, value) || gt_read_boolean(text, value);
    }
    for (int level = 0; level < column->level_count; level++) {
        if (gt_compare_names(column->levels[level], text) == 0) {
            *value = level;
        }
    }
    return !isnan(*value);
}

static gt_status refuse_value(const gt_column *column, const char *value, gt_error *error) {
    gt_text levels = {0};
    for (int level = 0; level < column->level_count; level++) {
        gt_text_add(&levels, "%s\"%s\"", level == 0 ? "one of its categories: " : ", ",
                    column->levels[level]);
    }
    const gt_status status =
        GT_REFUSE(error, "--what-if gives \"%s\" the value \"%s\"; give it %s", column->name, value,
                  levels.length > 0 ? levels.data : "a number");
    gt_text_free(&levels);
    return status;
}

/* Reads one COLUMN=VALUE, which it cuts in two. replacements: [column_count] */
static gt_status parse_replacement(char *pair, const gt_model *model, double *replacements,
                                   gt_error *error) {
    const gt_schema *schema = model->schema;
    const gt_spaces *spaces = &model->spaces;
    char *equals = strchr(pair, '=');
    if (!equals) {
        return GT_REFUSE(error, "--what-if has \"%s\"; write COLUMN=VALUE, with commas between",
                         pair);
    }
    *equals = '\0';
    const char *name = pair;
    const char *value = equals + 1;
    for (int i = 0; i < schema->column_count; i++) {
        const gt_column *column = &schema->columns[i];
        if (gt_compare_names(column->name, name + strspn(name, " ")) != 0) {
            continue;
        }
        if (!parse_value(column, value, &replacements[i])) {
            return refuse_value(column, value, error);
        }
        return GT_OK;
    }
    for (int i = 0; i < schema->input_count; i++) {
        if (gt_compare_names(spaces->observation_names[i], name + strspn(name, " ")) == 0) {
            return GT_REFUSE(
                error,
                "--what-if names \"%s\", which the model derives from the table; name a measured "
                "column, or change the table and compare the results of predict",
                name);
        }
    }
    return GT_REFUSE(
        error, "--what-if names \"%s\", which is no column that the model reads; name one", name);
}

static gt_status parse_what_if(gt_forecaster *forecaster, const gt_model *model, gt_arena *arena,
                               gt_error *error) {
    const gt_schema *schema = model->schema;
    char *rest = gt_arena_copy(arena, forecaster->what_if);
    forecaster->replacements = GT_NEW(arena, double, schema->column_count);
    forecaster->changed_cells = GT_NEW(arena, double, 1 + schema->column_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < schema->column_count; i++) {
        forecaster->replacements[i] = NAN;
    }
    while (rest) {
        GT_TRY(parse_replacement(strsep(&rest, ","), model, forecaster->replacements, error));
    }
    return GT_OK;
}

static const char *forecast_name(const gt_spaces *spaces, int index, gt_arena *arena) {
    if (index >= spaces->action_count) {
        return gt_arena_format(arena, "next_%s",
                               spaces->observation_names[index - spaces->action_count]);
    }
    if (spaces->continuous) {
        return "amount";
    }
    return gt_arena_format(arena, "p_%s", spaces->action_names[index]);
}

static gt_status open_scenario(gt_scenario *scenario, int width, const gt_model *model,
                               const gt_visits *visits, const gt_inference_settings *settings,
                               gt_arena *arena, gt_error *error) {
    scenario->values = GT_NEW(arena, double, width);
    scenario->means = GT_NEW(arena, gt_moments, width);
    return gt_follower_open(&scenario->follower, model, visits, settings, arena, error);
}

gt_status gt_forecaster_open(gt_forecaster *forecaster, const gt_model *model,
                             const gt_visits *visits, const gt_inference_settings *settings,
                             const char *what_if, gt_arena *arena, gt_error *error) {
    const int width = model->spaces.action_count + gt_model_expected_count(model);
    *forecaster = (gt_forecaster){
        .width = width,
        .names = GT_NEW(arena, const char *, width),
        .what_if = what_if,
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < width; i++) {
        forecaster->names[i] = forecast_name(&model->spaces, i, arena);
    }
    GT_TRY(open_scenario(&forecaster->recorded, width, model, visits, settings, arena, error));
    if (what_if) {
        GT_TRY(open_scenario(&forecaster->changed, width, model, visits, settings, arena, error));
        GT_TRY(parse_what_if(forecaster, model, arena, error));
    }
    return gt_arena_check(arena, error);
}

static void step_scenario(gt_scenario *scenario, int width, const gt_visit *visit) {
    gt_follower *follower = &scenario->follower;
    const int outputs = follower->visits->spaces.action_count;
    const double *predicted = gt_follow(follower, visit);
    for (int i = 0; i < width; i++) {
        if (i < outputs) {
            scenario->values[i] = predicted[i];
        } else {
            scenario->values[i] = gt_follower_expected_next(follower, i - outputs);
        }
        gt_moments_add(&scenario->means[i], scenario->values[i]);
    }
}

void gt_forecaster_step(gt_forecaster *forecaster, const gt_visit *visit) {
    if (forecaster->what_if) {
        const int column_count = forecaster->recorded.follower.visits->schema.column_count;
        gt_visit changed = *visit;
        changed.cells = forecaster->changed_cells;
        changed.cells[0] = gt_visit_action(visit);
        for (int i = 0; i < column_count; i++) {
            const double replacement = forecaster->replacements[i];
            changed.cells[1 + i] = isnan(replacement) ? gt_visit_value(visit, i) : replacement;
        }
        gt_follower_assign(&forecaster->changed.follower, &forecaster->recorded.follower);
        step_scenario(&forecaster->changed, forecaster->width, &changed);
    }
    step_scenario(&forecaster->recorded, forecaster->width, visit);
}

json_t *gt_what_if_to_json(const gt_forecaster *forecaster) {
    json_t *means = json_object();
    for (int i = 0; i < forecaster->width; i++) {
        json_t *pair = json_pack("{s[oo]}", forecaster->names[i],
                                 gt_json_number(forecaster->recorded.means[i].mean),
                                 gt_json_number(forecaster->changed.means[i].mean));
        means = gt_json_merge(means, pair);
    }
    return means;
}

/* A 0 that was normalised and scaled back may be off in the last digits. */
static double without_rounding_error(double mean) {
    const double rounding_error = 1e-12;
    return fabs(mean) < rounding_error ? 0 : mean;
}

void gt_what_if_describe(const gt_forecaster *forecaster, gt_text *text) {
    gt_text_add(text,
                "\nThe mean over visits, as recorded and with %s. It is what the model expects, "
                "and no effect of a cause:\n",
                forecaster->what_if);
    for (int i = 0; i < forecaster->width; i++) {
        gt_text_add(text, "  %-28s %10.4g %10.4g\n", forecaster->names[i],
                    without_rounding_error(forecaster->recorded.means[i].mean),
                    without_rounding_error(forecaster->changed.means[i].mean));
    }
}
