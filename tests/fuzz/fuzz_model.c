/* Any bytes as a model file. A model that loads must act, and must load again once it is saved. */
#include "fuzz.h"
#include "policy/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    gt_model *model = NULL;
    gt_model *copy = NULL;
    if (gt_model_load(as_file(bytes, count), &model, &(gt_error){0}) == GT_OK) {
        exercise(model);
        require(gt_model_clone(model, &copy, NULL) == GT_OK); /* This goes through its JSON. */
    }
    gt_model_free(copy);
    gt_model_free(model);
    return 0;
}
