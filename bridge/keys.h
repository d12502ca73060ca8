/* Makes and applies the keys of CURVE, which is ZeroMQ's encryption. A key file is one line of 40
 * characters in the Z85 encoding. */
#ifndef GT_BRIDGE_KEYS_H
#define GT_BRIDGE_KEYS_H

#include "config/settings.h"

/* Makes the socket a CURVE client if `settings` has a key and a server key. */
gt_status gt_keys_apply(void *socket, const gt_bridge_settings *settings, gt_error *error);

#endif
