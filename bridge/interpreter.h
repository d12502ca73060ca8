/* Finds the Python interpreter that runs glasstree's Python modules. */
#ifndef GT_BRIDGE_INTERPRETER_H
#define GT_BRIDGE_INTERPRETER_H

#include "base/files.h"

/* It is GLASSTREE_PYTHON, or else that of gt_set_default_python(), or else the python3 beside this
 * program, or else the one on PATH. */
gt_status gt_find_python(gt_path *python, gt_error *error);

#endif
