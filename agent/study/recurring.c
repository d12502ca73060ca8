/* The conditions that recur across seeds. Two gates are one condition if their directions, in
 * spreads, are about the same, and their thresholds are near. */
#include "study/stability.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CLUSTERS = 2000, LISTED = 20 };
static const double ALIGNED = 0.98; /* a cosine */
static const double NEAR = 0.5;     /* spreads */
static const double SHOWN = 0.03;   /* of the heaviest term */

typedef struct {
    const double *first; /* its first gate, scaled */
    int lead;            /* the input whose coefficient is 1 */
    int seeds, last;     /* how many have it, and the last of them */
    gt_moments *terms;   /* [1 + inputs]: the threshold, then the coefficients */
} cluster;

/* In spreads, with weights of unit length. */
static void scale_gate(const gt_model_group *gallery, const double *gate, double *scaled) {
    double length = 0;
    for (int i = 0; i < gallery->inputs; i++) {
        length = hypot(length, gate[1 + i] * gallery->stds[i]);
    }
    for (int i = 0; i <= gallery->inputs; i++) {
        scaled[i] = gate[i] * (i ? gallery->stds[i - 1] : 1) / length;
    }
}

static bool belongs(const gt_model_group *gallery, const cluster *own, const double *gate,
                    const double *scaled) {
    double cosine = 0;
    for (int i = 1; i <= gallery->inputs; i++) {
        cosine += own->first[i] * scaled[i];
    }
    return fabs(cosine) >= ALIGNED &&
           fabs(own->first[0] - copysign(1, cosine) * scaled[0]) <= NEAR &&
           gate[1 + own->lead] != 0;
}

static int commonest_first(const void *first, const void *second) {
    const cluster *a = first;
    const cluster *b = second;
    return a->seeds != b->seeds ? b->seeds - a->seeds
                                : (a->first > b->first) - (a->first < b->first);
}

static json_t *cluster_to_json(const gt_model_group *gallery, const cluster *own) {
    gt_text sum = {0};
    gt_text_add(&sum, "%s", gallery->names[own->lead]);
    for (int i = 0; i < gallery->inputs; i++) {
        const double weight = own->terms[1 + i].mean;
        if (i != own->lead && fabs(weight) * gallery->stds[i] >= SHOWN * gallery->stds[own->lead]) {
            gt_text_add(&sum, fabs(fabs(weight) - 1) < 0.005 ? " %c " : " %c %.3g * ",
                        weight < 0 ? '-' : '+', fabs(weight));
            gt_text_add(&sum, "%s", gallery->names[i]);
        }
    }
    json_t *values = json_pack("{so so so sf}", "sum", gt_json_text(sum.data), "threshold",
                               gt_json_number(own->terms->mean + 0.0), "threshold_std",
                               gt_json_number(gt_moments_std(own->terms)), "share",
                               (double)own->seeds / gallery->count);
    gt_text_free(&sum);
    return values;
}

json_t *gt_recurring_to_json(gt_model_group *gallery) {
    const int width = 1 + gallery->inputs;
    cluster *clusters = GT_NEW(&gallery->arena, cluster, MOST_CLUSTERS);
    double *firsts = GT_NEW(&gallery->arena, double, (MOST_CLUSTERS + 1) * width);
    gt_moments *terms = GT_NEW(&gallery->arena, gt_moments, MOST_CLUSTERS * width);
    int count = 0;
    for (int seed = 0; !gallery->arena.failed && seed < gallery->count; seed++) {
        const gt_gate_set *used = &gallery->profiles[seed].used;
        for (const double *gate = used->rows; gate < used->rows + used->count * width;
             gate += width) {
            double *scaled = &firsts[count * width];
            scale_gate(gallery, gate, scaled);
            cluster *own = clusters;
            while (own < clusters + count && !belongs(gallery, own, gate, scaled)) {
                own++;
            }
            if (own == clusters + MOST_CLUSTERS || !isfinite(*scaled) ||
                (own < clusters + count && own->last == seed)) {
                continue;
            }
            if (own == clusters + count) {
                *own = (cluster){scaled, .terms = &terms[count++ * width]};
                for (int i = 0; i < gallery->inputs; i++) {
                    own->lead = fabs(scaled[1 + i]) > fabs(scaled[1 + own->lead]) ? i : own->lead;
                }
            }
            for (int i = 0; i < width; i++) {
                gt_moments_add(&own->terms[i], (i ? 1 : -1) * gate[i] / gate[1 + own->lead]);
            }
            own->seeds++;
            own->last = seed;
        }
    }
    json_t *list = gallery->arena.failed ? NULL : json_array();
    if (list) {
        qsort(clusters, (size_t)count, sizeof *clusters, commonest_first);
    }
    for (int i = 0; i < GT_MIN(count, LISTED) && clusters[i].seeds > 1; i++) {
        list = gt_json_append(list, cluster_to_json(gallery, &clusters[i]));
    }
    return list;
}
