#include "study/stability.h"

/* Each model meets up to this many others, so that time grows in line with the seeds. */
enum { RANDOM_TREES = 10, MOST_PARTNERS = 100 };

static void add_known(gt_moments *moments, double value) {
    if (!isnan(value)) {
        gt_moments_add(moments, value);
    }
}

/* Equal values share the mean of their ranks. */
static double rank_of(const double *values, int count, int index) {
    double rank = 0;
    for (int i = 0; i < count; i++) {
        rank += values[i] < values[index] ? 1 : values[i] == values[index] ? 0.5 : 0;
    }
    return rank - count / 2.0;
}

/* Spearman's. Two rankings without any order agree. */
static double rank_correlation(const double *first, const double *second, int count) {
    double sums[3] = {0};
    for (int i = 0; i < count; i++) {
        const double a = rank_of(first, count, i);
        const double b = rank_of(second, count, i);
        sums[0] += a * b;
        sums[1] += a * a;
        sums[2] += b * b;
    }
    return sums[1] > 0 && sums[2] > 0 ? sums[0] / sqrt(sums[1] * sums[2]) : sums[1] == sums[2];
}

static double action_agreement(const gt_model_group *gallery, const gt_model_profile *first,
                               const gt_model_profile *second) {
    const int outputs = gallery->spaces->action_count;
    int same = 0;
    for (int at = 0; at < gallery->states * outputs; at += outputs) {
        same += !gt_answers_differ(gallery->spaces, &first->answers[at], &second->answers[at],
                                   (first->gap + second->gap) / 2);
    }
    return (double)same / gallery->states;
}

/* To trees with as many gates, whose weights are drawn from a normal distribution. */
static void add_random_distances(gt_model_group *gallery, const gt_gate_set *gates,
                                 gt_random *random, gt_moments *distances) {
    gt_gate_set drawn = {0, gates->width,
                         GT_NEW(&gallery->arena, double, gates->count * gates->width)};
    for (int tree = 0; drawn.rows && tree < RANDOM_TREES; tree++) {
        for (drawn.count = 0; drawn.count < gates->count;) {
            double form[1 + GT_MAX_OBSERVATIONS];
            for (int i = 0; i < gates->width; i++) {
                form[i] = gt_random_normal(random);
            }
            gt_gate_set_add(&drawn, form);
        }
        add_known(distances, gt_gate_distance(gates, &drawn));
    }
}

json_t *gt_stability_to_json(gt_model_group *gallery) {
    enum { IMITATORS, RANDOM, TEACHER, ACTIONS, IMPORTANCE, FIGURES };
    const char *const names[FIGURES] = {"imitator_distance", "random_distance", "teacher_distance",
                                        "action_agreement", "importance_agreement"};
    gt_moments figures[FIGURES] = {{0}};
    gt_random random = {0};
    json_t *lists[] = {json_array(), json_array(),
                       json_array()}; /* of seeds, distances and importance */
    const gt_model_profile *typical = gallery->profiles;
    double least = INFINITY;
    for (const gt_model_profile *own = gallery->profiles; own < gallery->profiles + gallery->count;
         own++) {
        double distances[MOST_PARTNERS] = {0};
        gt_moments apart[2] = {{0}}; /* by gates, and by actions */
        const int partners = GT_MIN(gallery->count, MOST_PARTNERS);
        for (const gt_model_profile *other = gallery->profiles;
             other < gallery->profiles + partners; other++) {
            if (other != own) {
                const double agreement = action_agreement(gallery, own, other);
                const double distance = distances[other - gallery->profiles] =
                    gt_gate_distance(&own->gates, &other->gates);
                add_known(&apart[0], distance);
                add_known(&apart[1], 1 - agreement);
                add_known(&figures[IMITATORS], distance);
                add_known(&figures[ACTIONS], agreement);
                add_known(&figures[IMPORTANCE],
                          rank_correlation(own->importance, other->importance, gallery->inputs));
            }
        }
        add_random_distances(gallery, &own->gates, &random, &figures[RANDOM]);
        add_known(&figures[TEACHER], gt_gate_distance(&own->gates, &gallery->teacher));
        const double oddness = apart[apart[0].count == 0].mean + (apart[0].count == 0 ? 2 : 0);
        typical = oddness < least ? own : typical;
        least = fmin(least, oddness);
        lists[0] = gt_json_append(lists[0], json_integer(own->seed));
        lists[1] = own < gallery->profiles + partners
                       ? gt_json_append(lists[1], gt_json_doubles(distances, partners))
                       : lists[1];
        lists[2] = gt_json_append(lists[2], gt_json_doubles(own->importance, gallery->inputs));
    }
    json_t *values = gallery->arena.failed ? NULL : json_object();
    for (int i = 0; i < FIGURES; i++) {
        values = gt_json_merge(
            values, json_pack("{so}", names[i], gt_json_number(gt_moments_mean(&figures[i]))));
    }
    return gt_json_merge(
        values, json_pack("{sI so si so so so so}", "typical_seed", (json_int_t)typical->seed,
                          "conditions", gt_recurring_to_json(gallery), "states", gallery->states,
                          "inputs", gt_json_texts(gallery->names, gallery->inputs), "seeds",
                          lists[0], "distances", lists[1], "importance", lists[2]));
}
