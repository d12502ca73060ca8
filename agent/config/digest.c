#include "config/digest.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

/* "inputs" covers this much of each file and its size, as in the first release. */
enum { HEAD_BYTES = 128 << 20, CHUNK_BYTES = 1 << 16 };

/* The hash is the 64-bit FNV-1a. */
static const uint64_t FNV_OFFSET_BASIS = 0xcbf29ce484222325U;
static const uint64_t FNV_PRIME = 0x100000001b3U;

/* "inputs_rest" covers what "inputs" leaves out. */
typedef struct {
    uint64_t head, rest;
} input_hashes;

static void hash_bytes(uint64_t *hash, const char *bytes, size_t count) {
    uint64_t value = *hash;
    for (size_t i = 0; i < count; i++) {
        value = (value ^ (uint8_t)bytes[i]) * FNV_PRIME;
    }
    *hash = value;
}

static gt_word spell(uint64_t hash) {
    gt_word digest;
    gt_format(digest.text, sizeof digest.text, "%016llx", (unsigned long long)hash);
    return digest;
}

/* `head` takes the first HEAD_BYTES, and `rest` the others. Returns false if there is no file. */
static bool hash_file(uint64_t *head, uint64_t *rest, const char *path) {
    FILE *file = gt_path_is_file(path) ? fopen(path, "rbe") : NULL;
    if (!file) {
        return false;
    }
    char chunk[CHUNK_BYTES];
    size_t size = 0;
    size_t count = sizeof chunk;
    while (count == sizeof chunk) {
        count = fread(chunk, 1, sizeof chunk, file);
        hash_bytes(size < HEAD_BYTES ? head : rest, chunk, count);
        size += count;
    }
    fclose(file);
    if (size >= HEAD_BYTES) {
        gt_word digits;
        hash_bytes(head, digits.text, gt_format(digits.text, sizeof digits.text, "%zu", size));
    }
    return true;
}

/* An agent may be named without its ".zip", and a network may keep its weights in FILE.data. */
static void hash_with_suffix(input_hashes *hashes, const char *path, const char *suffix) {
    gt_path whole;
    gt_format(whole.text, sizeof whole.text, "%s%s", path, suffix);
    hash_file(&hashes->rest, &hashes->rest, whole.text);
}

/* Hashes the files behind an option's value, which is a path, a run folder, sb3:ALGO:FILE or
 * onnx:FILE. Any other value, or NULL, adds nothing. */
static void hash_input(input_hashes *hashes, const char *value) {
    if (!value) {
        return;
    }
    const bool is_agent = strncmp(value, "sb3:", strlen("sb3:")) == 0;
    const char *colon = is_agent ? strchr(value + strlen("sb3:"), ':') : NULL;
    if (colon) {
        if (!hash_file(&hashes->head, &hashes->rest, colon + 1)) {
            hash_with_suffix(hashes, colon + 1, ".zip");
        }
    } else if (strncmp(value, "onnx:", strlen("onnx:")) == 0) {
        hash_file(&hashes->head, &hashes->rest, value + strlen("onnx:"));
        hash_with_suffix(hashes, value + strlen("onnx:"), ".data");
    } else if (gt_path_is_folder(value)) {
        hash_file(&hashes->head, &hashes->rest, gt_path_join(value, "model.json").text);
    } else {
        hash_file(&hashes->head, &hashes->rest, value);
    }
}

static input_hashes hash_inputs(const gt_job_files *files) {
    const gt_options *options = files->options;
    input_hashes hashes = {.head = FNV_OFFSET_BASIS, .rest = FNV_OFFSET_BASIS};
    if (files->command == GT_FIT) {
        hash_input(&hashes, files->subject);
    }
    hash_input(&hashes, gt_options_get(options, "demos"));
    const char *teacher = gt_options_get(options, "teacher");
    if (teacher && strcmp(teacher, "heuristic") != 0) {
        hash_input(&hashes, teacher);
    }
    hash_input(&hashes, files->path);
    const char *folds = gt_options_get(options, "folds");
    double fold_count = 0;
    if (folds && !gt_parse_number(folds, &fold_count)) {
        hash_input(&hashes, folds);
    }
    hash_input(&hashes, gt_options_get(options, "vecnormalize"));
    if (files->text) {
        hash_bytes(&hashes.head, files->text, strlen(files->text));
    }
    return hashes;
}

