/* The one interface through which trainers, actors and exports see every kind of policy. A policy
 * is read-only while it runs, and all scratch memory lies in a workspace that is sized once.
 *
 * A kind of policy is a folder that fills in a gt_policy_class, and a row in registry.c. */
#ifndef GT_POLICY_POLICY_H
#define GT_POLICY_POLICY_H

#include "base/json.h"
#include "base/random.h"
#include "env/spaces.h"
#include "tree/kernel.h"

struct gt_model;
struct gt_rules;
typedef struct gt_policy_class gt_policy_class;

/* This is the first member of each kind's own struct. */
typedef struct {
    const gt_policy_class *kind;
    int inputs;
    int outputs; /* action probabilities, the means of a continuous action, or a critic's value */
    int parameter_count;
    float *parameters;
    bool *is_weight; /* [parameter_count]: whether it multiplies an input, so that L1 applies */
    /* How many numbers it carries from one step to the next. It reads them before its inputs, and
     * writes them after its outputs. */
    int memory;
    const double *start; /* [memory]: those at an episode's start, or NULL for zeros */
} gt_policy;

/* The buffers of a forward and backward pass over one tile of samples. A row holds one quantity
 * for every sample of the tile, and a name that starts with d_ is the loss's derivative. */
typedef struct {
    const gt_policy *policy;
    const gt_kernel *kernel;
    const gt_row *input; /* [memory + inputs + the rows that the loss needs] */
    gt_row *gathered;    /* holds `input` when the samples do not come as tiles already */
    gt_row *mask;        /* [1]: 1 where a lane holds a sample, else 0 */
    gt_row *output;      /* [outputs + memory] */
    gt_row *unmasked;    /* [outputs]: the probabilities before an action mask */
    gt_row *d_output;    /* [outputs + memory], 0 where the mask is; `backward` may overwrite it */
    gt_row *d_input;     /* [memory + inputs]; `backward` adds to the memory's rows */
    void *scratch;       /* what the class's `allocate` returned */
    /* `forward` need fill only this many lanes. It is GT_TILE wherever `backward` follows. */
    int used_lanes;
} gt_workspace;

/* What a new policy is built for. */
typedef struct {
    const gt_policy_settings *settings;
    const gt_spaces *spaces;
    /* Whether it is for `fit`, which has settings of its own, and builds sdt:3 as a recurrent tree.
     */
    bool for_sequences;
    /* How many of the first inputs have next values that it can learn to predict. */
    int predictable_inputs;
} gt_policy_request;

/* Whether a model file with this kind of policy has a "table", which describes patients' visits. */
typedef enum { GT_TABLE_OPTIONAL, GT_TABLE_FORBIDDEN } gt_table_use;

/* Each hook's comment ends by saying whether it may be NULL. */
struct gt_policy_class {
    /* The policy's "kind" in a model file. */
    const char *name;
    /* Whether it is rules. A hard policy has no soft inference mode and no gradient, and its
     * inputs and outputs are in the task's own units. */
    bool is_hard;
    gt_table_use table_use;

    /* ---- Name and size ---- */

    /* Returns the part of its short name before the colon, such as "cdt". Never NULL. */
    const char *(*family)(const gt_policy *policy);
    /* Adds the rest of its short name, such as ":2+3". If NULL, the family is the whole name. */
    void (*print_shape)(const gt_policy *policy, gt_text *text);
    /* Counts its gates or comparisons. If NULL, it has none. */
    int (*count_conditions)(const gt_policy *policy);
    /* Counts the first inputs whose next values it predicts. If NULL, it predicts none. */
    int (*count_predicted_inputs)(const gt_policy *policy);

    /* ---- Building and storing ---- */

    /* Builds the policy that request->settings->spec names, with zeros for parameters. If the
     * name is not one of this kind's, it returns GT_OK and leaves *policy alone. If NULL, --policy
     * cannot name this kind. */
    gt_status (*from_spec)(const gt_policy_request *request, gt_arena *arena, gt_policy **policy,
                           gt_error *error);
    /* Draws the initial parameters. NULL only if it is hard. */
    void (*randomize)(gt_policy *policy, gt_random *random);
    /* Follows `randomize` on a task. It changes the parameters so that some of the memory fades
     * slowly, or no gradient would reach what was seen many steps ago. May be NULL. */
    void (*lengthen_memory)(gt_policy *policy);
    /* These write and read the "policy" object of a model file. Never NULL. */
    json_t *(*to_json)(const gt_policy *policy);
    gt_status (*from_json)(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                           gt_policy **policy, gt_error *error);
    /* Input i becomes what input order[i] was. In a soft policy, -1 gives it weights of 0. Never
     * NULL. */
    void (*reorder)(gt_policy *policy, const int *order);
    /* Builds a copy that has `inputs` inputs, and weights of 0 for the new ones, which come last.
     * If NULL, and it is not hard, --define is refused for it. */
    gt_status (*add_inputs)(const gt_policy *policy, int inputs, gt_arena *arena, gt_policy **wider,
                            gt_error *error);
    /* Takes on the actions of another task, or refuses. If NULL, its outputs are fixed. */
    gt_status (*bind_actions)(gt_policy *policy, const gt_spaces *spaces, const char *name,
                              gt_error *error);

