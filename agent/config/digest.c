#include "config/digest.h"

#include "base/files.h"

#include <string.h>

enum { MOST_BYTES = 128 << 20 };

/* FNV-1a */
static uint64_t add_byte(uint64_t digest, int byte) {
    return (digest ^ (uint8_t)byte) * 0x100000001b3U;
}

static uint64_t add_text(uint64_t digest, const char *text) {
    for (; text && *text; text++) {
        digest = add_byte(digest, *text);
    }
    return digest;
}

/* Adds the file that a value names, or a run's model. Other values add nothing. A long file adds
 * its start and its size, so that its reader is not kept from refusing it at once. */
static uint64_t add_file(uint64_t digest, const char *value) {
    const char *agent = strncmp(value, "sb3:", 4) == 0 ? strchr(value + 4, ':') : NULL;
    const gt_path model = gt_path_join(value, "model.json");
    const char *path = agent ? agent + 1 : gt_path_is_folder(value) ? model.text : value;
    FILE *file = gt_path_is_file(path) ? fopen(path, "rbe") : NULL;
    if (!file) {
        return digest;
    }
    int count = 0;
    for (int byte = 0; count < MOST_BYTES && (byte = getc_unlocked(file)) != EOF; count++) {
        digest = add_byte(digest, byte);
    }
    gt_word size = {0};
    if (count == MOST_BYTES && fseeko(file, 0, SEEK_END) == 0) {
        gt_format(size.text, sizeof size.text, "%lld", (long long)ftello(file));
    }
    fclose(file);
    return add_text(digest, size.text);
}

gt_word gt_digest_inputs(const gt_options *options, gt_command command, const char *subject,
                         const char *path, const char *text) {
    const char *teacher = gt_options_get(options, "teacher");
    const char *folds = gt_options_get(options, "folds");
    const char *const values[] = {command == GT_FIT ? subject : NULL,
                                  gt_options_get(options, "demos"),
                                  teacher && strcmp(teacher, "heuristic") != 0 ? teacher : NULL,
                                  path,
                                  folds && !gt_parse_number(folds, &(double){0}) ? folds : NULL,
                                  gt_options_get(options, "vecnormalize")};
    uint64_t digest = 0xcbf29ce484222325U;
    for (int i = 0; i < GT_COUNT(values); i++) {
        digest = values[i] ? add_file(digest, values[i]) : digest;
    }
    digest = add_text(digest, text);
    gt_word word;
    gt_format(word.text, sizeof word.text, "%016llx", (unsigned long long)digest);
    return word;
}

gt_status gt_digest_check(gt_word digest, const char *stored, gt_error *error) {
    return strcmp(digest.text, stored) == 0
               ? GT_OK
               : GT_REFUSE(error, "a table or model that it reads has changed or moved since it "
                                  "began; put that back, or choose another -o");
}
