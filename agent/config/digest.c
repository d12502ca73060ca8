#include "config/digest.h"

#include "base/files.h"

#include <string.h>

enum { MAX_HASHED_BYTES = 128 << 20 };

/* The hash is the 64-bit FNV-1a. */
static const uint64_t FNV_OFFSET_BASIS = 0xcbf29ce484222325U;
static const uint64_t FNV_PRIME = 0x100000001b3U;

static void hash_byte(uint64_t *hash, int byte) {
    *hash = (*hash ^ (uint8_t)byte) * FNV_PRIME;
}

static void hash_text(uint64_t *hash, const char *text) {
    for (; *text; text++) {
        hash_byte(hash, *text);
    }
}

/* Only the start and the size of a huge file count, so that it can be refused without a long wait.
 */
static void hash_file(uint64_t *hash, const char *path) {
    if (!gt_path_is_file(path)) {
        return;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return;
    }
    int count = 0;
    for (; count < MAX_HASHED_BYTES; count++) {
        const int byte = getc_unlocked(file);
        if (byte == EOF) {
            break;
        }
        hash_byte(hash, byte);
    }
    if (count == MAX_HASHED_BYTES && fseeko(file, 0, SEEK_END) == 0) {
        gt_word size;
        gt_format(size.text, sizeof size.text, "%lld", (long long)ftello(file));
        hash_text(hash, size.text);
    }
    fclose(file);
}

/* Hashes the file behind an option's value, which is a path, a run folder, sb3:ALGO:FILE or
 * onnx:FILE. Any other value, or NULL, adds nothing. */
static void hash_input(uint64_t *hash, const char *value) {
    if (!value) {
        return;
    }
    if (strncmp(value, "sb3:", strlen("sb3:")) == 0) {
        const char *colon = strchr(value + strlen("sb3:"), ':');
        if (colon) {
            hash_file(hash, colon + 1);
            return;
        }
    }
    if (strncmp(value, "onnx:", strlen("onnx:")) == 0) {
        hash_file(hash, value + strlen("onnx:"));
    } else if (gt_path_is_folder(value)) {
        hash_file(hash, gt_path_join(value, "model.json").text);
    } else {
        hash_file(hash, value);
    }
}

gt_word gt_digest_inputs(const gt_options *options, gt_command command, const char *subject,
                         const char *path, const char *text) {
    uint64_t hash = FNV_OFFSET_BASIS;
    if (command == GT_FIT) {
        hash_input(&hash, subject);
    }
    hash_input(&hash, gt_options_get(options, "demos"));
    const char *teacher = gt_options_get(options, "teacher");
    if (teacher && strcmp(teacher, "heuristic") != 0) {
        hash_input(&hash, teacher);
    }
    hash_input(&hash, path);
    const char *folds = gt_options_get(options, "folds");
    double fold_count = 0;
    if (folds && !gt_parse_number(folds, &fold_count)) {
        hash_input(&hash, folds);
    }
    hash_input(&hash, gt_options_get(options, "vecnormalize"));
    if (text) {
        hash_text(&hash, text);
    }
    gt_word digest;
    gt_format(digest.text, sizeof digest.text, "%016llx", (unsigned long long)hash);
    return digest;
}

gt_status gt_digest_check(gt_word digest, const char *stored, gt_error *error) {
    if (strcmp(digest.text, stored) != 0) {
        return GT_REFUSE(error, "a table or model that it reads has changed or moved since it "
                                "began; put that back, or choose another -o");
    }
    return GT_OK;
}
