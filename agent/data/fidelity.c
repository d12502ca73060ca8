#include "data/fidelity.h"

#include "base/floats.h"

/* A dimension that the teacher never varies has no variance to explain. Its errors are measured
 * against this share of its size, or of 1 if it is 0. */
static const double CONSTANT_TOLERANCE = 0.1;

static void add_continuous(gt_fidelity_sums *sums, const float *teacher, const float *student) {
    const gt_spaces *spaces = sums->spaces;
    float taken[GT_MAX_ACTIONS];
    for (int k = 0; k < spaces->action_count; k++) {
        /* A NaN passes through, so that an undefined action does not count as one at a bound. */
        taken[k] = isnan(student[k]) ? student[k]
                                     : (float)gt_clamp(student[k], spaces->low[k], spaces->high[k]);
        const double difference = (double)taken[k] - teacher[k];
        sums->squared_errors[k] += difference * difference;
        gt_moments_add(&sums->targets[k], teacher[k]);
    }
    sums->accuracy += gt_action_agreement(spaces, taken, teacher);
}

void gt_fidelity_add(gt_fidelity_sums *sums, const float *teacher, const float *student) {
    const gt_spaces *spaces = sums->spaces;
    sums->count++;
    if (spaces->continuous) {
        add_continuous(sums, teacher, student);
        return;
    }
    sums->accuracy += gt_action_agreement(spaces, student, teacher);
    sums->action_counts[(int)*teacher - spaces->action_start]++;
}

static double mean_r2(const gt_fidelity_sums *sums) {
    const int dimensions = sums->spaces->action_count;
    double total = 0;
    for (int k = 0; k < dimensions; k++) {
        double std = gt_moments_std(&sums->targets[k]);
        if (std == 0) {
            std = CONSTANT_TOLERANCE * gt_moments_scale(&sums->targets[k]);
        }
        total += 1 - sums->squared_errors[k] / sums->count / (std * std);
    }
    return total / dimensions;
}

static double commonest_share(const gt_fidelity_sums *sums) {
    int most = 0;
    for (int action = 0; action < sums->spaces->action_count; action++) {
        most = GT_MAX(most, sums->action_counts[action]);
    }
    return (double)most / sums->count;
}

gt_fidelity gt_fidelity_of(const gt_fidelity_sums *sums) {
    gt_fidelity fidelity = {.accuracy = NAN, .r2 = NAN, .commonest_share = NAN, .agreement = NAN};
    if (sums->count == 0) {
        return fidelity;
    }
    fidelity.accuracy = sums->accuracy / sums->count;
    if (sums->spaces->continuous) {
        fidelity.r2 = mean_r2(sums);
        fidelity.agreement = fidelity.r2;
    } else {
        fidelity.commonest_share = commonest_share(sums);
        fidelity.agreement = fidelity.accuracy;
    }
    return fidelity;
}
