#include "harden/gradient/fisher.h"

#include "base/linear_system.h"
#include "rules/tape.h"

#include <float.h>
#include <string.h>

/* The diagonal is raised by this share, so that inputs that are nearly alike get no huge weights.
 */
static const double DAMPING = 2e-4;

typedef struct {
    gt_rules *rules;
    gt_arena arena;
    int *terms; /* [size]: the numbers that move */
    int size;
    double *matrix;   /* [size][size], the lower triangle */
    double *gradient; /* [size]: the derivatives of the actions times the samples' labels */
} fisher_system;

static void list_terms(void *context, gt_sum sum) {
    fisher_system *system = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        if (gt_term_is_tunable(system->rules, sum, i)) {
            system->terms[system->size++] = i;
        }
    }
}

/* derivatives: [term_count], which it clears   nonzero, values: [size], as scratch memory */
static void add_action(fisher_system *system, double *derivatives, double scale, double change,
                       int *nonzero, double *values) {
    int count = 0;
    for (int i = 0; i < system->size; i++) {
        if (derivatives[system->terms[i]] == 0) {
            continue;
        }
        const double value = derivatives[system->terms[i]] / scale;
        nonzero[count] = i;
        values[count++] = value;
        system->gradient[i] += value * change / scale;
        double *row = &system->matrix[i * system->size];
        for (int j = 0; j < count; j++) {
            row[nonzero[j]] += value * values[j];
        }
    }
    memset(derivatives, 0, (size_t)system->rules->term_count * sizeof *derivatives);
}

static gt_status build(fisher_system *system, const double *scales, const gt_samples *samples,
                       gt_error *error) {
    gt_arena *arena = &system->arena;
    const gt_rules *rules = system->rules;
    system->terms = GT_NEW(arena, int, rules->term_count);
    GT_TRY(gt_arena_check(arena, error));
    gt_rules_visit_sums(rules, list_terms, system);

    const int size = system->size;
    system->matrix = GT_NEW(arena, double, (size * size));
    system->gradient = GT_NEW(arena, double, size);
    double *derivatives = GT_NEW(arena, double, rules->term_count);
    int *nonzero = GT_NEW(arena, int, size);
    double *values = GT_NEW(arena, double, size);
    gt_tape tape;
    GT_TRY(gt_tape_open(&tape, rules, arena, error));
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        gt_tape_run(&tape, sample, GT_NONE);
        for (int k = 0; k < rules->outputs; k++) {
            gt_tape_action_gradient(&tape, k, derivatives);
            add_action(system, derivatives, scales[k],
                       sample[samples->inputs + GT_SAMPLE_SCORES + k], nonzero, values);
        }
    }
    for (int i = 0; i < size; i++) {
        double *diagonal = &system->matrix[i * size + i];
        *diagonal = *diagonal > 0 ? *diagonal * (1 + DAMPING) : 0;
    }
    return GT_OK;
}

static double *weight_of(const fisher_system *system, int index) {
    return &system->rules->terms[system->terms[index]].weight;
}

static gt_status take_step(fisher_system *system, int samples, double rate, double max_distance,
                           gt_error *error) {
    double *step = GT_NEW(&system->arena, double, system->size);
    GT_TRY(gt_arena_check(&system->arena, error));
    memcpy(step, system->gradient, (size_t)system->size * sizeof *step);
    gt_solve_positive_definite(system->matrix, step, system->size, DBL_MIN);
    double squared_distance = 0;
    for (int i = 0; i < system->size; i++) {
        squared_distance += step[i] * system->gradient[i] / samples;
    }
    rate = fmin(rate, max_distance / sqrt(squared_distance));
    for (int i = 0; i < system->size; i++) {
        const double moved = *weight_of(system, i) + rate * step[i];
        /* A weight of 0 would drop its term, which is the business of pruning. */
        if (isfinite(moved) && moved != 0) {
            *weight_of(system, i) = moved;
        }
    }
    return GT_OK;
}

gt_status gt_fisher_step(gt_rules *rules, const double *scales, const gt_samples *changes,
                         double rate, double max_distance, gt_error *error) {
    fisher_system system = {.rules = rules};
    gt_status status = build(&system, scales, changes, error);
    if (status == GT_OK) {
        status = take_step(&system, changes->count, rate, max_distance, error);
    }
    gt_arena_free(&system.arena);
    return status;
}

/* ---- Pruning ---- */

typedef struct {
    fisher_system system;
    bool *is_free;  /* [size]: whether it may still move or go */
    double *column; /* [size]: scratch */
} weight_pruner;

