#include "train/recurrent_growth.h"

#include "policy/recurrent/recurrent.h"
#include "policy/spec.h"

#include <math.h>
#include <string.h>

/* A split gets this share of a whole descent's updates. */
enum { SPLIT_SHARE = 4 };

typedef struct {
    gt_sequence_trainer *descender;
    gt_policy *policy;
    gt_arena *arena;
    const char *prefix;
    gt_text *log;
    double traffic[2 * GT_MAX_RECURRENT_GATES + 1]; /* each node's share of validation visits */
} grower;

static void record(const grower *own, const char *stage) {
    gt_text_add(own->log, "%s%s,%d,%lld", own->prefix, stage, gt_policy_conditions(own->policy),
                (long long)own->descender->updates);
    gt_text_add_cells(own->log, &own->descender->score, 1);
}

static gt_status count_traffic(grower *own, int index, gt_error *error) {
    const gt_sequences *blocks = &own->descender->data->validation;
    gt_arena arena = {0};
    gt_unroller sequence;
    const gt_status status = gt_unroller_init(&sequence, own->policy, own->descender->data->kernel,
                                              blocks->width, blocks->longest, &arena, error);
    if (status == GT_OK) {
        gt_recurrent_prepare(&sequence.work);
        for (const gt_sequence_batch *block = blocks->blocks;
             block < blocks->blocks + blocks->count; block++) {
            for (int step = 0; step < block->steps; step++) {
                gt_unroller_step(&sequence, block, step);
                gt_recurrent_count_traffic(&sequence.work);
            }
        }
        const double *counts = gt_recurrent_traffic(&sequence.work, index);
        for (int node = 0; node < ((gt_recurrent *)own->policy)->trees[index].topology.nodes;
             node++) {
            own->traffic[node] = counts[node] / counts[0];
        }
    }
    gt_arena_free(&arena);
    return status;
}

/* Sets the new gate and shakes its two leaves apart, and marks all three as free to move. */
static void unsettle(gt_recurrent *tree, int index, gt_random *random, bool *thawed) {
    const gt_topology *shape = &tree->trees[index].topology;
    const int gate = shape->gates - 1;
    const float *expected =
        tree->tables[GT_LEAF_EXPECTED].raw; /* validation would not mend noise in it */
    const int nodes[] = {gate, shape->children[gate].first, shape->children[gate].second};
    gt_recurrent_randomize_gate(tree, index, gate, random);
    for (int i = 0; i < GT_COUNT(nodes); i++) {
        const float spread = i == 0 ? 0 : 1 / sqrtf((float)shape->depth[nodes[i]]);
        gt_run_of_floats runs[GT_NODE_RUNS];
        const int count = gt_recurrent_node(tree, index, nodes[i], runs);
        for (const gt_run_of_floats *run = runs; run < runs + count; run++) {
            for (float *at = run->at; at < run->at + run->count; at++) {
                const ptrdiff_t place = at - tree->policy.parameters;
                const bool kept = tree->policy.is_weight[place] ||
                                  (at >= expected && at < tree->tables[GT_LEAF_HISTORY].raw);
                *at += kept ? 0 : spread * gt_random_normal(random);
                thawed[place] = true;
            }
        }
    }
}

static gt_status try_split(grower *own, int index, int leaf, bool *kept, gt_error *error) {
    gt_sequence_trainer *descender = own->descender;
    const double before = descender->score;
    gt_recurrent *grown = NULL;
    GT_TRY(gt_recurrent_split((gt_recurrent *)own->policy, index, leaf, own->arena, &grown, error));
    bool *thawed = GT_NEW(own->arena, bool, grown->policy.parameter_count);
    GT_TRY(gt_arena_check(own->arena, error));
    unsettle(grown, index, &descender->random, thawed);
    GT_TRY(gt_sequence_trainer_fit(
        descender, &grown->policy, descender->settings->fit.updates / SPLIT_SHARE,
        descender->settings->fit.growth == GT_GROWTH_LOCAL ? thawed : NULL, error));
    *kept = descender->score < before;
    if (*kept) {
        own->policy = &grown->policy;
        record(own, "split");
    } else {
        descender->score = before;
    }
    return GT_OK;
}

