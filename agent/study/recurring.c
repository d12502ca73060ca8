#include "study/recurring.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CLUSTERS = 2000, MAX_LISTED = 20 };

static const double MIN_COSINE = 0.98;
static const double MAX_THRESHOLD_GAP = 0.5; /* standard deviations */

/* A condition counts towards "recurring_share" if this share of the models have it. */
static const double MIN_RECURRING_SHARE = 0.8;

/* A term is printed if its effect is at least this share of the leading term's. */
static const double MIN_PRINTED_EFFECT = 0.03;
/* A coefficient that is this close to 1 or -1 is printed as just its sign. */
static const double UNIT_TOLERANCE = 0.005;

/* Gates that are the same condition. It has at most one from each model. */
typedef struct {
    int number;        /* Clusters are numbered in the order that they were found. */
    double *prototype; /* [1 + inputs]: its first gate, normalised */
    int leading_input; /* Each gate is divided by its weight of this input. */
    int model_count;
    int gate_count; /* It includes a model's further gates that match. */
    int last_model;
    gt_moments threshold;
    gt_moments *coefficients; /* [inputs] */
} gate_cluster;

typedef struct {
    gt_model_group *group;
    int count;
    gate_cluster *clusters; /* [MAX_CLUSTERS] */
} cluster_list;

/* Scales each weight by its input's standard deviation, and then the whole gate so that its weights
 * have length 1. gate, normalized: [1 + inputs] */
static void normalize_gate(const gt_model_group *group, const double *gate, double *normalized) {
    double length = 0;
    for (int i = 0; i < group->inputs; i++) {
        length = hypot(length, gate[1 + i] * group->stds[i]);
    }
    normalized[0] = gate[0] / length;
    for (int i = 0; i < group->inputs; i++) {
        normalized[1 + i] = gate[1 + i] * group->stds[i] / length;
    }
}

/* Returns the first cluster that the gate or its negation belongs to, or NULL. */
static gate_cluster *find_cluster(const cluster_list *list, const double *gate,
                                  const double *normalized) {
    for (int index = 0; index < list->count; index++) {
        gate_cluster *cluster = &list->clusters[index];
        double cosine = 0;
        for (int i = 0; i < list->group->inputs; i++) {
            cosine += cluster->prototype[1 + i] * normalized[1 + i];
        }
        const double gap = fabs(cluster->prototype[0] - copysign(1, cosine) * normalized[0]);
        const double leading_weight = gate[1 + cluster->leading_input];
        if (fabs(cosine) < MIN_COSINE || gap > MAX_THRESHOLD_GAP || leading_weight == 0) {
            continue;
        }
        /* Categories with neighbouring codes have nothing in common. */
        if (!list->group->categories[cluster->leading_input] ||
            -gate[0] / leading_weight == cluster->threshold.mean) {
            return cluster;
        }
    }
    return NULL;
}

/* Returns NULL if the list is full, or if memory runs out. */
static gate_cluster *start_cluster(cluster_list *list, const double *normalized) {
    if (list->count == MAX_CLUSTERS) {
        return NULL;
    }
    const int inputs = list->group->inputs;
    gate_cluster *cluster = &list->clusters[list->count];
    *cluster = (gate_cluster){
        .number = list->count,
        .prototype = GT_NEW(&list->group->arena, double, 1 + inputs),
        .last_model = -1,
        .coefficients = GT_NEW(&list->group->arena, gt_moments, inputs),
    };
    if (!cluster->prototype || !cluster->coefficients) {
        return NULL;
    }
    memcpy(cluster->prototype, normalized, (size_t)(1 + inputs) * sizeof *normalized);
    const double *weights = normalized + 1;
    for (int i = 0; i < inputs; i++) {
        if (fabs(weights[i]) > fabs(weights[cluster->leading_input])) {
            cluster->leading_input = i;
        }
    }
    list->count++;
    return cluster;
}

