#include "support/random_rules.h"

#include "rules/parser/parse.h"
#include "rules/print.h"
#include "support/check.h"

enum { MAX_DEPTH = 3 };

typedef enum { ACTION_LEAVES, CONTINUOUS_LEAVES, STATE_LEAVES, LEAF_STYLES } leaf_style;

typedef struct {
    gt_random random;
    leaf_style style;
    bool has_operations;
    gt_text text;
} program_writer;

static bool one_in(program_writer *writer, uint32_t count) {
    return gt_random_below(&writer->random, count) == 0;
}

static void write_one_of(program_writer *writer, const char *choices) {
    uint32_t count = 1;
    for (const char *bar = strchr(choices, '|'); bar; bar = strchr(bar + 1, '|')) {
        count++;
    }
    const int index = (int)gt_random_below(&writer->random, count);
    gt_text_add(&writer->text, "%s", gt_choice_word(choices, index).text);
}

static void write_sum(program_writer *writer);

/* A $ stands for a sum. */
static void write_operation(program_writer *writer) {
    static const char *const FORMS[] = {
        "abs($)",  "-abs($)",   "min($, $)", "max($, $)", "0.5 * max($, $, 1)",
        "2 * ($)", "($) * ($)", "($) / 4",   "($) ** 2",  "a * ($) * -2",
        "-($)"};
    for (const char *form = FORMS[gt_random_below(&writer->random, GT_COUNT(FORMS))]; *form;
         form++) {
        if (*form == '$') {
            write_sum(writer);
        } else {
            gt_text_add(&writer->text, "%c", *form);
        }
    }
}

/* Most sums are one name, so that tests often repeat and decide each other. */
static void write_sum(program_writer *writer) {
    if (writer->has_operations && one_in(writer, 4)) {
        write_operation(writer);
    } else {
        write_one_of(writer, "a|a|b|b|f1|f2|lean|2 * a|-b|0.5 * f1|1");
    }
    while (one_in(writer, 3)) {
        write_one_of(writer, " + a| - 2 * b| + f1| - 0.5 * lean| + 1| - 2");
    }
}

static void write_condition(program_writer *writer) {
    if (one_in(writer, 8)) {
        write_one_of(writer, "-1 < |0 <= |2 > ");
    }
    write_sum(writer);
    write_one_of(writer, " < | <= | > | >= | == | != ");
    if (one_in(writer, 5)) {
        write_sum(writer);
    } else {
        write_one_of(writer, "-1|0|0.5|1|2");
    }
}

static void write_test(program_writer *writer) {
    if (one_in(writer, 8)) {
        write_one_of(writer, "(|not (");
        write_test(writer);
        gt_text_add(&writer->text, ")");
    } else {
        write_condition(writer);
    }
    if (one_in(writer, 3)) {
        write_one_of(writer, " and | or ");
        write_test(writer);
    }
}

static void write_return(program_writer *writer, int depth) {
    gt_text_add(&writer->text, "%*sreturn ", depth + 1, "");
    if (writer->style == ACTION_LEAVES) {
        write_one_of(writer, "0|1|2");
    } else if (writer->style == STATE_LEAVES) {
        write_one_of(writer, "(0.25, 0.75), 0|(0.25, 0.75), 1|(1, 0), 1");
    } else {
        gt_text_add(&writer->text, "(min(");
        write_sum(writer);
        write_one_of(writer, ", 1),)|, 2),)");
    }
    gt_text_add(&writer->text, "\n");
}

static void write_block(program_writer *writer, int depth) {
    do {
        if (depth < MAX_DEPTH && one_in(writer, 2)) {
            gt_text_add(&writer->text, "%*sif ", depth + 1, "");
            write_test(writer);
            gt_text_add(&writer->text, ":\n");
            write_block(writer, depth + 1);
            if (!one_in(writer, 3)) {
                gt_text_add(&writer->text, "%*selse:\n", depth + 1, "");
                write_block(writer, depth + 1);
            }
        } else if (depth > 0 && one_in(writer, 2)) {
            write_return(writer, depth);
        } else {
            gt_text_add(&writer->text, "%*s", depth + 1, "");
            write_one_of(writer, "f1 = |f2 = |f2 = |lean = |b = ");
            write_sum(writer);
            gt_text_add(&writer->text, "\n");
        }
    } while (one_in(writer, 3));
}

gt_rules *random_rules(uint64_t seed, gt_arena *arena) {
    program_writer writer = {.random = {seed},
                             .style = (leaf_style)(seed % LEAF_STYLES),
                             .has_operations = seed / LEAF_STYLES % 2 == 1};
    /* Nothing assigns f2 at the top, so some drafts read it too early and are drawn again. */
    for (;;) {
        gt_text_add(&writer.text, "def policy(a, b):\n f1 = 2 * a + 1\n lean = a - b\n");
        write_block(&writer, 0);
        write_block(&writer, 0);
        write_return(&writer, 0);
        gt_arena scratch = {0};
        gt_rules *rules = NULL;
        const bool parses = gt_rules_parse(writer.text.data, "", &scratch, &rules, NULL) == GT_OK;
        gt_arena_free(&scratch);
        if (parses) {
            assert_ok(gt_rules_parse(writer.text.data, "random", arena, &rules, &trouble));
        }
        gt_text_free(&writer.text);
        if (parses) {
            return rules;
        }
    }
}

gt_rules *parse_body(const char *body, gt_arena *arena) {
    gt_rules *rules = NULL;
    const char *text = gt_arena_format(arena, "def policy(a, b):\n%s", body);
    assert_ok(gt_rules_parse(text, "r.py", arena, &rules, &trouble));
    return rules;
}

void assert_prints(const gt_rules *rules, const char *body) {
    gt_text text = {0};
    gt_rules_print(rules, NULL, &text);
    assert_string_equal(strchr(text.data, '\n') + 1, body);
    gt_text_free(&text);
}
