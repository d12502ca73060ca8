#include "clinical/scores/previous_action.h"

#include "base/moments.h"

/* Below, `previous` is the patient's last recorded action, or NaN before the first. */
typedef struct {
    int outputs;
    bool continuous;
    gt_moments *first; /* [outputs]: of the first action, which is one-hot if it is discrete */
    gt_moments *after; /* [outputs][outputs]: of the action that followed each discrete action */
} markov_chain;

static gt_moments *next_action_moments(const markov_chain *chain, double previous) {
    return isnan(previous) ? chain->first : &chain->after[(int)previous * chain->outputs];
}

static void count_action(const markov_chain *chain, double previous, double action) {
    if (!chain->continuous) {
        gt_moments *moments = next_action_moments(chain, previous);
        for (int k = 0; k < chain->outputs; k++) {
            gt_moments_add(&moments[k], action == k ? 1 : 0);
        }
    } else if (isnan(previous)) {
        for (int k = 0; k < chain->outputs; k++) {
            gt_moments_add(&chain->first[k], action);
        }
    }
}

/* predicted: [outputs] */
static void predict(const markov_chain *chain, double previous, double *predicted) {
    for (int k = 0; k < chain->outputs; k++) {
        if (chain->continuous) {
            predicted[k] = isnan(previous) ? chain->first[k].mean : previous;
        } else {
            /* One extra count, shared among the actions, keeps every probability above 0. */
            const gt_moments *taken = &next_action_moments(chain, previous)[k];
            predicted[k] = (taken->mean * taken->count + 1.0 / chain->outputs) / (taken->count + 1);
        }
    }
}

static void fit_patient(const markov_chain *chain, const gt_visits *visits, int patient) {
    double previous = NAN;
    for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
        const double action = gt_visit_action(&visits->visits[index]);
        if (!isnan(action)) {
            count_action(chain, previous, action);
            previous = action;
        }
    }
}

gt_status gt_previous_action_predict(const gt_visits *visits, gt_patients seen, gt_patients test,
                                     gt_predictions *predictions, gt_arena *arena,
                                     gt_error *error) {
    const int outputs = visits->spaces.action_count;
    const markov_chain chain = {
        .outputs = outputs,
        .continuous = visits->spaces.continuous,
        .first = GT_NEW(arena, gt_moments, outputs),
        .after = GT_NEW(arena, gt_moments, outputs * outputs),
    };
    GT_TRY(gt_predictions_init(predictions, gt_patients_visit_count(visits, test), outputs, arena,
                               error));
    for (int i = seen.count - 1; i >= 0; i--) {
        fit_patient(&chain, visits, seen.indices[i]);
    }
    for (int i = 0; i < test.count; i++) {
        const int patient = test.indices[i];
        double previous = NAN;
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const double action = gt_visit_action(&visits->visits[index]);
            double predicted[GT_MAX_ACTIONS];
            predict(&chain, previous, predicted);
            gt_predictions_add(predictions, i, action, predicted);
            if (!isnan(action)) {
                previous = action;
            }
        }
    }
    return GT_OK;
}
