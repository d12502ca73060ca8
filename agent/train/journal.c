#include "train/journal.h"

#include "base/hash.h"
#include "base/monitor.h"
#include "policy/model_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char FORMAT[] = "glasstree-journal";
enum { VERSION = 1 };

/* A record that would take the file beyond this size is left out, and a bulky one beyond that. */
enum { MAX_BYTES = 256 << 20, MAX_BULKY_BYTES = 192 << 20 };

/* On a full disk, it gives back half of its size, up to this much, for the run's other files. */
enum { MAX_RETURNED_BYTES = 16 << 20 };

/* Quick calls share a write, so a kill loses at most this much of their work. */
static const double SECONDS_BETWEEN_WRITES = 0.01;

enum { MAX_FIRST_LINE = 96 };

/* It comes before each record's bytes. */
typedef struct {
    uint64_t key;
    uint64_t size;
    uint64_t checksum;
} record_header;

typedef struct {
    record_header header;
    size_t offset; /* of its bytes in the file */
} stored_record;

struct gt_journal {
    char first_line[MAX_FIRST_LINE];
    int file;               /* -1 until it is attached */
    stored_record *records; /* [record_count]: those of earlier processes, sorted by key */
    size_t record_count;

    pthread_mutex_t mutex; /* guards the fields below */
    gt_text unwritten;
    size_t file_size;
    double written_at; /* by gt_seconds() */
    bool has_stopped;  /* after a failure, nothing more is written */
};

void gt_journal_key_add(gt_journal_key *key, const void *bytes, size_t size) {
    key->hash = gt_hash_add(key->hash, bytes, size);
}

gt_journal_key gt_journal_key_for(const char *name) {
    gt_journal_key key = {0};
    gt_journal_key_add(&key, name, strlen(name));
    return key;
}

/* The model as JSON, for the caller to free, or NULL when out of memory. */
static char *model_text(const gt_model *model) {
    json_t *object = gt_model_to_json(model);
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return text;
}

void gt_journal_key_add_model(gt_journal_key *key, const gt_model *model) {
    char *text = model ? model_text(model) : NULL;
    gt_journal_key_add(key, text, text ? strlen(text) : 0);
    free(text);
}

void gt_journal_key_add_rules(gt_journal_key *key, const gt_rules *rules) {
    const gt_journal_part arrays[] = {
        GT_JOURNAL_ARRAY(rules->statements, rules->statement_count),
        GT_JOURNAL_ARRAY(rules->conditions, rules->condition_count),
        GT_JOURNAL_ARRAY(rules->terms, rules->term_count),
        GT_JOURNAL_ARRAY(rules->operations, rules->operation_count),
        GT_JOURNAL_ARRAY(rules->expressions, rules->expression_count),
        GT_JOURNAL_ARRAY(rules->fallbacks, rules->fallback_count),
    };
    gt_journal_key_add(key, &rules->first, sizeof rules->first);
    for (int i = 0; i < GT_COUNT(arrays); i++) {
        gt_journal_key_add(key, arrays[i].data, arrays[i].size);
    }
}

void gt_journal_key_add_samples(gt_journal_key *key, const gt_samples *samples, int limit) {
    const int count = GT_MIN(limit, samples->count);
    const size_t size = (size_t)samples->width * sizeof(float);
    gt_journal_key_add(key, &samples->count, sizeof samples->count);
    for (int index = 0; index < count; index++) {
        gt_journal_key_add(key, gt_sample_spaced(samples, index, count), size);
    }
}

gt_journal *gt_journal_create(const gt_kernel *kernel) {
    gt_journal *journal = calloc(1, sizeof *journal);
    if (journal) {
        gt_format(journal->first_line, sizeof journal->first_line, "%s %d %s %s\n", FORMAT, VERSION,
                  GT_VERSION, kernel->name);
        journal->file = -1;
        pthread_mutex_init(&journal->mutex, NULL);
    }
    return journal;
}