/* The digest is empty if there is no such file. */
static gt_word digest_source(const char *path) {
    uint64_t hash = FNV_OFFSET_BASIS;
    return hash_file(&hash, &hash, path) ? spell(hash) : (gt_word){""};
}

/* A line of gt_options_sources() that has a tab is an object with its digest, and any other is a
 * file. */
static void add_sources(json_t *sources, const char *lines) {
    char *copy = lines ? strdup(lines) : NULL;
    for (char *rest = copy; rest;) {
        char *digest = strsep(&rest, "\n");
        const char *name = strsep(&digest, "\t");
        if (digest) {
            json_object_set_new(json_object_get(sources, "objects"), name, gt_json_text(digest));
            continue;
        }
        const gt_word found = digest_source(name);
        if (*found.text) {
            json_object_set_new(json_object_get(sources, "files"), name, json_string(found.text));
        }
    }
    free(copy);
}

void gt_digests_add_sources(json_t *digests, const char *paths) {
    add_sources(json_object_get(digests, "sources"), paths);
}

json_t *gt_digests_take(const gt_job_files *files) {
    const input_hashes hashes = hash_inputs(files);
    json_t *digests =
        json_pack("{ss ss s{s{} s{}}}", "inputs", spell(hashes.head).text, "inputs_rest",
                  spell(hashes.rest).text, "sources", "files", "objects");
    gt_digests_add_sources(digests, gt_options_sources(files->options));
    return digests;
}

static gt_status refuse_changed(const char *source, gt_error *error) {
    return GT_REFUSE(error,
                     "%s has changed since it began; put that back, start anew with --force, or "
                     "choose another -o",
                     source);
}

/* A file that is gone proves nothing: its module may have moved, or have been on a worker. */
gt_status gt_digests_check_source_files(const json_t *stored, gt_error *error) {
    json_t *files = json_object_get(json_object_get(stored, "sources"), "files");
    const char *path = NULL;
    const json_t *digest = NULL;
    json_object_foreach (files, path, digest) {
        const gt_word found = digest_source(path);
        if (*found.text && strcmp(found.text, gt_json_get_text(files, path)) != 0) {
            return refuse_changed(path, error);
        }
    }
    return GT_OK;
}

static bool differs(const json_t *stored, const json_t *present, const char *key) {
    const json_t *value = json_object_get(stored, key);
    return json_string_length(value) > 0 && !json_equal(value, json_object_get(present, key));
}

static gt_status compare(const json_t *stored, const json_t *present, gt_error *error) {
    if (differs(stored, present, "inputs") || differs(stored, present, "inputs_rest")) {
        return GT_REFUSE(error, "a table or model that it reads has changed or moved since it "
                                "began; put that back, or choose another -o");
    }
    GT_TRY(gt_digests_check_source_files(stored, error));
    const json_t *earlier = json_object_get(json_object_get(stored, "sources"), "objects");
    json_t *objects = json_object_get(json_object_get(present, "sources"), "objects");
    const char *name = NULL;
    const json_t *digest = NULL;
    json_object_foreach (objects, name, digest) {
        if (earlier && !json_equal(digest, json_object_get(earlier, name))) {
            return refuse_changed(name, error);
        }
    }
    return GT_OK;
}

gt_status gt_digests_check(const json_t *stored, const gt_job_files *files, gt_error *error) {
    json_t *present = gt_digests_take(files);
    if (!present) {
        return GT_NO_MEMORY(error);
    }
    const gt_status status = compare(stored, present, error);
    json_decref(present);
    return status;
}
