#include "rollout/transfer.h"

#include "rollout/score.h"

/* Two scores disagree beyond this many standard errors of their difference, plus this share of the
 * real return's size. */
static const double STANDARD_ERRORS = 2.5;
static const double RETURN_SHARE = 0.02;

static gt_status play_both(const gt_model *model, gt_mode mode, const gt_env *approximation,
                           const gt_episode_plan *plan, gt_score *score, gt_moments *difference,
                           gt_arena *arena, gt_error *error) {
    gt_episode_plan real = *plan;
    gt_episode_plan approximate = *plan;
    real.returns = GT_NEW(arena, double, plan->episodes);
    approximate.returns = GT_NEW(arena, double, plan->episodes);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(gt_score_model(model, mode, approximation, &approximate, score, error));
    GT_TRY(gt_score_model(model, mode, approximation->real, &real, score, error));
    for (int episode = 0; episode < plan->episodes; episode++) {
        gt_moments_add(difference, approximate.returns[episode] - real.returns[episode]);
    }
    return GT_OK;
}

gt_status gt_score_transfer(const gt_model *model, gt_mode mode, const gt_env *approximation,
                            const gt_episode_plan *plan, gt_score *score, gt_text *notes,
                            gt_error *error) {
    gt_arena arena = {0};
    gt_moments difference = {0};
    const gt_status status =
        play_both(model, mode, approximation, plan, score, &difference, &arena, error);
    gt_arena_free(&arena);
    GT_TRY(status);

    const double real = score->returns.mean;
    const double standard_error = gt_moments_std(&difference) / sqrt(difference.count - 1);
    if (fabs(difference.mean) > STANDARD_ERRORS * standard_error + RETURN_SHARE * fabs(real)) {
        gt_text_add(notes,
                    "the policy learnt on a native approximation, where it returns %s, but it "
                    "returns %s on the same episodes in Gymnasium; learn there with --backend "
                    "gym\n",
                    gt_round_text(real + difference.mean, 4).text, gt_round_text(real, 4).text);
    }
    return GT_OK;
}
