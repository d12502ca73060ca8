#include "study/notes.h"

#include <string.h>

/* Two notes are of one kind if they differ only in their figures. */
static void add_without_figures(const char *note, gt_text *kind) {
    for (; *note; note++) {
        if (!strchr("0123456789.-+", *note)) {
            gt_text_add_bytes(kind, note, 1);
        }
    }
}

/* `kinds` maps each kind to its number of runs, its first run and that run's note. */
static bool count_note(json_t *kinds, const gt_study_run *run, const char *note) {
    gt_text kind = {0};
    gt_text_add(&kind, ":"); /* so that the text is never empty */
    add_without_figures(note, &kind);
    bool is_counted = false;
    if (!kind.failed) {
        json_t *entry = json_object_get(kinds, kind.data);
        if (entry) {
            json_t *count = json_object_get(entry, "runs");
            is_counted = json_integer_set(count, json_integer_value(count) + 1) == 0;
        } else {
            entry =
                json_pack("{si so ss}", "runs", 1, "run", gt_json_text(run->folder), "note", note);
            is_counted = json_object_set_new(kinds, kind.data, entry) == 0;
        }
    }
    gt_text_free(&kind);
    return is_counted;
}

json_t *gt_study_notes(const gt_grid *grid) {
    json_t *kinds = json_object();
    gt_text lines = {0};
    int finished = 0;
    for (int index = 0; index < gt_grid_run_count(grid); index++) {
        const gt_study_run *run = &grid->runs[index];
        const json_t *notes = json_object_get(run->result, "notes");
        finished += run->result ? 1 : 0;
        for (size_t i = 0; i < json_array_size(notes); i++) {
            const char *note = json_string_value(json_array_get(notes, i));
            if (note && !count_note(kinds, run, note)) {
                lines.failed = true;
            }
        }
    }
    const char *kind = NULL;
    json_t *entry = NULL;
    json_object_foreach (kinds, kind, entry) {
        gt_text_add(&lines, "in %.0f of %d runs, such as %s: %s\n",
                    gt_json_get_number(entry, "runs"), finished, gt_json_get_text(entry, "run"),
                    gt_json_get_text(entry, "note"));
    }
    json_t *list = gt_json_lines(&lines);
    gt_text_free(&lines);
    json_decref(kinds);
    return list;
}
