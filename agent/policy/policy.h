/* The one interface through which trainers see trees and networks alike. A policy is read-only
 * while it runs, and all scratch memory lies in a workspace that is sized once. */
#ifndef GT_POLICY_POLICY_H
#define GT_POLICY_POLICY_H

#include "base/random.h"
#include "env/spaces.h"
#include "tree/kernel.h"

struct gt_model;
struct gt_rules;
typedef struct gt_policy_class gt_policy_class;

/* The first member of each kind's own struct. */
typedef struct {
    const gt_policy_class *kind;
    int inputs;
    int outputs; /* action probabilities, or a critic's one value */
    int parameter_count;
    float *parameters;
    bool *is_weight; /* [parameter_count]: whether it multiplies an input, so that L1 applies */
    /* Numbers that it carries from one step to the next. It reads them before its inputs, as zeros
     * at first, and writes them after its outputs. */
    int memory;
} gt_policy;

typedef struct {
    const gt_policy *policy;
    const gt_kernel *kernel;
    const gt_row *input; /* [memory + inputs + the trainer's own rows] */
    gt_row *gathered;    /* where records are made into that */
    gt_row *mask;        /* 1 where a lane holds a sample, else 0 */
    gt_row *output;      /* [outputs + memory] */
    gt_row *d_output;    /* likewise, zero where the mask is; backward may overwrite it */
    gt_row *d_input;     /* [memory + inputs], of which backward adds to the memory's */
    void *scratch;
} gt_workspace;

struct gt_policy_class {
    const char *name;
    /* Whether it is rules: it has no soft inference mode and no gradient, and its inputs and
     * outputs are in the task's own units. */
    bool is_hard;
    /* The rules that the model's hard inference mode follows. NULL for a policy that has none. */
    gt_status (*to_rules)(const struct gt_model *model, gt_arena *arena, struct gt_rules **rules,
                          gt_error *error);
    /* Takes on the actions of another task, or refuses. NULL if its outputs are fixed. */
    gt_status (*bind_actions)(gt_policy *policy, const gt_spaces *spaces, const char *name,
                              gt_error *error);
    /* Its loss at one step of a sequence, whose context is a gt_sequence_loss_terms. NULL stands
     * for gt_action_loss(). */
    double (*sequence_loss)(void *context, gt_workspace *work);
    void (*randomize)(gt_policy *policy, gt_random *random);
    json_t *(*to_json)(const gt_policy *policy);
    /* Input i becomes what input order[i] was. */
    void (*reorder)(gt_policy *policy, const int *order);

    /* Learning, a tile at a time. `prepare` follows any change of the parameters. */
    void *(*allocate)(const gt_policy *policy, gt_arena *arena);
    void (*prepare)(gt_workspace *work);
    void (*forward)(gt_workspace *work);
    void (*backward)(gt_workspace *work);
    /* Writes the gradient of the tiles since the last call. */
    void (*collect)(gt_workspace *work, float *gradient);
    /* NULL without gates. `tally` counts a tile after `forward`. `split_penalty` is the penalty of
     * the counted tiles, and adds its gradient to every `backward` up to the next `prepare`. */
    void (*count_traffic)(gt_workspace *work);
    double (*split_penalty)(gt_workspace *work, double strength);

    /* Acting, one input at a time in double precision. Scratch memory from `allocate_inference`
     * serves until the parameters change. */
    void *(*allocate_inference)(const gt_policy *policy, gt_arena *arena);
    void (*infer)(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output);
};

enum { GT_MAX_PARAMETERS = 1 << 22 };

/* Gives a policy whose other fields are set its parameters, all zero. */
gt_status gt_policy_allocate(gt_policy *policy, int64_t parameter_count, gt_arena *arena,
                             gt_error *error);

/* Marks the parameters of a map as weights, apart from its biases. */
void gt_policy_mark_weights(gt_policy *policy, gt_affine map);

/* In each of the map's rows, weight i becomes what weight order[i] was. */
void gt_affine_reorder(gt_affine map, const int *order);

gt_status gt_policy_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_policy **policy, gt_error *error);

/* A list of `rows` lists of `columns` numbers, and back. */
json_t *gt_matrix_to_json(const float *values, int rows, int columns);
gt_status gt_matrix_from_json(const json_t *object, const char *name, float *values, int rows,
                              int columns, gt_error *error);

/* A tree's "children". */
json_t *gt_children_to_json(const gt_topology *shape);
gt_status gt_children_from_json(const json_t *object, gt_arena *arena, int *gates,
                                const gt_children **children, gt_error *error);

#endif