static bool read_at(const gt_journal *journal, size_t offset, void *bytes, size_t size) {
    return pread(journal->file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static void append(gt_journal *journal, const void *bytes, size_t size) {
    if (journal->has_stopped || size == 0) {
        return;
    }
    if (write(journal->file, bytes, size) == (ssize_t)size) {
        journal->file_size += size;
        return;
    }
    journal->has_stopped = true;
    const size_t kept = journal->file_size - GT_MIN(journal->file_size / 2, MAX_RETURNED_BYTES);
    if (ftruncate(journal->file, (off_t)kept) == 0) {
        journal->file_size = kept;
    }
}

static void flush(gt_journal *journal) {
    journal->has_stopped = journal->has_stopped || journal->unwritten.failed;
    if (journal->file >= 0) {
        append(journal, journal->unwritten.data, journal->unwritten.length);
        gt_text_free(&journal->unwritten);
        journal->written_at = gt_seconds();
    }
}

void gt_journal_free(gt_journal *journal) {
    if (!journal) {
        return;
    }
    flush(journal);
    if (journal->file >= 0) {
        close(journal->file);
    }
    pthread_mutex_destroy(&journal->mutex);
    gt_text_free(&journal->unwritten);
    free(journal->records);
    free(journal);
}

static int compare_keys(const void *first, const void *second) {
    const uint64_t first_key = ((const stored_record *)first)->header.key;
    const uint64_t second_key = ((const stored_record *)second)->header.key;
    return (first_key > second_key) - (first_key < second_key);
}

/* Lists the whole records from `offset` on, and returns where they end. */
static size_t list_records(gt_journal *journal, size_t offset, size_t file_size) {
    gt_text list = {0};
    stored_record record;
    while (offset + sizeof record.header <= file_size &&
           read_at(journal, offset, &record.header, sizeof record.header)) {
        record.offset = offset + sizeof record.header;
        /* No record is empty, but a power cut can leave zeros. */
        if (record.header.size == 0 || record.header.size > file_size - record.offset) {
            break;
        }
        gt_text_add_bytes(&list, &record, sizeof record);
        offset = record.offset + record.header.size;
    }
    journal->records = (void *)list.data;
    journal->record_count = list.length / sizeof record;
    if (journal->record_count > 0) {
        qsort(journal->records, journal->record_count, sizeof record, compare_keys);
    }
    return offset;
}

void gt_journal_attach(gt_journal *journal, const char *path) {
    struct stat info;
    /* It truncates the file, so it follows no link to another. */
    journal->file = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (journal->file < 0 || fstat(journal->file, &info) != 0 || !S_ISREG(info.st_mode)) {
        journal->has_stopped = true;
        return;
    }
    const size_t length = strlen(journal->first_line);
    char line[MAX_FIRST_LINE];
    if (read_at(journal, 0, line, length) && memcmp(line, journal->first_line, length) == 0) {
        journal->file_size = list_records(journal, length, (size_t)GT_MIN(info.st_size, MAX_BYTES));
    }
    journal->has_stopped = ftruncate(journal->file, (off_t)journal->file_size) != 0;
    if (journal->file_size == 0) {
        append(journal, journal->first_line, length);
    }
    flush(journal);
}

/* Gives a record of any size, for the caller to free, or NULL. */
static void *read_record_bytes(const gt_journal *journal, gt_journal_key key, size_t *size) {
    if (!journal || journal->record_count == 0) {
        return NULL;
    }
    const stored_record wanted = {.header.key = key.hash};
    const stored_record *record =
        bsearch(&wanted, journal->records, journal->record_count, sizeof wanted, compare_keys);
    if (!record) {
        return NULL;
    }
    *size = record->header.size;
    void *bytes = malloc(*size);
    if (bytes && read_at(journal, record->offset, bytes, *size) &&
        gt_hash_add(key.hash, bytes, *size) == record->header.checksum) {
        return bytes;
    }
    free(bytes);
    return NULL;
}

static size_t total_size(const gt_journal_part *parts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        size += parts[i].size;
    }
    return size;
}

bool gt_journal_read(const gt_journal *journal, gt_journal_key key, const gt_journal_part *parts,
                     int count) {
    size_t size = 0;
    char *bytes = read_record_bytes(journal, key, &size);
    const bool fits = bytes && size == total_size(parts, count);
    size_t offset = 0;
    for (int i = 0; fits && i < count; i++) {
        if (parts[i].size > 0) {
            memcpy(parts[i].data, &bytes[offset], parts[i].size);
            offset += parts[i].size;
        }
    }
    free(bytes);
    return fits;
}

static void add_record(gt_text *text, gt_journal_key key, const gt_journal_part *parts, int count) {
    record_header header = {.key = key.hash, .size = total_size(parts, count)};
    const size_t start = text->length;
    gt_text_add_bytes(text, &header, sizeof header);
    for (int i = 0; i < count; i++) {
        if (parts[i].size > 0) {
            gt_text_add_bytes(text, parts[i].data, parts[i].size);
        }
    }
    if (!text->failed) {
        header.checksum = gt_hash_add(key.hash, &text->data[start + sizeof header], header.size);
        memcpy(&text->data[start], &header, sizeof header);
    }
}

void gt_journal_write_soon(gt_journal *journal, gt_journal_key key, const gt_journal_part *parts,
                           int count) {
    const size_t size = total_size(parts, count);
    if (!journal || size == 0) {
        return;
    }
    pthread_mutex_lock(&journal->mutex);
    const size_t used = journal->file_size + journal->unwritten.length;
    if (!journal->has_stopped && used + sizeof(record_header) + size <= MAX_BYTES) {
        add_record(&journal->unwritten, key, parts, count);
        if (gt_seconds() - journal->written_at >= SECONDS_BETWEEN_WRITES) {
            flush(journal);
        }
    }
    pthread_mutex_unlock(&journal->mutex);
}

void gt_journal_write(gt_journal *journal, gt_journal_key key, const gt_journal_part *parts,
                      int count) {
    gt_journal_write_soon(journal, key, parts, count);
    if (journal) {
        pthread_mutex_lock(&journal->mutex);
        flush(journal);
        pthread_mutex_unlock(&journal->mutex);
    }
}

bool gt_journal_has_room(gt_journal *journal, size_t size) {
    if (!journal) {
        return false;
    }
    pthread_mutex_lock(&journal->mutex);
    const bool has_room = journal->file_size + journal->unwritten.length + size <= MAX_BULKY_BYTES;
    pthread_mutex_unlock(&journal->mutex);
    return has_room;
}

gt_status gt_journal_refuse(gt_error *error) {
    return GT_REFUSE(error, "the run's journal.bin is damaged; delete it, and resume again");
}

gt_model *gt_journal_read_model(const gt_journal *journal, gt_journal_key key) {
    size_t size = 0;
    char *text = read_record_bytes(journal, key, &size);
    json_t *object = text ? json_loadb(text, size, 0, NULL) : NULL;
    free(text);
    gt_model *model = NULL;
    const bool is_valid = object && gt_model_from_json(object, &model, NULL) == GT_OK;
    json_decref(object);
    return is_valid ? model : NULL;
}

void gt_journal_write_model(gt_journal *journal, gt_journal_key key, const gt_model *model) {
    char *text = journal ? model_text(model) : NULL;
    if (text) {
        const gt_journal_part part = {.data = text, .size = strlen(text)};
        gt_journal_write(journal, key, &part, 1);
    }
    free(text);
}