/* The models must come in order. gate: [1 + inputs] */
static void add_gate(cluster_list *list, int model, const double *gate) {
    double normalized[1 + GT_MAX_OBSERVATIONS];
    normalize_gate(list->group, gate, normalized);
    if (!isfinite(normalized[0])) {
        return; /* The gate reads only inputs that never vary. */
    }
    gate_cluster *cluster = find_cluster(list, gate, normalized);
    if (!cluster) {
        cluster = start_cluster(list, normalized);
    }
    if (!cluster) {
        return;
    }
    cluster->gate_count++;
    if (cluster->last_model == model) {
        return;
    }
    const double leading_weight = gate[1 + cluster->leading_input];
    gt_moments_add(&cluster->threshold, -gate[0] / leading_weight);
    for (int i = 0; i < list->group->inputs; i++) {
        gt_moments_add(&cluster->coefficients[i], gate[1 + i] / leading_weight);
    }
    cluster->model_count++;
    cluster->last_model = model;
}

static int compare_commonest_first(const void *first, const void *second) {
    const gate_cluster *a = first;
    const gate_cluster *b = second;
    if (a->model_count != b->model_count) {
        return b->model_count - a->model_count;
    }
    return a->number - b->number;
}

/* Prints the sum that is compared with the threshold, with the cluster's mean coefficients. */
static void print_sum(const gt_model_group *group, const gate_cluster *cluster, gt_text *text) {
    const int leading = cluster->leading_input;
    gt_text_add(text, "%s", group->input_names[leading]);
    for (int i = 0; i < group->inputs; i++) {
        const double coefficient = cluster->coefficients[i].mean;
        const double size = fabs(coefficient);
        const bool matters = size * group->stds[i] >= MIN_PRINTED_EFFECT * group->stds[leading];
        if (i == leading || !matters) {
            continue;
        }
        const char sign = coefficient < 0 ? '-' : '+';
        if (fabs(size - 1) < UNIT_TOLERANCE) {
            gt_text_add(text, " %c %s", sign, group->input_names[i]);
        } else {
            gt_text_add(text, " %c %.3g * %s", sign, size, group->input_names[i]);
        }
    }
}

static json_t *cluster_to_json(const gt_model_group *group, const gate_cluster *cluster) {
    gt_text sum = {0};
    print_sum(group, cluster, &sum);
    const double threshold = cluster->threshold.mean + 0.0; /* This turns -0 into 0. */
    json_t *values = json_pack("{so so so sf}", "sum", gt_json_text(sum.data), "threshold",
                               gt_json_number(threshold), "threshold_std",
                               gt_json_number(gt_moments_std(&cluster->threshold)), "share",
                               (double)cluster->model_count / group->count);
    gt_text_free(&sum);
    const gt_column *column = group->categories[cluster->leading_input];
    /* A test that divides two categories has the threshold 0.5, and is named for the second. */
    const double level = ceil(threshold);
    if (column && level >= 0 && level < column->level_count) {
        values = gt_json_merge(
            values, json_pack("{so}", "category", gt_json_text(column->levels[(int)level])));
    }
    return values;
}

/* The share of all models' gates that nearly every model has. */
static double recurring_share(const cluster_list *list) {
    double recurring = 0;
    double all = 0;
    for (int index = 0; index < list->count; index++) {
        const gate_cluster *cluster = &list->clusters[index];
        all += cluster->gate_count;
        if ((double)cluster->model_count / list->group->count >= MIN_RECURRING_SHARE) {
            recurring += cluster->gate_count;
        }
    }
    return list->group->count > 1 ? recurring / all : NAN;
}

json_t *gt_recurring_to_json(gt_model_group *group) {
    cluster_list list = {
        .group = group,
        .clusters = GT_NEW(&group->arena, gate_cluster, MAX_CLUSTERS),
    };
    if (!list.clusters) {
        return NULL;
    }
    for (int model = 0; model < group->count; model++) {
        const gt_gate_set *gates = &group->profiles[model].used_gates;
        for (int gate = 0; gate < gates->count; gate++) {
            add_gate(&list, model, &gates->rows[gate * gates->width]);
        }
    }
    if (group->arena.failed) {
        return NULL;
    }

    qsort(list.clusters, (size_t)list.count, sizeof *list.clusters, compare_commonest_first);
    json_t *conditions = json_array();
    for (int index = 0; index < GT_MIN(list.count, MAX_LISTED); index++) {
        if (list.clusters[index].model_count > 1) {
            conditions = gt_json_append(conditions, cluster_to_json(group, &list.clusters[index]));
        }
    }
    return json_pack("{so so}", "conditions", conditions, "recurring_share",
                     gt_json_number(recurring_share(&list)));
}
