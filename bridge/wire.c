#include "bridge/wire.h"

#include <math.h>
#include <string.h>

enum { MAX_ITEMS = 1 << 16 };

static int append(void *text, const char *bytes, size_t count) {
    gt_text_add_bytes(text, bytes, count);
    return 0;
}

static msgpack_packer add_word(gt_text *request, const char *word) {
    msgpack_packer packer = {request, append};
    msgpack_pack_str_with_body(&packer, word, strlen(word));
    return packer;
}

void gt_request_begin(gt_text *request, const char *op, int fields) {
    msgpack_packer packer = {request, append};
    request->length = 0;
    msgpack_pack_map(&packer, 2 + (size_t)fields);
    gt_request_add_integer(request, "protocol", GT_PROTOCOL);
    gt_request_add_text(request, "op", op);
}

void gt_request_add_text(gt_text *request, const char *key, const char *value) {
    add_word(request, key);
    add_word(request, value);
}

void gt_request_add_integer(gt_text *request, const char *key, int64_t value) {
    msgpack_packer packer = add_word(request, key);
    msgpack_pack_int64(&packer, value);
}

void gt_request_add_bytes(gt_text *request, const char *key, const void *bytes, size_t count) {
    msgpack_packer packer = add_word(request, key);
    msgpack_pack_bin_with_body(&packer, bytes, count);
}

/* How one MessagePack item goes on after its first byte. */
typedef struct {
    size_t length_bytes; /* a big-endian length */
    size_t fixed_bytes;  /* then these, whatever the length */
    size_t length;       /* if the first byte holds it */
    size_t children;     /* items for each unit of length; with none, the length is in bytes */
} item_shape;

static item_shape shape_of(unsigned tag) {
    if (tag >= 0x80 && tag < 0xa0) {
        return (item_shape){.length = tag & 0x0fU, .children = tag < 0x90 ? 2 : 1};
    }
    if (tag >= 0xa0 && tag < 0xc0) {
        return (item_shape){.length = tag & 0x1fU};
    }
    /* From 0xc4: bin, ext, float, uint, int, fixext, str, array, map. */
    static const uint8_t LENGTH_BYTES[] = {1, 2, 4, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0,
                                           0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 2, 4, 2, 4};
    static const uint8_t FIXED_BYTES[] = {0, 0, 0, 1, 1, 1, 4,  8, 1, 2, 4, 8, 1, 2,
                                          4, 8, 2, 3, 5, 9, 17, 0, 0, 0, 0, 0, 0, 0};
    if (tag < 0xc4 || tag > 0xdf) {
        return (item_shape){0};
    }
    return (item_shape){LENGTH_BYTES[tag - 0xc4], FIXED_BYTES[tag - 0xc4], 0,
                        (size_t)(tag >= 0xdc) + (tag >= 0xde)};
}

/* Whether the bytes are exactly one item of a sane size. msgpack-c reserves memory for as many
 * items as a header claims, so this comes first. */
static bool is_one_item(const uint8_t *bytes, size_t count) {
    size_t at = 0;
    for (size_t seen = 0, items = 1; seen < items; seen++) {
        if (at >= count || items > MAX_ITEMS) {
            return false;
        }
        item_shape shape = shape_of(bytes[at++]);
        for (size_t i = 0; i < shape.length_bytes; i++, at++) {
            shape.length = shape.length << 8 | (at < count ? bytes[at] : 0);
        }
        items += shape.children * shape.length;
        at += shape.fixed_bytes + (shape.children ? 0 : shape.length);
    }
    return at == count;
}

gt_status gt_reply_parse(const char *bytes, size_t count, msgpack_zone *zone, msgpack_object *reply,
                         gt_error *error) {
    msgpack_zone_clear(zone);
    if (!is_one_item((const uint8_t *)bytes, count) ||
        msgpack_unpack(bytes, count, NULL, zone, reply) != MSGPACK_UNPACK_SUCCESS ||
        reply->type != MSGPACK_OBJECT_MAP) {
        return GT_FAIL(error, "the server's answer is not one MessagePack map; check that it is a "
                              "glasstree server");
    }
    return GT_OK;
}

const msgpack_object *gt_reply_find(const msgpack_object *map, const char *key) {
    size_t length = strlen(key);
    for (uint32_t i = 0; map && map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && pair->key.via.str.size == length &&
            memcmp(pair->key.via.str.ptr, key, length) == 0) {
            return &pair->val;
        }
    }
    return NULL;
}

static gt_status bad_field(const char *key, const char *wanted, gt_error *error) {
    return GT_FAIL(error,
                   "the server's answer lacks \"%s\" as %s; check it against version %d of the "
                   "protocol",
                   key, wanted, GT_PROTOCOL);
}

static bool to_integer(const msgpack_object *item, int64_t *value) {
    if (item->type == MSGPACK_OBJECT_FLOAT32 || item->type == MSGPACK_OBJECT_FLOAT64) {
        bool whole = fabs(item->via.f64) <= 0x1p53 && item->via.f64 == floor(item->via.f64);
        *value = whole ? (int64_t)item->via.f64 : 0;
        return whole;
    }
    *value = item->via.i64;
    return item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
           (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER && item->via.u64 <= INT64_MAX);
}

gt_status gt_reply_integer(const msgpack_object *map, const char *key, int64_t low, int64_t high,
                           int64_t *value, gt_error *error) {
    const msgpack_object *item = gt_reply_find(map, key);
    return item && to_integer(item, value) && *value >= low && *value <= high
               ? GT_OK
               : bad_field(key, "a whole number in range", error);
}

gt_status gt_reply_bytes(const msgpack_object *map, const char *key, void *bytes, size_t count,
                         gt_error *error) {
    const msgpack_object *item = gt_reply_find(map, key);
    if (!item || item->type != MSGPACK_OBJECT_BIN || item->via.bin.size != count) {
        char wanted[48];
        gt_format(wanted, sizeof wanted, "a bin of %zu bytes", count);
        return bad_field(key, wanted, error);
    }
    if (count > 0) {
        memcpy(bytes, item->via.bin.ptr, count);
    }
    return GT_OK;
}

gt_status gt_reply_text(const msgpack_object *map, const char *key, char *text, size_t size,
                        gt_error *error) {
    const msgpack_object *item = gt_reply_find(map, key);
    if (!item || item->type != MSGPACK_OBJECT_STR) {
        return bad_field(key, "text", error);
    }
    gt_format(text, size, "%.*s", (int)item->via.str.size, item->via.str.ptr);
    return GT_OK;
}