/* The busiest leaf goes first. */
static gt_status grow(grower *own, int index, gt_error *error) {
    const gt_settings *settings = own->descender->settings;
    bool settled[GT_MAX_RECURRENT_GATES + 1] = {false};
    for (int tries = 0; tries < settings->fit.splits; tries++) {
        const gt_topology *shape = &((gt_recurrent *)own->policy)->trees[index].topology;
        const double *traffic = &own->traffic[shape->gates];
        GT_TRY(count_traffic(own, index, error));
        int best = -1;
        for (int leaf = 0; leaf < shape->leaves; leaf++) {
            const bool open =
                !settled[leaf] && shape->depth[shape->gates + leaf] < settings->fit.max_depth;
            best = open && (best < 0 || traffic[leaf] > traffic[best]) ? leaf : best;
        }
        if (best < 0 || shape->gates == GT_MAX_RECURRENT_GATES) {
            break;
        }
        bool kept = false;
        GT_TRY(try_split(own, index, best, &kept, error));
        settled[best] = !kept;
    }
    return GT_OK;
}

/* Drops the rarest branch while it is too rare. */
static gt_status prune(grower *own, int index, gt_error *error) {
    for (;;) {
        gt_recurrent *tree = (gt_recurrent *)own->policy;
        const gt_topology *shape = &tree->trees[index].topology;
        GT_TRY(count_traffic(own, index, error));
        double least = own->descender->settings->fit.prune;
        int parent = -1;
        int kept = 0;
        for (int gate = 0; gate < shape->gates; gate++) {
            const int pair[] = {shape->children[gate].first, shape->children[gate].second};
            const int rarer = own->traffic[pair[1]] < own->traffic[pair[0]];
            if (own->traffic[pair[rarer]] < least) {
                least = own->traffic[pair[rarer]];
                parent = gate;
                kept = pair[!rarer];
            }
        }
        if (parent < 0) {
            return GT_OK;
        }
        GT_TRY(gt_recurrent_prune(tree, index, parent, kept, own->arena, &tree, error));
        own->policy = &tree->policy;
    }
}

static gt_status settle(grower *own, const char *stage, gt_error *error) {
    GT_TRY(gt_sequence_trainer_fit(own->descender, own->policy,
                                   own->descender->settings->fit.updates, NULL, error));
    record(own, stage);
    return GT_OK;
}

static gt_status learn(grower *own, gt_error *error) {
    GT_TRY(settle(own, "start", error));
    if (own->policy->kind != &gt_recurrent_class ||
        own->descender->settings->fit.growth == GT_GROWTH_OFF) {
        return GT_OK;
    }
    /* An RNN is a history tree of one leaf, and stays so. */
    const int trees = own->descender->settings->policy.history == GT_HISTORY_RNN_DT
                          ? 1
                          : ((gt_recurrent *)own->policy)->layout.tree_count;
    for (int index = trees - 1; index >= 0; index--) {
        GT_TRY(grow(own, index, error));
    }
    GT_TRY(settle(own, "grown", error));
    const gt_policy *whole = own->policy;
    for (int index = 0; index < trees; index++) {
        GT_TRY(prune(own, index, error));
    }
    return own->policy == whole ? GT_OK : settle(own, "pruned", error);
}

gt_status gt_fit_and_grow(gt_sequence_trainer *descender, gt_policy **policy, gt_arena *arena,
                          const char *prefix, gt_text *log, gt_error *error) {
    grower own = {descender, *policy, arena, prefix, log};
    const gt_status status = learn(&own, error);
    *policy = own.policy;
    return status;
}
