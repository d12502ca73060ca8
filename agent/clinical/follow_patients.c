/* Collecting a model's predictions for a set of patients, to score it. */
#include "clinical/follow.h"

/* previous: [gt_model_expected_count()], the normalised inputs of the visit before, which it
 * updates */
static void add_evolution_errors(const gt_follower *follower, bool is_first_visit, double *previous,
                                 gt_evolution_errors *evolution) {
    const gt_actor *actor = &follower->actor;
    const int count = gt_model_expected_count(actor->model);
    for (int i = 0; i < count; i++) {
        const double value = actor->x[i]; /* normalised, so its mean is 0 */
        if (!is_first_visit && gt_follower_measured(follower, i)) {
            const double surprise = value - gt_follower_expected_now(follower, i);
            const double change = value - previous[i];
            evolution->expected += surprise * surprise;
            evolution->mean += value * value;
            evolution->unchanged += change * change;
        }
        previous[i] = value;
    }
}

gt_status gt_follow_patients(gt_follower *follower, gt_patients patients, gt_monitor *monitor,
                             gt_predictions *predictions, gt_evolution_errors *evolution,
                             gt_arena *arena, gt_error *error) {
    const gt_visits *visits = follower->visits;
    double previous[GT_MAX_OBSERVATIONS] = {0};
    GT_TRY(gt_predictions_init(predictions, gt_patients_visit_count(visits, patients),
                               visits->spaces.action_count, arena, error));
    for (int i = 0; i < patients.count; i++) {
        const int patient = patients.indices[i];
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const gt_visit *visit = &visits->visits[index];
            const double *predicted = gt_follow(follower, visit);
            gt_predictions_add(predictions, i, gt_visit_action(visit), predicted);
            add_evolution_errors(follower, visit->first, previous, evolution);
        }
        GT_TRY(gt_actor_check(&follower->actor, error));
        GT_TRY(gt_monitor_advance(monitor, 0, error));
    }
    return GT_OK;
}

json_t *gt_evolution_to_json(const gt_evolution_errors *evolution) {
    return json_pack(
        "{so so}", "evolution_error", gt_json_number(evolution->expected / evolution->mean),
        "evolution_error_unchanged", gt_json_number(evolution->unchanged / evolution->mean));
}
