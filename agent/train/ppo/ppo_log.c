#include "train/ppo/ppo_log.h"

#include <string.h>

enum { FIRST_CAPACITY = 8, NO_ROW = -1 };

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

void gt_ppo_log_end_episode(gt_ppo *ppo, gt_ppo_slot *slot) {
    if (slot->row == NO_ROW) {
        return;
    }
    slot->latest =
        (gt_ppo_outcome){.total_reward = slot->episode_return, .length = slot->episode_length};
    gt_ppo_row *row = &ppo->waiting.rows[slot->row - ppo->waiting.printed];
    gt_moments_add(&row->returns, slot->episode_return);
    gt_moments_add(&row->lengths, slot->episode_length);
    row->unfinished--;
}

void gt_ppo_log_forget_episodes(gt_ppo *ppo) {
    ppo->waiting.rows[0] = (gt_ppo_row){0};
    for (int index = 0; index < ppo->vector.slots; index++) {
        ppo->slots[index].row = NO_ROW;
        ppo->slots[index].latest = (gt_ppo_outcome){0};
    }
}

/* Of a row whose episodes have all ended. One in which episodes only ended repeats the last. */
static gt_ppo_outcome outcome_of_row(const gt_ppo *ppo, const gt_ppo_row *row, bool ends_round) {
    if (row->returns.count > 0) {
        return (gt_ppo_outcome){.total_reward = row->returns.mean, .length = row->lengths.mean};
    }
    if (row->metrics.episode_returns.count > 0 || ends_round) {
        return ppo->last_logged;
    }
    return (gt_ppo_outcome){0};
}

/* Unless every slot has finished an episode, those that have finished are the short ones. */
static gt_ppo_outcome outcome_at_round_end(const gt_ppo *ppo) {
    gt_moments returns = {0};
    gt_moments lengths = {0};
    for (int index = 0; index < ppo->vector.slots; index++) {
        const gt_ppo_outcome *latest = &ppo->slots[index].latest;
        if (latest->length == 0) {
            return ppo->last_logged;
        }
        gt_moments_add(&returns, latest->total_reward);
        gt_moments_add(&lengths, latest->length);
    }
    return (gt_ppo_outcome){.total_reward = returns.mean, .length = lengths.mean};
}

static void print_row(gt_ppo *ppo, const gt_ppo_row *row, gt_ppo_outcome outcome) {
    const bool has_episodes = outcome.length > 0;
    const gt_ppo_metrics *metrics = &row->metrics;
    const double cells[] = {
        has_episodes ? outcome.total_reward : NAN,
        has_episodes ? outcome.length : NAN,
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
    if (has_episodes) {
        ppo->last_logged = outcome;
    }
    if (has_episodes && ppo->restart == 0) {
        ppo->plan->monitor->score = outcome.total_reward;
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
        print_row(ppo, &rows[done],
                  outcome_of_row(ppo, &rows[done], ends_round && &rows[done] == last));
    }
    /* If a later row's episodes have all ended, that is because they were short. */
    for (; ends_round && done < waiting->count; done++) {
        print_row(ppo, &rows[done], outcome_at_round_end(ppo));
    }
    waiting->printed += done;
    waiting->count -= done;
    memmove(rows, &rows[done], (size_t)waiting->count * sizeof *rows);
}
