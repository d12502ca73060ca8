#include "bridge/keys.h"

#include <glasstree/system.h>

#include "base/files.h"
#include "base/result.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { KEY_LENGTH = 40, DECODED_KEY_BYTES = 32, MAX_FILE_BYTES = 1 << 20 };
enum { SECRET_FILE_MODE = 0600, PUBLIC_FILE_MODE = 0666 };
static const char NO_CURVE[] = "this ZeroMQ was built without CURVE; install one that has it";

typedef struct {
    /* The spare character lets a key that is too long be told from one that fits. */
    char text[KEY_LENGTH + 2];
} curve_key;

/* Takes the first word of a file, after any byte order mark, and says whether it is a key. */
static bool parse_key(const char *contents, curve_key *key) {
    const char *word = contents + strspn(contents, "\xef\xbb\xbf \t\r\n");
    gt_format(key->text, sizeof key->text, "%.*s", (int)strcspn(word, " \t\r\n"), word);
    uint8_t decoded[DECODED_KEY_BYTES];
    return strlen(key->text) == KEY_LENGTH && zmq_z85_decode(decoded, key->text);
}

static gt_status read_key(const char *path, curve_key *key, gt_error *error) {
    gt_text contents = {0};
    gt_status status = gt_file_read(path, MAX_FILE_BYTES, &contents, error);
    if (status == GT_OK && !parse_key(contents.data, key)) {
        status = GT_REFUSE(error, "%s holds no key; make one with `glasstree keygen`", path);
    }
    gt_text_free(&contents);
    return status;
}

gt_status gt_keys_apply(void *socket, const gt_bridge_settings *settings, gt_error *error) {
    if (!settings->key && !settings->server_key) {
        return GT_OK;
    }
    if (!settings->key || !settings->server_key) {
        return GT_REFUSE(error, "--key and --server-key go together; add the other");
    }
    curve_key secret_key;
    curve_key public_key;
    curve_key server_key;
    GT_TRY(read_key(settings->key, &secret_key, error));
    GT_TRY(read_key(settings->server_key, &server_key, error));
    if (zmq_curve_public(public_key.text, secret_key.text) != 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, server_key.text, KEY_LENGTH) != 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, public_key.text, KEY_LENGTH) != 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret_key.text, KEY_LENGTH) != 0) {
        return GT_FAIL(error, "%s", NO_CURVE);
    }
    return GT_OK;
}

/* It never replaces a file, because a lost key cannot be made again. */
static gt_status write_key(const char *path, curve_key key, mode_t mode, gt_error *error) {
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) {
        return GT_REFUSE(error, "cannot make %s: %s; choose another -o", path, strerror(errno));
    }
    key.text[KEY_LENGTH] = '\n';
    const bool written = write(file, key.text, KEY_LENGTH + 1) == KEY_LENGTH + 1;
    const bool closed = close(file) == 0;
    if (!written || !closed) {
        unlink(path);
        return GT_FAIL(error, "cannot write %s; free some space", path);
    }
    return GT_OK;
}

/* Writes both files or neither. */
static gt_status write_new_key_pair(const char *secret_path, const char *public_path,
                                    gt_error *error) {
    curve_key secret_key;
    curve_key public_key;
    if (zmq_curve_keypair(public_key.text, secret_key.text) != 0) {
        return GT_FAIL(error, "%s", NO_CURVE);
    }
    GT_TRY(write_key(secret_path, secret_key, SECRET_FILE_MODE, error));
    const gt_status status = write_key(public_path, public_key, PUBLIC_FILE_MODE, error);
    if (status != GT_OK) {
        unlink(secret_path);
    }
    return status;
}

gt_status gt_keygen(const gt_options *options, gt_result **result, gt_error *error) {
    const char *name = gt_options_get(options, "out");
    if (!name) {
        return GT_REFUSE(error, "keygen needs a name for its files; add -o NAME");
    }
    char secret_path[GT_PATH_SIZE];
    char public_path[GT_PATH_SIZE];
    gt_format(secret_path, sizeof secret_path, "%s.key", name);
    gt_format(public_path, sizeof public_path, "%s.pub", name);
    GT_TRY(write_new_key_pair(secret_path, public_path, error));

    gt_text summary = {0};
    gt_text_add(&summary, "Keep %s secret, and give %s to the other side\n", secret_path,
                public_path);
    json_t *values = json_pack("{so so}", "secret", gt_json_text(secret_path), "public",
                               gt_json_text(public_path));
    return gt_result_create(values, &summary, result, error);
}
