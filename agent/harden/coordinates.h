/* The numbers of rules as the coordinates of a search. The origin is the rules themselves, and a
 * standard normal point moves each sum by about its own standard deviation. Zeros have no
 * coordinate, so the rules get no longer. */
#ifndef GT_HARDEN_COORDINATES_H
#define GT_HARDEN_COORDINATES_H

#include "rules/evaluate.h"

/* One unit along it changes a term's weight, and a constant that makes up for the mean effect of
 * that change. So the sum turns about the mean of its inputs. */
typedef struct {
    int term, constant; /* indices of terms */
    double term_change, constant_change;
} gt_coordinate;

typedef struct {
    const gt_rules *origin;
    gt_coordinate *list;
    int count;
} gt_coordinates;

/* It keeps a copy of the rules. `profile` is theirs, on the states that they visit. */
gt_status gt_coordinates_init(gt_coordinates *coordinates, const gt_rules *rules,
                              const gt_profile *profile, gt_arena *arena, gt_error *error);

/* Gives `rules`, which must be a clone of the origin, the numbers at a point. point: [count] */
void gt_coordinates_place(const gt_coordinates *coordinates, const double *point, gt_rules *rules);

#endif
