/* The settings of a command, by name. They are the flags of the command line, so a later release
 * can add one without changing any struct. docs/options.md lists them. */
#ifndef GLASSTREE_OPTIONS_H
#define GLASSTREE_OPTIONS_H

#include <glasstree/status.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct gt_options gt_options;

/* One row of the option table. The library owns it, and later releases may append fields. */
typedef struct gt_option_info {
    const char *name;     /* with underscores, as in config.json */
    const char *value;    /* the placeholder, such as "N" or "on|off"; NULL for a switch */
    const char *fallback; /* the default, which an environment or a preset may override */
    const char *help;
    const char *group; /* the heading that it is listed under */
    bool common;       /* whether the command's short --help lists it */
} gt_option_info;

/* The progress of a long call. The library owns it, and later releases may append fields. */
typedef struct gt_progress {
    const char *stage; /* such as "training" */
    const char *unit;  /* what `done` counts, such as "steps" */
    double done;
    double total;           /* 0 if it is not known */
    const char *score_name; /* such as "return" */
    double score;           /* NaN until there is one */
    /* In a stage that counts steps: about how many later stages will play, or 0. */
    double later_steps;
} gt_progress;

/* Called on the caller's thread, up to twenty times a second. `progress` is NULL when there is
 * nothing new to show. Return false to stop: the call then saves its best model and returns
 * GT_INTERRUPTED. */
typedef bool (*gt_progress_callback)(const gt_progress *progress, void *user);

/* Receives a file of a run that has no folder. `name` is its path within one. The file keeps its
 * first `offset` bytes, and those `count` follow them. In a study, any thread may call it. */
typedef void (*gt_file_callback)(const char *name, size_t offset, const char *bytes, size_t count,
                                 void *user);

/* Creates an empty set of options for `command`, such as "train" or "study fit". */
GT_API gt_status gt_options_create(const char *command, gt_options **options, gt_error *error);

/* Frees options. NULL is allowed. */
GT_API void gt_options_free(gt_options *options);

/* Validates a value and stores a copy. `name` may be written with dashes or underscores. A switch
 * takes "on" or "off". For a repeatable option, such as "wrapper", each call appends a value. */
GT_API gt_status gt_options_set(gt_options *options, const char *name, const char *value,
                                gt_error *error);

/* Returns the value that was set, or NULL. */
GT_API const char *gt_options_get(const gt_options *options, const char *name);

/* Describes the command's option at `index`. Returns NULL if `index` is past the last option. */
GT_API const gt_option_info *gt_options_describe(const gt_options *options, int index);

/* Sets the progress callback of every call that is given these options. An environment opened with
 * them keeps the callback, and calls it while waiting for its server, so that the wait can be
 * interrupted. */
GT_API void gt_options_on_progress(gt_options *options, gt_progress_callback callback, void *user);

/* Without the option "out", a run or a study then gives its files to the callback. */
GT_API void gt_options_on_file(gt_options *options, gt_file_callback callback, void *user);

/* Names code that the task or the teacher is made of, so that "resume" refuses a run if that has
 * changed. `source` is the path of a file, with NULL for `digest`. Or it is a name such as
 * "the teacher", with any short text that changes when its code does. */
GT_API gt_status gt_options_add_source(gt_options *options, const char *source, const char *digest,
                                       gt_error *error);

#endif
