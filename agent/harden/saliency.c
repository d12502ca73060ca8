#include "harden/saliency.h"

#include "base/floats.h"
#include "harden/taped_loss.h"

#include <string.h>

enum { HARM_STATES = 3000, ERROR_STATES = 5000 };
/* The density of a margin at 0 is measured within this many of its standard deviations. */
static const double BANDWIDTH = 0.3;

typedef struct {
    gt_taped_loss loss;
    double *gradient; /* [term_count]: of one margin or action */
} saliency_pass;

static gt_status open_pass(saliency_pass *pass, const gt_evaluator *evaluator,
                           const gt_rules *rules, const gt_samples *states, int max_states,
                           gt_arena *arena, gt_error *error) {
    pass->gradient = GT_NEW(arena, double, rules->term_count);
    return gt_taped_loss_open(&pass->loss, rules, evaluator->spaces, states, max_states, arena,
                              error);
}

static void clear_gradient(const saliency_pass *pass) {
    memset(pass->gradient, 0, (size_t)pass->loss.rules->term_count * sizeof *pass->gradient);
}

/* How far an edit moves the margin or the action whose gradient the pass holds. */
static double shift_of(const saliency_pass *pass, const gt_edit *edit) {
    const gt_term *terms = pass->loss.rules->terms;
    const bool is_made_up =
        terms[edit->term].variable != GT_CONSTANT && terms[edit->constant].weight != 0;
    const double made_up = is_made_up ? edit->mean * pass->gradient[edit->constant] : 0;
    return terms[edit->term].weight * (made_up - pass->gradient[edit->term]);
}

/* A shift flips the condition in as many states as its size times the margin's density at 0. */
static void add_condition_harms(saliency_pass *pass, const gt_taped_condition *taped,
                                const float *state, double loss, gt_edit *edits, int count) {
    const double reach = BANDWIDTH * gt_moments_scale(&pass->loss.margins[taped->condition]);
    if (!(fabs(taped->margin) < reach)) {
        return;
    }
    const double stake = fabs(gt_taped_loss_flipped(&pass->loss, state, taped->condition) - loss);
    if (!(stake > 0)) {
        return;
    }
    gt_tape_margin_gradient(&pass->loss.tape, taped, pass->gradient);
    for (int i = 0; i < count; i++) {
        edits[i].cost += stake / (2 * reach) * fabs(shift_of(pass, &edits[i]));
    }
    clear_gradient(pass);
}

static void add_action_harms(saliency_pass *pass, int dimension, gt_edit *edits, int count) {
    gt_tape *tape = &pass->loss.tape;
    if (gt_tape_clipped_action(tape, dimension) != tape->actions[dimension]) {
        return;
    }
    gt_tape_action_gradient(tape, dimension, pass->gradient);
    for (int i = 0; i < count; i++) {
        const double shift = shift_of(pass, &edits[i]);
        edits[i].cost += pass->loss.action_weights[dimension] * shift * shift;
    }
    clear_gradient(pass);
}

static void estimate_harms(saliency_pass *pass, gt_edit *edits, int count) {
    gt_taped_loss *loss = &pass->loss;
    for (int i = 0; i < count; i++) {
        edits[i].cost = 0;
    }
    gt_taped_loss_measure(loss);
    for (int index = 0; index < loss->sample_count; index++) {
        const float *state = gt_taped_loss_sample(loss, index);
        const double own_loss = gt_taped_loss_run(loss, state);
        for (int i = 0; i < loss->tape.condition_count; i++) {
            add_condition_harms(pass, &loss->tape.conditions[i], state, own_loss, edits, count);
        }
        for (int k = 0; loss->spaces->continuous && k < loss->rules->outputs; k++) {
            add_action_harms(pass, k, edits, count);
        }
    }
    for (int i = 0; i < count; i++) {
        /* A NaN could not be sorted. */
        edits[i].cost =
            isnan(edits[i].cost) ? INFINITY : edits[i].cost / GT_MAX(1, loss->sample_count);
    }
}

gt_status gt_estimate_harms(const gt_evaluator *evaluator, const gt_rules *rules,
                            const gt_samples *states, gt_edit *edits, int count, gt_error *error) {
    if (count == 0) {
        return GT_OK;
    }
    gt_arena arena = {0};
    saliency_pass pass;
    const gt_status status = open_pass(&pass, evaluator, rules, states, HARM_STATES, &arena, error);
    if (status == GT_OK) {
        estimate_harms(&pass, edits, count);
    }
    gt_arena_free(&arena);
    return status;
}

/* A sum's error in a state is how far, and in which direction, its constant should move there. */
typedef struct {
    saliency_pass pass;
    const gt_moments *inputs;
    gt_sum *sums; /* [sum_count]: those that may get an input */
    int sum_count;
    double *products; /* [sum_count][inputs]: of the errors with the centred inputs */
    double *squares;  /* [sum_count]: of the errors */
} input_screen;