    /* ---- Acting, on one input at a time in double precision. The first two are never NULL. ----
     */

    /* Returns scratch memory for `infer`, which is valid until the parameters change. */
    void *(*allocate_inference)(const gt_policy *policy, gt_arena *arena);
    /* x: [memory + inputs]   output: [outputs + memory] */
    void (*infer)(const gt_policy *policy, gt_mode mode, void *scratch, const double *x,
                  double *output);
    /* Follows `infer`, and changes its output to what the policy gives among the allowed actions.
     * If NULL, gt_probabilities_mask() does that. allowed: [outputs] */
    void (*apply_mask)(const gt_policy *policy, const void *scratch, const uint8_t *allowed,
                       double *output);

    /* ---- Learning, on one tile at a time. The first five are NULL only if it is hard. ---- */

    /* Returns work->scratch. */
    void *(*allocate)(const gt_policy *policy, gt_arena *arena);
    /* Computes what depends on the parameters alone. It follows any change of them. */
    void (*prepare)(gt_workspace *work);
    /* Fills work->output from work->input. */
    void (*forward)(gt_workspace *work);
    /* Accumulates the gradient of the last forward pass from work->d_output. */
    void (*backward)(gt_workspace *work);
    /* Writes the accumulated gradient, and clears it. gradient: [parameter_count] */
    void (*collect)(gt_workspace *work, float *gradient);
    /* `count_traffic` follows `forward`, and adds up the probability that reached each node.
     * `split_penalty` returns the penalty on uneven splits of the counted tiles, and adds its
     * gradient to every `backward` up to the next `prepare`. If both are NULL, it has no gates. */
    void (*count_traffic)(gt_workspace *work);
    double (*split_penalty)(gt_workspace *work, double strength);
    /* Its loss at one step of a sequence, whose context is a gt_sequence_loss_terms. If NULL, the
     * loss is gt_action_loss(). */
    double (*sequence_loss)(void *context, gt_workspace *work);

    /* ---- Export. Where one of these is NULL, the user's request is refused. ---- */

    /* Builds the rules that the model's hard inference mode follows. */
    gt_status (*to_rules)(const struct gt_model *model, gt_arena *arena, struct gt_rules **rules,
                          gt_error *error);
    /* These add the kind's part of a program, within the frame that agent/export writes, and with
     * the help of emit.h. A hard policy writes its whole function. A soft one writes its numbers
     * and a function from normalised inputs to its outputs: `_scores(x)` in Python, and
     * `score(x, scores)` in C. With memory it is `_step(state, x)`, which returns the next state
     * too. */
    void (*export_python)(const struct gt_model *model, gt_mode mode, gt_text *text);
    void (*export_c)(const struct gt_model *model, gt_mode mode, gt_text *text);
    /* A soft model with a table uses this in place of those two. It writes `_step(state, x)`,
     * which returns the outputs, each passed through `_bounded()`, and the next state. */
    void (*export_python_step)(const struct gt_model *model, gt_mode mode, gt_text *text);
};

enum { GT_MAX_PARAMETERS = 1 << 22 };

/* Gives a policy whose other fields are set its parameters, all zero. */
gt_status gt_policy_allocate(gt_policy *policy, int64_t parameter_count, gt_arena *arena,
                             gt_error *error);

/* Draws the parameters from which PPO or imitation starts. */
void gt_policy_randomize_for_task(gt_policy *policy, gt_random *random);

/* Marks the parameters of a map as weights, apart from its biases. */
void gt_policy_mark_weights(gt_policy *policy, gt_affine map);

/* Value i becomes what value order[i] was, or 0 where that is -1. `count` is at most
 * GT_MAX_OBSERVATIONS. */
void gt_floats_reorder(float *values, int count, const int *order);

/* Does the same to the weights in each of the map's rows. */
void gt_affine_reorder(gt_affine map, const int *order);

/* Does so to the last `count` weights of each row, where those before them read a memory. */
void gt_affine_reorder_last(gt_affine map, int count, const int *order);

/* Copies each row of a map to the start of that row of another, which may have more inputs. */
void gt_affine_copy_rows(gt_affine to, gt_affine from);

#endif
