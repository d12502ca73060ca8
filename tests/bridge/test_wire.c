/* Writing requests, and reading replies that may be malformed. */
#include "bridge/wire.h"
#include "support/check.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static msgpack_zone *zone;

TEST(a_request_reads_back) {
    gt_text request = {0};
    msgpack_object map;
    int64_t number = 0;
    char word[8];
    float values[2];
    gt_request_begin(&request, "step", 2);
    gt_request_add_integer(&request, "vector", -70000);
    gt_request_add_bytes(&request, "actions", (float[]){1, 2}, sizeof values);
    assert_ok(gt_reply_parse(request.data, request.length, zone, &map, &trouble));
    assert_ok(gt_reply_integer(&map, "vector", INT64_MIN, 0, &number, &trouble));
    assert_ok(gt_reply_text(&map, "op", word, sizeof word, &trouble));
    assert_ok(gt_reply_bytes(&map, "actions", values, sizeof values, &trouble));
    assert_true(number == -70000);
    assert_string_equal(word, "step");
    assert_true(values[1] == 2);
    assert_error(gt_reply_bytes(&map, "actions", values, 4, &trouble), GT_FAILED, "4 bytes");
    assert_error(gt_reply_integer(&map, "vector", 0, 9, &number, &trouble), GT_FAILED, "vector");
    assert_error(gt_reply_text(&map, "none", word, sizeof word, &trouble), GT_FAILED, "none");
    gt_text_free(&request);
}

TEST(a_whole_number_may_come_in_any_width) {
    /* Each key holds 3: u as a uint16, i as an int8, g as a float32 and h as a float64. */
    const char message[] = "\x84\xa1u\xcd\x00\x03\xa1i\xd0\x03\xa1g\xca\x40\x40\x00\x00"
                           "\xa1h\xcb\x40\x08\x00\x00\x00\x00\x00\x00";
    msgpack_object map;
    assert_ok(gt_reply_parse(BYTES(message), zone, &map, &trouble));
    for (const char *key = "uigh"; *key; key++) {
        int64_t number = 0;
        assert_ok(gt_reply_integer(&map, (char[]){*key, '\0'}, 3, 3, &number, &trouble));
    }
}

TEST(what_is_not_one_map_is_refused) {
    const struct {
        const char *bytes;
        size_t count;
    } cases[] = {
        {BYTES("")},
        {BYTES("\x01")},
        {BYTES("\x80\x00")},
        {BYTES("\x81\xa1k")},
        {BYTES("\x81\xa1k\xc1")},
        {BYTES("\xdf\x7f\xff\xff\xff")},
        {BYTES("\x81\xa1k\xdd\x05\x55\x55\x55")},
        {BYTES("\x81\xa1k\xc6\xff\xff\xff\xff")},
    };
    for (int i = 0; i < GT_COUNT(cases); i++) {
        msgpack_object map;
        assert_error(gt_reply_parse(cases[i].bytes, cases[i].count, zone, &map, &trouble),
                     GT_FAILED, "MessagePack");
    }
}

/* Each message is a map of one pair, whose value has any tag and random bytes after it. The first
 * two of those are zero, which keeps the claimed sizes small enough for msgpack-c alone. */
TEST(the_size_check_agrees_with_msgpack_on_every_type) {
    gt_random random = {1};
    int accepted = 0;
    for (int trial = 0; trial < 200000; trial++) {
        char bytes[24] = {(char)0x81, 0, (char)(trial % 256)};
        size_t count = 3 + gt_random_below(&random, sizeof bytes - 3);
        for (size_t i = 5; i < count; i++) {
            bytes[i] = (char)gt_random_below(&random, 2);
        }
        msgpack_object map;
        const bool parsed = gt_reply_parse(bytes, count, zone, &map, NULL) == GT_OK;
        const bool unpacked =
            msgpack_unpack(bytes, count, NULL, zone, &map) == MSGPACK_UNPACK_SUCCESS;
        assert_int_equal(parsed, unpacked);
        if (parsed) {
            accepted++;
        }
    }
    assert_true(accepted > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_request_reads_back),
        CASE(a_whole_number_may_come_in_any_width),
        CASE(what_is_not_one_map_is_refused),
        CASE(the_size_check_agrees_with_msgpack_on_every_type),
    };
    zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    msgpack_zone_free(zone);
    return failures;
}
