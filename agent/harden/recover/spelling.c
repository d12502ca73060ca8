#include "harden/recover/spelling.h"

typedef struct {
    const gt_library *library;
    gt_term_row *rows;
    int count;
    gt_spelt_hinge *hinges;
} speller;

/* The rows that may read a hinge: the caller's, and then the operands of the hinges. */
static int reader_count(const speller *pass) {
    return pass->count + 2 * GT_MAX_HINGES;
}

static gt_term_row *reader(const speller *pass, int index) {
    if (index < pass->count) {
        return &pass->rows[index];
    }
    index -= pass->count;
    return &pass->hinges[index / 2].operands[index % 2];
}

/* Replaces the hinge, in every reader, by factor * its new form + rest. */
static void substitute(const speller *pass, int term, double factor, const gt_term_row *rest) {
    for (int i = 0; i < reader_count(pass); i++) {
        gt_term_row *row = reader(pass, i);
        const double weight = row->weights[term];
        row->weights[term] = factor * weight;
        gt_row_add(row, weight, rest);
    }
}

/* How many readers would have term `other`, if `added` times their weight of the hinge went to it.
 * A constant is part of a threshold, and so is not counted. */
static int count_left(const speller *pass, int term, int other, double added) {
    int count = 0;
    for (int i = 0; i < reader_count(pass) && other != GT_CONSTANT_TERM; i++) {
        const double *weights = reader(pass, i)->weights;
        if (weights[term] != 0 && !gt_weights_match(weights[other], -added * weights[term])) {
            count++;
        }
    }
    return count;
}

/* For min() or max(), each term of the hinge's row goes to one operand or to the other. Returns how
 * many terms the readers are left with, and sets the operands and the `rest` for substitute(). */
static int split_operands(const speller *pass, int term, gt_spelt_hinge *spelt, gt_term_row *rest) {
    const gt_term_row *hinge = gt_library_hinge(pass->library, term);
    int left = 0;
    for (int other = 0; other < term; other++) {
        const double weight = hinge->weights[other];
        /* max(p - q, 0) is max(p, q) - q, and is also p - min(p, q). */
        const double rest_if_first = spelt->form == GT_SPELT_MAX ? 0 : weight;
        const double rest_if_second = weight - rest_if_first;
        const int if_first = count_left(pass, term, other, rest_if_first);
        const int if_second = count_left(pass, term, other, rest_if_second);
        const bool is_second = other == GT_CONSTANT_TERM || if_second < if_first;
        spelt->operands[is_second ? 1 : 0].weights[other] = is_second ? -weight : weight;
        rest->weights[other] = is_second ? rest_if_second : rest_if_first;
        left += GT_MIN(if_first, if_second);
    }
    return left;
}

static void spell_alone(const speller *pass, int term, gt_spelt_hinge *best) {
    const gt_term_row *hinge = gt_library_hinge(pass->library, term);
    gt_spelt_hinge chosen = {.form = GT_SPELT_ABS, .operands = {*hinge}};
    gt_term_row best_rest = {0};
    gt_row_add(&best_rest, 0.5, hinge);
    double factor = 0.5;
    int fewest = 0;
    for (int other = 0; other < term; other++) {
        fewest += count_left(pass, term, other, best_rest.weights[other]);
    }
    for (int form = GT_SPELT_MIN; form <= GT_SPELT_MAX; form++) {
        gt_spelt_hinge spelt = {.form = (gt_hinge_form)form};
        gt_term_row rest = {0};
        const int left = split_operands(pass, term, &spelt, &rest);
        if (left < fewest) {
            chosen = spelt;
            best_rest = rest;
            factor = form == GT_SPELT_MAX ? 1 : -1;
            fewest = left;
        }
    }
    substitute(pass, term, factor, &best_rest);
    *best = chosen;
}

static bool is_read(const speller *pass, int term) {
    for (int i = 0; i < reader_count(pass); i++) {
        if (reader(pass, i)->weights[term] != 0) {
            return true;
        }
    }
    return false;
}

/* Two parallel hinges are a clip if every reader has them with opposite weights. */
static bool form_a_clip(const speller *pass, int term, int other) {
    if (gt_row_ratio(gt_library_hinge(pass->library, term),
                     gt_library_hinge(pass->library, other)) == 0) {
        return false;
    }
    for (int i = 0; i < reader_count(pass); i++) {
        const double *weights = reader(pass, i)->weights;
        if (!gt_weights_match(weights[term], -weights[other])) {
            return false;
        }
    }
    return true;
}

/* max(u - low, 0) - max(u - high, 0) is clip(u) - low. */
static void spell_clip(const speller *pass, int term, int other, gt_spelt_hinge *clip) {
    const gt_term_row *hinge = gt_library_hinge(pass->library, term);
    const double own = -hinge->weights[GT_CONSTANT_TERM];
    const double others = -gt_library_hinge(pass->library, other)->weights[GT_CONSTANT_TERM];
    const double sign = own < others ? 1 : -1;
    gt_term_row rest = {0};
    substitute(pass, other, 0, &rest);
    rest.weights[GT_CONSTANT_TERM] = -sign * fmin(own, others);
    substitute(pass, term, sign, &rest);
    *clip = (gt_spelt_hinge){.form = GT_SPELT_CLIP,
                             .operands = {*hinge},
                             .low = fmin(own, others),
                             .high = fmax(own, others)};
    clip->operands[0].weights[GT_CONSTANT_TERM] = 0;
}

/* Spelling the hinges within a clip may have given it a constant, which moves out of it. */
static void move_constant_out(const speller *pass, int term, gt_spelt_hinge *clip) {
    gt_term_row rest = {0};
    rest.weights[GT_CONSTANT_TERM] = clip->operands[0].weights[GT_CONSTANT_TERM];
    clip->operands[0].weights[GT_CONSTANT_TERM] = 0;
    clip->low = gt_add_weights(clip->low, -rest.weights[GT_CONSTANT_TERM]);
    clip->high = gt_add_weights(clip->high, -rest.weights[GT_CONSTANT_TERM]);
    substitute(pass, term, 1, &rest);
}

void gt_spell_hinges(const gt_library *library, gt_term_row *rows, int count,
                     gt_spelt_hinge *hinges) {
    const speller pass = {.library = library, .rows = rows, .count = count, .hinges = hinges};
    const int first_hinge = gt_library_first_hinge(library);
    memset(hinges, 0, GT_MAX_HINGES * sizeof *hinges);
    /* A hinge reads only earlier ones, so its operands are known by the time that those are spelt.
     */
    for (int term = library->term_count - 1; term >= first_hinge; term--) {
        if (!is_read(&pass, term)) {
            continue;
        }
        int other = term - 1;
        while (other >= first_hinge && !form_a_clip(&pass, term, other)) {
            other--;
        }
        if (other >= first_hinge) {
            spell_clip(&pass, term, other, &hinges[term - first_hinge]);
        } else {
            spell_alone(&pass, term, &hinges[term - first_hinge]);
        }
    }
    for (int term = first_hinge; term < library->term_count; term++) {
        if (hinges[term - first_hinge].form == GT_SPELT_CLIP) {
            move_constant_out(&pass, term, &hinges[term - first_hinge]);
        }
    }
}
