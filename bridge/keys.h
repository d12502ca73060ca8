/* CURVE keys. A key file is one line of 40 characters in Z85. */
#ifndef GT_BRIDGE_KEYS_H
#define GT_BRIDGE_KEYS_H

#include "config/settings.h"

/* Makes the socket a CURVE client if the options key and server_key are set. */
gt_status gt_keys_apply(void *socket, const gt_settings *settings, gt_error *error);

#endif
