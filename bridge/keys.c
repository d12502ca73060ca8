#include "bridge/keys.h"

#include <glasstree/system.h>

#include "base/files.h"
#include "base/result.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { KEY_LENGTH = 40, MOST_FILE_BYTES = 1 << 20 };
static const char NO_CURVE[] = "this ZeroMQ was built without CURVE; install one that has it";

typedef struct {
    char text[KEY_LENGTH + 2]; /* with room for its line's end */
} key;

static gt_status read_key(const char *path, key *found, gt_error *error) {
    gt_text text = {0};
    gt_status status = gt_file_read(path, MOST_FILE_BYTES, &text, error);
    if (status == GT_OK) {
        const char *start = text.data + strspn(text.data, "\xef\xbb\xbf \t\r\n"); /* past a BOM */
        gt_format(found->text, sizeof found->text, "%.*s", (int)strcspn(start, " \t\r\n"), start);
        if (strlen(found->text) != KEY_LENGTH || !zmq_z85_decode((uint8_t[32]){0}, found->text)) {
            status = GT_REFUSE(error, "%s holds no key; make one with `glasstree keygen`", path);
        }
    }
    gt_text_free(&text);
    return status;
}

gt_status gt_keys_apply(void *socket, const gt_settings *settings, gt_error *error) {
    if (!settings->bridge.key && !settings->bridge.server_key) {
        return GT_OK;
    }
    if (!settings->bridge.key || !settings->bridge.server_key) {
        return GT_REFUSE(error, "--key and --server-key go together; add the other");
    }
    key secret;
    key public;
    key server;
    GT_TRY(read_key(settings->bridge.key, &secret, error));
    GT_TRY(read_key(settings->bridge.server_key, &server, error));
    return zmq_curve_public(public.text, secret.text) == 0 &&
                   zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, server.text, KEY_LENGTH) == 0 &&
                   zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, public.text, KEY_LENGTH) == 0 &&
                   zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret.text, KEY_LENGTH) == 0
               ? GT_OK
               : GT_FAIL(error, "%s", NO_CURVE);
}

/* A lost key cannot be made again, so none is ever replaced. */
static gt_status write_key(const char *path, key own, mode_t mode, gt_error *error) {
    own.text[KEY_LENGTH] = '\n';
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const bool written = file >= 0 && write(file, own.text, KEY_LENGTH + 1) == KEY_LENGTH + 1;
    const int cause = errno;
    if (file >= 0 && (close(file) != 0 || !written)) {
        unlink(path);
        return GT_FAIL(error, "cannot write %s; free some space", path);
    }
    return written
               ? GT_OK
               : GT_REFUSE(error, "cannot make %s: %s; choose another -o", path, strerror(cause));
}

gt_status gt_keygen(const gt_options *options, gt_result **result, gt_error *error) {
    const char *name = gt_options_get(options, "out");
    GT_TRY(name ? GT_OK : GT_REFUSE(error, "keygen needs a name for its files; add -o NAME"));
    key secret;
    key public;
    gt_path paths[2];
    gt_format(paths[0].text, GT_PATH_SIZE, "%s.key", name);
    gt_format(paths[1].text, GT_PATH_SIZE, "%s.pub", name);
    GT_TRY(zmq_curve_keypair(public.text, secret.text) == 0 ? GT_OK
                                                            : GT_FAIL(error, "%s", NO_CURVE));
    GT_TRY(write_key(paths[0].text, secret, 0600, error));
    const gt_status status = write_key(paths[1].text, public, 0666, error);
    if (status != GT_OK) {
        unlink(paths[0].text);
        return status;
    }
    gt_text summary = {0};
    gt_text_add(&summary, "Keep %s secret, and give %s to the other side\n", paths[0].text,
                paths[1].text);
    return gt_result_create(json_pack("{so so}", "secret", gt_json_text(paths[0].text), "public",
                                      gt_json_text(paths[1].text)),
                            &summary, result, error);
}
