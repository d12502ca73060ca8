#include "harden/formula/best_split.h"

#include "base/floats.h"
#include "data/samples.h"

#include <string.h>

/* The bins of a line span this many standard deviations to either side of its mean. */
enum { BINS = 128 };
static const double SPAN = 3;
/* Lines are tried at this many angles, among that many of the best inputs. */
enum { ANGLES = 24, PAIRED_INPUTS = 6 };

typedef struct {
    gt_splitter *splitter;
    const float *const *samples;
    int count;
    int kept;
    int *totals, *taken; /* [actions]: of all the samples, and of those on the split's side */
} split_search;

gt_status gt_splitter_open(gt_splitter *splitter, int inputs, int actions, gt_arena *arena,
                           gt_error *error) {
    /* Two more rows of bins hold the totals, and those on a split's side. */
    *splitter = (gt_splitter){.inputs = inputs,
                              .actions = actions,
                              .moments = GT_NEW(arena, gt_moments, inputs),
                              .gains = GT_NEW(arena, double, inputs),
                              .bins = GT_NEW(arena, int, ((BINS + 2) * actions))};
    return gt_arena_check(arena, error);
}

static void fill_bins(const split_search *search, const gt_split *line) {
    const gt_splitter *splitter = search->splitter;
    memset(splitter->bins, 0, (size_t)((BINS + 1) * splitter->actions) * sizeof *splitter->bins);
    for (int index = 0; index < search->count; index++) {
        const float *sample = search->samples[index];
        const int bin =
            (int)gt_clamp((gt_split_margin(line, sample) / SPAN + 1) * BINS / 2, 0, BINS - 1);
        const int action = (int)sample[splitter->inputs + GT_SAMPLE_ACTION];
        splitter->bins[bin * splitter->actions + action]++;
        search->totals[action]++;
    }
}

static gt_found_split measure_side(const split_search *search) {
    gt_found_split found = {0};
    double size = 0;
    double squares[3] = {0}; /* on the side, on the other, and in all */
    for (int action = 0; action < search->splitter->actions; action++) {
        const double taken = search->taken[action];
        const double total = search->totals[action];
        found.action = taken > search->taken[found.action] ? action : found.action;
        size += taken;
        squares[0] += taken * taken;
        squares[1] += (total - taken) * (total - taken);
        squares[2] += total * total;
    }
    if (search->kept != GT_NONE) {
        found.gain = search->taken[found.action] - search->taken[search->kept];
    } else if (size > 0 && size < search->count) {
        found.gain =
            squares[0] / size + squares[1] / (search->count - size) - squares[2] / search->count;
    }
    return found;
}

/* Replaces `best` if a threshold on the line gains more. */
static void try_line(const split_search *search, gt_split line, gt_found_split *best) {
    const int actions = search->splitter->actions;
    fill_bins(search, &line);
    for (int side = -1; side <= 1; side += 2) {
        memset(search->taken, 0, (size_t)actions * sizeof *search->taken);
        for (int bins = 1; bins < BINS; bins++) {
            const int *bin = &search->splitter->bins[(side > 0 ? BINS - bins : bins - 1) * actions];
            for (int action = 0; action < actions; action++) {
                search->taken[action] += bin[action];
            }
            const gt_found_split found = measure_side(search);
            if (found.gain > best->gain) {
                *best = found;
                best->split =
                    (gt_split){.inputs = {line.inputs[0], line.inputs[1]},
                               .weights = {side * line.weights[0], side * line.weights[1]},
                               .constant = side * line.constant - SPAN * (1 - 2.0 * bins / BINS)};
            }
        }
    }
}

gt_split gt_line_at(const gt_moments *moments, int first, int second, double angle) {
    gt_split line = {.inputs = {first, second},
                     .weights = {cos(angle) / gt_moments_scale(&moments[first]),
                                 sin(angle) / gt_moments_scale(&moments[second])}};
    line.constant = -line.weights[0] * moments[first].mean - line.weights[1] * moments[second].mean;
    return line;
}

void gt_find_best_splits(gt_splitter *splitter, const float *const *samples, int count, int kept,
                         gt_found_split *found) {
    const int inputs = splitter->inputs;
    const split_search search = {.splitter = splitter,
                                 .samples = samples,
                                 .count = count,
                                 .kept = kept,
                                 .totals = &splitter->bins[BINS * splitter->actions],
                                 .taken = &splitter->bins[(BINS + 1) * splitter->actions]};
    memset(found, 0, GT_SPLIT_KINDS * sizeof *found);
    memset(splitter->moments, 0, (size_t)inputs * sizeof *splitter->moments);
    for (int i = 0; i < count * inputs; i++) {
        gt_moments_add(&splitter->moments[i % inputs], samples[i / inputs][i % inputs]);
    }
    for (int input = 0; input < inputs; input++) {
        gt_found_split own = {0};
        try_line(&search, gt_line_at(splitter->moments, input, input, 0), &own);
        splitter->gains[input] = own.gain;
        if (own.gain > found[GT_AXIS_SPLIT].gain) {
            found[GT_AXIS_SPLIT] = own;
        }
    }
    int paired[PAIRED_INPUTS];
    for (int i = 0; i < GT_MIN(PAIRED_INPUTS, inputs); i++) {
        paired[i] = gt_argmax(splitter->gains, inputs);
        splitter->gains[paired[i]] = -1;
        for (int step = 0; step < i * ANGLES; step++) {
            const double angle = (step % ANGLES + 0.5) * M_PI / ANGLES;
            try_line(&search,
                     gt_line_at(splitter->moments, paired[step / ANGLES], paired[i], angle),
                     &found[GT_OBLIQUE_SPLIT]);
        }
    }
}
