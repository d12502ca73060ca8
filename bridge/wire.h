/* Messages as MessagePack maps. docs/bridge.md has the protocol. */
#ifndef GT_BRIDGE_WIRE_H
#define GT_BRIDGE_WIRE_H

#include "base/text.h"

#include <msgpack.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tensors travel as they lie in a little-endian machine's memory"
#endif

enum { GT_PROTOCOL = 1, GT_MAX_MESSAGE_BYTES = 64 << 20 };

/* Empties `request`, and starts one that will have `fields` fields after "protocol" and "op". */
void gt_request_begin(gt_text *request, const char *op, int fields);
void gt_request_add_text(gt_text *request, const char *key, const char *value);
void gt_request_add_integer(gt_text *request, const char *key, int64_t value);
void gt_request_add_bytes(gt_text *request, const char *key, const void *bytes, size_t count);

/* Reads a reply into `zone`, which it clears. Text and bytes still point into `bytes`. */
gt_status gt_reply_parse(const char *bytes, size_t count, msgpack_zone *zone, msgpack_object *reply,
                         gt_error *error);

/* NULL if `map` is NULL, is no map or lacks the key. */
const msgpack_object *gt_reply_find(const msgpack_object *map, const char *key);

/* Each fails on a field that is missing or of another type or size. */
gt_status gt_reply_integer(const msgpack_object *map, const char *key, int64_t low, int64_t high,
                           int64_t *value, gt_error *error);
gt_status gt_reply_bytes(const msgpack_object *map, const char *key, void *bytes, size_t count,
                         gt_error *error);
/* Cuts the text to fit. */
gt_status gt_reply_text(const msgpack_object *map, const char *key, char *text, size_t size,
                        gt_error *error);

#endif
