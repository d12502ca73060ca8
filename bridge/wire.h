/* Writes requests and reads replies. Each is one MessagePack map, as docs/bridge.md describes. */
#ifndef GT_BRIDGE_WIRE_H
#define GT_BRIDGE_WIRE_H

#include "base/text.h"

#include <msgpack.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tensors travel as they lie in a little-endian machine's memory"
#endif

enum { GT_PROTOCOL = 1, GT_MAX_MESSAGE_BYTES = 64 << 20 };

/* Empties `request`, and starts a new one with the fields "protocol" and "op". The caller must then
 * add exactly `field_count` more. */
void gt_request_begin(gt_text *request, const char *op, int field_count);
void gt_request_add_text(gt_text *request, const char *key, const char *value);
void gt_request_add_integer(gt_text *request, const char *key, int64_t value);
void gt_request_add_bytes(gt_text *request, const char *key, const void *bytes, size_t count);

/* Clears `zone`, and parses a reply into it. Strings and binary fields still point into `bytes`. */
gt_status gt_reply_parse(const char *bytes, size_t count, msgpack_zone *zone, msgpack_object *reply,
                         gt_error *error);

/* The value under `key`. It is NULL if `map` is NULL, is not a map, or lacks the key. */
const msgpack_object *gt_reply_find(const msgpack_object *map, const char *key);

/* These fail if the field is missing, or has another type or size, or is out of range. Text that is
 * too long is cut to fit. */
gt_status gt_reply_integer(const msgpack_object *map, const char *key, int64_t low, int64_t high,
                           int64_t *value, gt_error *error);
gt_status gt_reply_bytes(const msgpack_object *map, const char *key, void *bytes, size_t count,
                         gt_error *error);
gt_status gt_reply_text(const msgpack_object *map, const char *key, char *text, size_t size,
                        gt_error *error);

#endif
