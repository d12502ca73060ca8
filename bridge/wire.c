#include "bridge/wire.h"

#include <math.h>
#include <string.h>

/* A reply may have this many items, counting the keys and values of all its maps and arrays. */
enum { MAX_ITEMS = 1 << 16 };

static int append_to_text(void *text, const char *bytes, size_t count) {
    gt_text_add_bytes(text, bytes, count);
    return 0;
}

static msgpack_packer packer_for(gt_text *request) {
    return (msgpack_packer){.data = request, .callback = append_to_text};
}

static void pack_string(msgpack_packer *packer, const char *string) {
    msgpack_pack_str_with_body(packer, string, strlen(string));
}

void gt_request_begin(gt_text *request, const char *op, int field_count) {
    msgpack_packer packer = packer_for(request);
    request->length = 0;
    msgpack_pack_map(&packer, 2 + (size_t)field_count);
    gt_request_add_integer(request, "protocol", GT_PROTOCOL);
    gt_request_add_text(request, "op", op);
}

void gt_request_add_text(gt_text *request, const char *key, const char *value) {
    msgpack_packer packer = packer_for(request);
    pack_string(&packer, key);
    pack_string(&packer, value);
}

void gt_request_add_integer(gt_text *request, const char *key, int64_t value) {
    msgpack_packer packer = packer_for(request);
    pack_string(&packer, key);
    msgpack_pack_int64(&packer, value);
}

void gt_request_add_bytes(gt_text *request, const char *key, const void *bytes, size_t count) {
    msgpack_packer packer = packer_for(request);
    pack_string(&packer, key);
    msgpack_pack_bin_with_body(&packer, bytes, count);
}

/* How a MessagePack item continues after its tag, which is its first byte. */
typedef struct {
    size_t length_bytes; /* the size of the big-endian length that follows the tag */
    size_t fixed_bytes;  /* what follows that, whatever the length */
    size_t length;       /* if the tag itself holds it */
    /* The items for each unit of the length: 1 in an array and 2 in a map. With 0, the length
     * counts bytes. */
    size_t children;
} item_layout;

enum { FIXMAP = 0x80, FIXARRAY = 0x90, FIXSTR = 0xa0, NIL = 0xc0, BIN_8 = 0xc4, MAP_32 = 0xdf };

/* The layouts of the tags from BIN_8 to MAP_32. */
static const item_layout LAYOUTS[MAP_32 - BIN_8 + 1] = {
    /* bin */
    {.length_bytes = 1},
    {.length_bytes = 2},
    {.length_bytes = 4},
    /* ext */
    {.length_bytes = 1, .fixed_bytes = 1},
    {.length_bytes = 2, .fixed_bytes = 1},
    {.length_bytes = 4, .fixed_bytes = 1},
    /* float */
    {.fixed_bytes = 4},
    {.fixed_bytes = 8},
    /* uint */
    {.fixed_bytes = 1},
    {.fixed_bytes = 2},
    {.fixed_bytes = 4},
    {.fixed_bytes = 8},
    /* int */
    {.fixed_bytes = 1},
    {.fixed_bytes = 2},
    {.fixed_bytes = 4},
    {.fixed_bytes = 8},
    /* fixext */
    {.fixed_bytes = 2},
    {.fixed_bytes = 3},
    {.fixed_bytes = 5},
    {.fixed_bytes = 9},
    {.fixed_bytes = 17},
    /* str */
    {.length_bytes = 1},
    {.length_bytes = 2},
    {.length_bytes = 4},
    /* array */
    {.length_bytes = 2, .children = 1},
    {.length_bytes = 4, .children = 1},
    /* map */
    {.length_bytes = 2, .children = 2},
    {.length_bytes = 4, .children = 2},
};

static item_layout layout_of(unsigned tag) {
    if (tag >= FIXMAP && tag < FIXARRAY) {
        return (item_layout){.length = tag - FIXMAP, .children = 2};
    }
    if (tag >= FIXARRAY && tag < FIXSTR) {
        return (item_layout){.length = tag - FIXARRAY, .children = 1};
    }
    if (tag >= FIXSTR && tag < NIL) {
        return (item_layout){.length = tag - FIXSTR};
    }
    if (tag >= BIN_8 && tag <= MAP_32) {
        return LAYOUTS[tag - BIN_8];
    }
    /* A small integer, a boolean or nil is its tag alone. */
    return (item_layout){0};
}

/* Whether the bytes are exactly one item of a sane size. This must be checked before unpacking,
 * because msgpack-c allocates memory for as many items as a header claims. */
static bool is_one_item(const uint8_t *bytes, size_t count) {
    size_t offset = 0;
    size_t claimed_items = 1;
    for (size_t item = 0; item < claimed_items; item++) {
        if (offset >= count || claimed_items > MAX_ITEMS) {
            return false;
        }
        const item_layout layout = layout_of(bytes[offset++]);
        if (layout.length_bytes > count - offset) {
            return false;
        }
        size_t length = layout.length;
        for (size_t i = 0; i < layout.length_bytes; i++) {
            length = length << 8 | bytes[offset++];
        }
        offset += layout.fixed_bytes;
        if (layout.children > 0) {
            claimed_items += layout.children * length;
        } else {
            offset += length;
        }
    }
    return offset == count;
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
    if (!map || map->type != MSGPACK_OBJECT_MAP) {
        return NULL;
    }
    const size_t length = strlen(key);
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && pair->key.via.str.size == length &&
            memcmp(pair->key.via.str.ptr, key, length) == 0) {
            return &pair->val;
        }
    }
    return NULL;
}

static gt_status fail_on_field(const char *key, const char *expected, gt_error *error) {
    return GT_FAIL(error,
                   "the server's answer lacks \"%s\" as %s; check it against version %d of the "
                   "protocol",
                   key, expected, GT_PROTOCOL);
}

/* A float counts if it is whole, since a server's language may have no other kind of number. */
static bool to_integer(const msgpack_object *item, int64_t *value) {
    switch (item->type) {
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        *value = item->via.i64;
        return true;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        *value = item->via.i64;
        return item->via.u64 <= INT64_MAX;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        if (fabs(item->via.f64) <= 0x1p53 && item->via.f64 == floor(item->via.f64)) {
            *value = (int64_t)item->via.f64;
            return true;
        }
        return false;
    default:
        return false;
    }
}

gt_status gt_reply_integer(const msgpack_object *map, const char *key, int64_t low, int64_t high,
                           int64_t *value, gt_error *error) {
    const msgpack_object *item = gt_reply_find(map, key);
    if (!item || !to_integer(item, value) || *value < low || *value > high) {
        return fail_on_field(key, "a whole number in range", error);
    }
    return GT_OK;
}

gt_status gt_reply_bytes(const msgpack_object *map, const char *key, void *bytes, size_t count,
                         gt_error *error) {
    const msgpack_object *item = gt_reply_find(map, key);
    if (!item || item->type != MSGPACK_OBJECT_BIN || item->via.bin.size != count) {
        char expected[48];
        gt_format(expected, sizeof expected, "a bin of %zu bytes", count);
        return fail_on_field(key, expected, error);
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
        return fail_on_field(key, "text", error);
    }
    gt_format(text, size, "%.*s", (int)item->via.str.size, item->via.str.ptr);
    return GT_OK;
}