/* A sum whose readers can undo its scale would seem to shrink to nothing for free. So its
 * weightiest term stays as it is, and goes only when nothing reads the sum any more. */
static void pin_scale(weight_pruner *pruner, gt_sum sum) {
    const fisher_system *system = &pruner->system;
    int pinned = GT_NONE;
    double largest = 0;
    for (int i = 0; i < system->size; i++) {
        const double effect = system->matrix[i * system->size + i] * pow(*weight_of(system, i), 2);
        const int term = system->terms[i];
        if (term >= sum.first && term < sum.first + sum.count - 1 && effect > largest) {
            pinned = i;
            largest = effect;
        }
    }
    if (pinned != GT_NONE) {
        pruner->is_free[pinned] = false;
    }
}

static void pin_operands(void *context, gt_sum sum) {
    weight_pruner *pruner = context;
    const gt_rules *rules = pruner->system.rules;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(rules, rules->terms[i]);
        if (operation) {
            pin_scale(pruner, operation->operands[0]);
        }
    }
}

static void pin_feature(void *context, int index) {
    weight_pruner *pruner = context;
    const gt_statement *statement = &pruner->system.rules->statements[index];
    if (statement->kind == GT_ASSIGN) {
        pin_scale(pruner, statement->value);
    }
}

/* One step of Gauss-Jordan elimination on the symmetric matrix. Once every free number has had
 * one, their entries are those of minus the inverse. A second one takes a number out again. */
static void sweep(weight_pruner *pruner, int pivot) {
    const int size = pruner->system.size;
    double *matrix = pruner->system.matrix;
    double *column = pruner->column;
    memcpy(column, &matrix[pivot * size], (size_t)size * sizeof *column);
    for (int i = 0; i < size; i++) {
        const double factor = column[i] / column[pivot];
        for (int j = 0; j < size; j++) {
            matrix[i * size + j] -= factor * column[j];
        }
    }
    for (int i = 0; i < size; i++) {
        matrix[i * size + pivot] = matrix[pivot * size + i] = column[i] / column[pivot];
    }
    matrix[pivot * size + pivot] = -1 / column[pivot];
}

/* The free number whose loss changes the actions least, or GT_NONE. */
static int least_salient(const weight_pruner *pruner) {
    const fisher_system *system = &pruner->system;
    int least = GT_NONE;
    double lowest = INFINITY;
    for (int i = 0; i < system->size; i++) {
        if (pruner->is_free[i]) {
            const double saliency =
                pow(*weight_of(system, i), 2) / -system->matrix[i * system->size + i];
            if (saliency < lowest) {
                least = i;
                lowest = saliency;
            }
        }
    }
    return least;
}

static void remove_number(weight_pruner *pruner, int removed) {
    const fisher_system *system = &pruner->system;
    const double *row = &system->matrix[removed * system->size];
    const double factor = *weight_of(system, removed) / row[removed];
    for (int i = 0; i < system->size; i++) {
        if (pruner->is_free[i]) {
            *weight_of(system, i) -= factor * row[i];
        }
    }
    *weight_of(system, removed) = 0;
    pruner->is_free[removed] = false;
    sweep(pruner, removed);
}

static gt_status prune(weight_pruner *pruner, const double *scales, const gt_samples *states,
                       int count, gt_error *error) {
    fisher_system *system = &pruner->system;
    GT_TRY(build(system, scales, states, error));
    const int size = system->size;
    pruner->is_free = GT_NEW(&system->arena, bool, size);
    pruner->column = GT_NEW(&system->arena, double, size);
    GT_TRY(gt_arena_check(&system->arena, error));
    for (int i = 0; i < size; i++) {
        pruner->is_free[i] = system->matrix[i * size + i] > 0;
        for (int j = 0; j < i; j++) {
            system->matrix[j * size + i] = system->matrix[i * size + j];
        }
    }
    gt_rules_visit_sums(system->rules, pin_operands, pruner);
    gt_rules_visit(system->rules, system->rules->first, pin_feature, pruner);
    for (int i = 0; i < size; i++) {
        if (pruner->is_free[i]) {
            sweep(pruner, i);
        }
    }
    for (int next = least_salient(pruner); count > 0 && next != GT_NONE;
         next = least_salient(pruner)) {
        remove_number(pruner, next);
        count--;
    }
    return GT_OK;
}

gt_status gt_fisher_prune(gt_rules *rules, const double *scales, const gt_samples *states,
                          int count, gt_error *error) {
    weight_pruner pruner = {.system.rules = rules};
    const gt_status status = prune(&pruner, scales, states, count, error);
    gt_arena_free(&pruner.system.arena);
    return status;
}