static void list_sum(input_screen *screen, gt_sum sum) {
    const gt_rules *rules = screen->pass.loss.rules;
    /* A lone feature gets its terms where it is assigned. */
    const bool is_feature =
        gt_sum_is_name(rules, sum) && gt_sum_only_variable(rules, sum)->variable >= rules->inputs;
    if (!is_feature && !gt_sum_is_number(rules, sum)) {
        screen->sums[screen->sum_count++] = sum;
    }
}

static void list_statement_sums(void *context, int statement) {
    input_screen *screen = context;
    gt_sum sum;
    for (int i = 0; gt_statement_sum(screen->pass.loss.rules, statement, i, &sum); i++) {
        list_sum(screen, sum);
    }
}

/* `error` is that of the margin or the action whose gradient the pass holds. */
static void add_error(input_screen *screen, const float *state, double error) {
    const int inputs = screen->pass.loss.rules->inputs;
    for (int index = 0; index < screen->sum_count; index++) {
        const gt_sum sum = screen->sums[index];
        const double own = error * screen->pass.gradient[sum.first + sum.count - 1];
        screen->squares[index] += own * own;
        for (int i = 0; own != 0 && i < inputs; i++) {
            screen->products[index * inputs + i] += own * (state[i] - screen->inputs[i].mean);
        }
    }
    clear_gradient(&screen->pass);
}

static void add_errors(input_screen *screen, const float *state) {
    gt_taped_loss *loss = &screen->pass.loss;
    gt_tape *tape = &loss->tape;
    const double own_loss = gt_taped_loss_run(loss, state);
    for (int i = 0; own_loss > 0 && i < tape->condition_count; i++) {
        const gt_taped_condition *taped = &tape->conditions[i];
        const double gain = own_loss - gt_taped_loss_flipped(loss, state, taped->condition);
        if (gain > 0) {
            const double scale = gt_moments_scale(&loss->margins[taped->condition]);
            gt_tape_margin_gradient(tape, taped, screen->pass.gradient);
            add_error(screen, state, -copysign(gain, taped->margin) / scale);
        }
    }
    for (int k = 0; loss->spaces->continuous && k < loss->rules->outputs; k++) {
        const double error = gt_taped_loss_target(loss, state, k) - gt_tape_clipped_action(tape, k);
        gt_tape_action_gradient(tape, k, screen->pass.gradient);
        add_error(screen, state, loss->action_weights[k] * error);
    }
}

/* Turns the products into the sizes of correlations, and takes the largest. */
static int take_best_inputs(input_screen *screen, gt_missing_input *found, int wanted) {
    const int inputs = screen->pass.loss.rules->inputs;
    const int size = screen->sum_count * inputs;
    for (int i = 0; i < size; i++) {
        const double scale =
            sqrt(screen->squares[i / inputs]) * gt_moments_std(&screen->inputs[i % inputs]);
        screen->products[i] = scale > 0 ? fabs(screen->products[i]) / scale : 0;
    }
    int count = 0;
    while (count < GT_MIN(wanted, size)) {
        const int best = gt_argmax(screen->products, size);
        if (!(screen->products[best] > 0)) {
            break;
        }
        screen->products[best] = 0;
        found[count++] =
            (gt_missing_input){.sum = screen->sums[best / inputs], .input = best % inputs};
    }
    return count;
}

static gt_status screen_inputs(input_screen *screen, gt_arena *arena, gt_missing_input *found,
                               int *count, gt_error *error) {
    gt_taped_loss *loss = &screen->pass.loss;
    const gt_rules *rules = loss->rules;
    screen->sums = GT_NEW(arena, gt_sum, rules->term_count);
    GT_TRY(gt_arena_check(arena, error));
    gt_rules_visit(rules, rules->first, list_statement_sums, screen);
    screen->products = GT_NEW(arena, double, (screen->sum_count * rules->inputs));
    screen->squares = GT_NEW(arena, double, screen->sum_count);
    GT_TRY(gt_arena_check(arena, error));
    gt_taped_loss_measure(loss);
    for (int index = 0; index < loss->sample_count; index++) {
        add_errors(screen, gt_taped_loss_sample(loss, index));
    }
    *count = take_best_inputs(screen, found, *count);
    return GT_OK;
}

gt_status gt_find_missing_inputs(const gt_evaluator *evaluator, const gt_rules *rules,
                                 const gt_samples *states, const gt_moments *inputs,
                                 gt_missing_input *found, int *count, gt_error *error) {
    gt_arena arena = {0};
    input_screen screen = {.inputs = inputs};
    gt_status status =
        open_pass(&screen.pass, evaluator, rules, states, ERROR_STATES, &arena, error);
    if (status == GT_OK) {
        status = screen_inputs(&screen, &arena, found, count, error);
    }
    gt_arena_free(&arena);
    return status;
}
