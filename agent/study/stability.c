#include "study/stability.h"

#include "base/floats.h"
#include "study/recurring.h"

enum {
    RANDOM_TREES = 10,
    /* Each model is compared with only this many, so that the time is linear in the seeds. */
    MAX_PARTNERS = 100,
};

/* Gates have an L1 norm of 1, so no two are further apart than this. */
static const double MAX_GATE_DISTANCE = 2;

/* Each is taken over all the comparisons of a group. */
typedef struct {
    gt_moments imitator_distance, random_distance, teacher_distance;
    gt_moments action_agreement, importance_agreement;
    /* On a table: where the recorded action changes, and where either model says that it will. */
    gt_moments change_agreement, predicted_change_agreement;
} stability_moments;

static void add_unless_nan(gt_moments *moments, double value) {
    if (!isnan(value)) {
        gt_moments_add(moments, value);
    }
}

/* Returns a value's rank, less the mean of all ranks. Equal values share the mean of theirs. */
static double centered_rank(const double *values, int count, int index) {
    double rank = 0;
    for (int i = 0; i < count; i++) {
        if (values[i] < values[index]) {
            rank += 1;
        } else if (values[i] == values[index]) {
            rank += 0.5;
        }
    }
    return rank - count / 2.0;
}

static double spearman_correlation(const double *first, const double *second, int count) {
    double products = 0;
    double first_squares = 0;
    double second_squares = 0;
    for (int i = 0; i < count; i++) {
        const double first_rank = centered_rank(first, count, i);
        const double second_rank = centered_rank(second, count, i);
        products += first_rank * second_rank;
        first_squares += first_rank * first_rank;
        second_squares += second_rank * second_rank;
    }
    if (first_squares > 0 && second_squares > 0) {
        return products / sqrt(first_squares * second_squares);
    }
    /* A list whose values are all equal agrees only with another such list. */
    return first_squares == second_squares ? 1 : 0;
}

/* Continuous actions differ if any dimension is further apart than the mean of its tolerances. */
static bool actions_differ(const gt_spaces *spaces, const gt_model_profile *first,
                           const gt_model_profile *second, int state) {
    const int outputs = spaces->action_count;
    const double *first_action = &first->predictions[state * outputs];
    const double *second_action = &second->predictions[state * outputs];
    if (!spaces->continuous) {
        return gt_argmax(first_action, outputs) != gt_argmax(second_action, outputs);
    }
    for (int k = 0; k < outputs; k++) {
        const double tolerance = (first->action_tolerances[k] + second->action_tolerances[k]) / 2;
        if (fabs(first_action[k] - second_action[k]) > tolerance) {
            return true;
        }
    }
    return false;
}

/* Returns the share of the states at which two models take the same action. */
static double action_agreement(const gt_model_group *group, const gt_model_profile *first,
                               const gt_model_profile *second) {
    int same = 0;
    for (int state = 0; state < group->state_count; state++) {
        if (!actions_differ(group->spaces, first, second, state)) {
            same++;
        }
    }
    return (double)same / group->state_count;
}

/* Most visits repeat the last action, and any two models agree on those. */
static void add_change_agreements(const gt_model_group *group, const gt_model_profile *first,
                                  const gt_model_profile *second, stability_moments *moments) {
    const int outputs = group->spaces->action_count;
    for (int state = 0; state < group->state_count; state++) {
        const double previous = group->previous_actions[state];
        const int first_action = gt_argmax(&first->predictions[state * outputs], outputs);
        const int second_action = gt_argmax(&second->predictions[state * outputs], outputs);
        const double agrees = first_action == second_action;
        if (!isnan(group->actions[state]) && group->actions[state] != previous) {
            gt_moments_add(&moments->change_agreement, agrees);
        }
        if (first_action != previous || second_action != previous) {
            gt_moments_add(&moments->predicted_change_agreement, agrees);
        }
    }
}

/* Adds the distances to trees that have as many gates, with normally distributed weights. */
static void add_random_distances(const gt_gate_set *gates, gt_random *random, gt_arena *arena,
                                 gt_moments *distances) {
    gt_gate_set random_gates = {
        .width = gates->width,
        .rows = GT_NEW(arena, double, gates->count * gates->width),
    };
    if (!random_gates.rows) {
        return;
    }
    for (int tree = 0; tree < RANDOM_TREES; tree++) {
        random_gates.count = 0;
        while (random_gates.count < gates->count) {
            double form[1 + GT_MAX_OBSERVATIONS];
            for (int i = 0; i < gates->width; i++) {
                form[i] = gt_random_normal(random);
            }
            gt_gate_set_add(&random_gates, form);
        }
        add_unless_nan(distances, gt_gate_distance(gates, &random_gates));
    }
}

