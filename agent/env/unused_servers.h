/* Which options of tasks and servers have no effect on an environment. */
#ifndef GT_ENV_UNUSED_SERVERS_H
#define GT_ENV_UNUSED_SERVERS_H

#include "config/unused.h"
#include "env/env.h"

/* Sets those of the reasons. `env` and `options` may be NULL. `may_ask_python` says whether a
 * teacher may have a server of its own. */
static inline void gt_env_find_unused(const gt_env *env, bool may_ask_python,
                                      const gt_options *options, gt_unused_reasons *reasons) {
    const bool connects = gt_options_get(options, "connect") != NULL;
    reasons->no_task = !env;
    reasons->no_server = env && strcmp(gt_env_for_scoring(env)->def.backend, "native") == 0;
    reasons->no_python = reasons->no_server && !may_ask_python;
    reasons->own_servers = !connects;
    reasons->running_servers = connects;
}

#endif
