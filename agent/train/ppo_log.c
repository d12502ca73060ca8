#include "train/ppo_log.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

const char GT_PPO_LOG_HEADER[] =
    "restart,steps,episodes,return_mean,length_mean,policy_loss,value_loss,entropy,approx_kl,"
    "clip_fraction,explained_variance,gradient_norm,learning_rate,validation_return\n";

gt_status gt_ppo_log_begin_row(gt_ppo *ppo, gt_error *error) {
    gt_ppo_waiting_rows *waiting = &ppo->waiting;
    if (waiting->count == waiting->capacity) {
        const int capacity = GT_MAX(FIRST_CAPACITY, 2 * waiting->capacity);
        gt_ppo_row *larger = GT_NEW(&ppo->arena, gt_ppo_row, capacity);
        GT_TRY(gt_arena_check(&ppo->arena, error));
        for (int i = 0; i < waiting->count; i++) {
            larger[i] = waiting->rows[i];
        }
        waiting->rows = larger;
        waiting->capacity = capacity;
    }
    waiting->rows[waiting->count++] = (gt_ppo_row){0};
    return GT_OK;
}

void gt_ppo_log_begin_episode(gt_ppo *ppo, gt_ppo_slot *slot) {
    gt_ppo_waiting_rows *waiting = &ppo->waiting;
    slot->row = waiting->printed + waiting->count - 1;
    waiting->rows[waiting->count - 1].unfinished++;
}

void gt_ppo_log_end_episode(gt_ppo *ppo, const gt_ppo_slot *slot) {
    gt_ppo_row *row = &ppo->waiting.rows[slot->row - ppo->waiting.printed];
    gt_moments_add(&row->returns, slot->episode_return);
    gt_moments_add(&row->lengths, slot->episode_length);
    row->unfinished--;
}

static void print_row(gt_ppo *ppo, const gt_ppo_row *row, bool has_episodes) {
    const gt_ppo_metrics *metrics = &row->metrics;
    const double cells[] = {
        has_episodes ? row->returns.mean : NAN,
        has_episodes ? row->lengths.mean : NAN,
        metrics->policy_loss,
        metrics->value_loss,
        metrics->entropy,
        metrics->approx_kl,
        metrics->clip_fraction,
        metrics->explained_variance,
        metrics->gradient_norm,
        metrics->learning_rate,
        metrics->validation_return,
    };
    gt_text_add(&ppo->log, "%d,%lld,%lld", ppo->restart, (long long)row->steps,
                (long long)row->episodes);
    gt_text_add_cells(&ppo->log, cells, GT_COUNT(cells));
    if (has_episodes && ppo->restart == 0) {
        ppo->plan->monitor->score = row->returns.mean;
    }
}

void gt_ppo_log_end_row(gt_ppo *ppo, bool ends_round) {
    gt_ppo_waiting_rows *waiting = &ppo->waiting;
    gt_ppo_row *rows = waiting->rows;
    gt_ppo_row *last = &rows[waiting->count - 1];
    last->steps = ppo->steps;
    last->episodes = ppo->episodes;
    last->metrics = ppo->metrics;

    int done = 0;
    for (; done < waiting->count && rows[done].unfinished == 0; done++) {
        print_row(ppo, &rows[done], rows[done].returns.count > 0);
    }
    /* If a later row's episodes have all ended, that is because they were short. */
    for (; ends_round && done < waiting->count; done++) {
        print_row(ppo, &rows[done], false);
    }
    waiting->printed += done;
    waiting->count -= done;
    memmove(rows, &rows[done], (size_t)waiting->count * sizeof *rows);
}