/* Compares one model with each of the first `partners` models, and returns how unusual it is. That
 * is its mean gate distance to them. A model that has none is ranked after all that do, by how
 * often its actions differ. distances: [partners], where its own entry is left as it is */
static double compare_with_partners(const gt_model_group *group, int model, int partners,
                                    stability_moments *moments, double *distances) {
    const gt_model_profile *profile = &group->profiles[model];
    gt_moments gate_distance = {0};
    gt_moments disagreement = {0};
    for (int partner = 0; partner < partners; partner++) {
        if (partner == model) {
            continue;
        }
        const gt_model_profile *other = &group->profiles[partner];
        distances[partner] = gt_gate_distance(&profile->gates, &other->gates);
        add_unless_nan(&gate_distance, distances[partner]);
        add_unless_nan(&moments->imitator_distance, distances[partner]);

        const double agreement = action_agreement(group, profile, other);
        add_unless_nan(&disagreement, 1 - agreement);
        add_unless_nan(&moments->action_agreement, agreement);
        if (group->actions) {
            add_change_agreements(group, profile, other, moments);
        }

        add_unless_nan(&moments->importance_agreement,
                       spearman_correlation(profile->importance, other->importance, group->inputs));
    }
    if (gate_distance.count > 0) {
        return gate_distance.mean;
    }
    return MAX_GATE_DISTANCE + disagreement.mean;
}

/* Fills `moments`, sets `typical`, and returns the matrix of gate distances between partners. */
static json_t *compare_models(gt_model_group *group, stability_moments *moments, int *typical) {
    const int partners = GT_MIN(group->count, MAX_PARTNERS);
    json_t *matrix = json_array();
    gt_random random = {0};
    double min_unusualness = INFINITY;
    *typical = 0;
    for (int model = 0; model < group->count; model++) {
        double distances[MAX_PARTNERS] = {0};
        const double unusualness =
            compare_with_partners(group, model, partners, moments, distances);
        if (unusualness < min_unusualness) {
            min_unusualness = unusualness;
            *typical = model;
        }
        if (model < partners) {
            matrix = gt_json_append(matrix, gt_json_doubles(distances, partners));
        }
        const gt_gate_set *gates = &group->profiles[model].gates;
        add_random_distances(gates, &random, &group->arena, &moments->random_distance);
        add_unless_nan(&moments->teacher_distance, gt_gate_distance(gates, &group->teacher_gates));
    }
    return matrix;
}

static json_t *add_mean(json_t *object, const char *key, const gt_moments *moments) {
    return gt_json_merge(object, json_pack("{so}", key, gt_json_number(gt_moments_mean(moments))));
}

/* The remembered features, from the commonest on. It is empty if no model has any. */
static json_t *remembered_to_json(const gt_model_group *group) {
    json_t *list = json_array();
    for (int count = group->count; count > 0; count--) {
        for (int i = 0; i < group->inputs; i++) {
            if (group->remembered_counts[i] == count) {
                list = gt_json_append(list, json_pack("{so sf}", "name",
                                                      gt_json_text(group->input_names[i]), "share",
                                                      (double)count / group->count));
            }
        }
    }
    return list;
}

json_t *gt_stability_to_json(gt_model_group *group, int *typical) {
    stability_moments moments = {0};
    json_t *distances = compare_models(group, &moments, typical);
    if (group->arena.failed) {
        json_decref(distances);
        return NULL;
    }
    json_t *values = json_object();
    values = add_mean(values, "imitator_distance", &moments.imitator_distance);
    values = add_mean(values, "random_distance", &moments.random_distance);
    values = add_mean(values, "teacher_distance", &moments.teacher_distance);
    values = add_mean(values, "action_agreement", &moments.action_agreement);
    values = add_mean(values, "change_agreement", &moments.change_agreement);
    values = add_mean(values, "predicted_change_agreement", &moments.predicted_change_agreement);
    values = gt_json_merge(values, gt_recurring_to_json(group));
    values = add_mean(values, "importance_agreement", &moments.importance_agreement);

    json_t *seeds = json_array();
    json_t *importance = json_array();
    for (int model = 0; model < group->count; model++) {
        const gt_model_profile *profile = &group->profiles[model];
        seeds = gt_json_append(seeds, json_integer(profile->seed));
        importance =
            gt_json_append(importance, gt_json_doubles(profile->importance, group->inputs));
    }
    const json_int_t typical_seed = group->profiles[*typical].seed;
    json_t *details = json_pack(
        "{sI si so so so so so}", "typical_seed", typical_seed, "states", group->state_count,
        "inputs", gt_json_texts(group->input_names, group->inputs), "seeds", seeds, "distances",
        distances, "importance", importance, "remembered", remembered_to_json(group));
    return gt_json_merge(values, details);
}
