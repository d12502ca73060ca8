/* The whole public API of glasstree. */
#ifndef GLASSTREE_H
#define GLASSTREE_H

#include <glasstree/clinical.h>
#include <glasstree/env.h>
#include <glasstree/explain.h>
#include <glasstree/model.h>
#include <glasstree/options.h>
#include <glasstree/result.h>
#include <glasstree/status.h>
#include <glasstree/system.h>
#include <glasstree/teacher.h>
#include <glasstree/train.h>

#endif
