/* Fuzzes the parser of a server's replies, and the functions that read their fields. */
#include "bridge/description.h"
#include "bridge/wire.h"
#include "fuzz.h"

/* Any range would do. */
enum { LOW = -5, HIGH = 1000 };

/* Reads each field as every type, and goes `depth` levels into nested maps. */
static void read_fields(const msgpack_object *map, int depth) {
    const char *const keys[] = {"observations", "actions", "count", "error", "ends", "vector"};
    for (int i = 0; i < GT_COUNT(keys); i++) {
        gt_error error;
        char bytes[16];
        int64_t number = 0;
        gt_reply_bytes(map, keys[i], bytes, sizeof bytes, &error);
        gt_reply_text(map, keys[i], bytes, sizeof bytes, &error);
        if (gt_reply_integer(map, keys[i], LOW, HIGH, &number, &error) == GT_OK) {
            require(number >= LOW && number <= HIGH);
        }
        if (depth > 0) {
            read_fields(gt_reply_find(map, keys[i]), depth - 1);
        }
    }
}

/* Reads it as the reply to "describe", and as that to "check". */
static void read_as_replies(const msgpack_object *reply) {
    gt_error error;
    gt_arena arena = {0};
    gt_env_description description = {0};
    gt_env_description_read(&description, reply, &arena, &error);
    gt_env_descriptions_agree(reply, reply);
    gt_arena_free(&arena);

    gt_env_findings findings = {0};
    bool done = false;
    gt_env_findings_read(&findings, reply, &done, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    msgpack_object reply;
    if (gt_reply_parse((const char *)bytes, count, zone, &reply, &(gt_error){0}) == GT_OK) {
        read_fields(&reply, 1);
        read_as_replies(&reply);
    }
    msgpack_zone_free(zone);
    return 0;
}
