/* A model with definitions has two forms. Users get the narrow one, which takes the task's
 * observation and computes the definitions itself. Learners get the wide one, which takes them for
 * observations and knows nothing of them. */
#ifndef GT_POLICY_WIDE_MODEL_H
#define GT_POLICY_WIDE_MODEL_H

#include "policy/model.h"
#include "rules/memory/memory.h"

/* A wide copy, which acts alike. `definitions` begin with any that the model has. */
gt_status gt_model_to_wide(const gt_model *model, const gt_definitions *definitions,
                           gt_model **wide, gt_error *error);

/* A narrow copy. A soft model keeps all the definitions, and rules assign those that they use. */
gt_status gt_model_to_narrow(const gt_model *wide, const gt_definitions *definitions,
                             gt_model **model, gt_error *error);

/* A model that reads remembered features has two such forms too. This gives a copy that takes the
 * features for observations, and the memory that makes them, which lives in the arena. Any other
 * model is copied as it is, and leaves `*memory` alone. */
gt_status gt_model_split_memory(const gt_model *model, gt_arena *arena, const gt_memory **memory,
                                gt_model **inner, gt_error *error);

/* The reverse. */
gt_status gt_model_join_memory(const gt_model *inner, const gt_memory *memory, gt_model **model,
                               gt_error *error);

/* Makes a model that learnt with zeros for some of its first observations act as it did there,
 * whatever their values.   is_ignored: [count], or NULL */
void gt_model_forget_inputs(gt_model *model, const bool *is_ignored, int count);

/* The same for a memory, which may be NULL. */
void gt_memory_forget_inputs(const gt_memory *memory, const bool *is_ignored);

#endif
