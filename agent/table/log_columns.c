#include "table/log_columns.h"

#include "table/formats.h"

#include <stdlib.h>
#include <string.h>

/* So many rows show whether a column with a flag's name holds flags. */
enum { ROWS_SEARCHED = 100 };
enum { MAX_INDEX_DIGITS = 6 };

static const struct {
    gt_log_role role;
    const char *names;
} KNOWN_NAMES[] = {
    {GT_LOG_EPISODE, "episode|episodes|episode_id|episode_ids|episode_index|episode_idx|"
                     "episode_number|episode_num|episode_no|eps_id|ep_id|trajectory|trajectory_id|"
                     "traj|traj_id|traj_ids|rollout|rollout_id"},
    {GT_LOG_ENV, "env_id|env_idx|env_index|env_num"},
    {GT_LOG_CLOCK, "step|steps|step_id|step_idx|step_index|step_number|episode_step|frame_index|"
                   "timestep|timesteps|time_step|t|time"},
    {GT_LOG_END, "done|dones|is_done|terminated|terminateds|termination|terminations|terminal|"
                 "terminals|is_terminal|truncated|truncateds|truncation|truncations|trunc|timeout|"
                 "timeouts|time_limit_truncated|is_last|episode_end|episode_ends|episode_over|"
                 "end_of_episode|next_done|next_terminated|next_truncated"},
    {GT_LOG_START, "episode_start|episode_starts|is_first|new_episode"},
    {GT_LOG_OUTCOME, "index|level_0|unroll_id|agent_index|task_index|global_step|return|returns|"
                     "episode_return|episode_returns|episode_reward|episode_rewards|episode_length|"
                     "episode_lengths|total_reward|cumulative_reward|cum_reward|discounted_return|"
                     "return_to_go|returns_to_go|reward_to_go|rtg|advantage|advantages|"
                     "value_targets|vf_preds|is_success|next_success|not_done|info"},
};

/* These are outcomes with or without an index. The last ones are the teacher's own outputs. */
static const char OUTCOME_STEMS[] =
    "reward|rewards|rew|rews|next_reward|next_rewards|next_action|next_actions|"
    "terminal_observation|final_observation|final_obs|log_prob|log_probs|logprob|logprobs|logp|"
    "action_prob|action_probs|action_logp|action_log_probs|action_dist_inputs|logits|q_values";

/* These could be inputs, but not in a table that names its observation as such. */
static const char OUTCOMES_BESIDE_OBSERVATION[] =
    "r|ret|values|costs|discount|discounts|success|timestamp|prev_actions|prev_rewards";

static const char OBSERVATION_WORDS[] = "obs|observation|observations";
static const char STATE_STEMS[] = "state|states|s";
static const char ACTION_STEMS[] = "action|actions|act|acts";
static const char MASK_STEMS[] = "allowed|action_mask|action_masks|info_action_mask|"
                                 "infos_action_mask";

static bool is_among(const char *choices, const char *word) {
    return *word && gt_choice_index(choices, word) >= 0;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

/* Writes the name in lower case, with one underscore between words. words: [GT_LOG_NAME_SIZE] */
static void respell(const char *name, char *words) {
    static const char PRIME[] = "_prime"; /* as in s' */
    size_t length = 0;
    bool after_gap = false;
    for (const char *c = name; *c && length + sizeof PRIME < GT_LOG_NAME_SIZE; c++) {
        if (*c == '\'' && length > 0) {
            memcpy(&words[length], PRIME, strlen(PRIME));
            length += strlen(PRIME);
        }
        if (!is_digit(*c) && !is_lower(*c) && !is_upper(*c) && (unsigned char)*c < 0x80) {
            after_gap = true;
            continue;
        }
        if (length > 0 && (after_gap || (is_upper(*c) && is_lower(c[-1])))) {
            words[length++] = '_';
        }
        words[length++] = (char)(is_upper(*c) ? *c - 'A' + 'a' : *c);
        after_gap = false;
    }
    words[length] = '\0';
}

gt_log_name gt_log_name_parse(const char *name) {
    gt_log_name parsed = {.index = -1};
    respell(name, parsed.words);
    const size_t length = strlen(parsed.words);
    size_t end = length;
    while (end > 0 && is_digit(parsed.words[end - 1])) {
        end--;
    }
    if (end < length && length - end <= MAX_INDEX_DIGITS) {
        parsed.index = (int)strtol(&parsed.words[end], NULL, 10);
    }
    while (end > 0 && (is_digit(parsed.words[end - 1]) || parsed.words[end - 1] == '_')) {
        end--;
    }
    memcpy(parsed.stem, parsed.words, end);
    return parsed;
}

static gt_word first_word(const char *words) {
    gt_word word;
    gt_format(word.text, sizeof word.text, "%.*s", (int)strcspn(words, "_"), words);
    return word;
}

/* Where the first of the words that is among `choices` starts, or NULL. */
static const char *find_word(const char *words, const char *choices) {
    while (*words) {
        if (is_among(choices, first_word(words).text)) {
            return words;
        }
        words += strcspn(words, "_");
        words += strspn(words, "_");
    }
    return NULL;
}

bool gt_log_name_has_word(const gt_log_name *name, const char *choices) {
    return find_word(name->words, choices) || find_word(name->stem, choices);
}

static bool names_observation(const gt_log_name *name) {
    return is_among(OBSERVATION_WORDS, first_word(name->stem).text) ||
           (name->index >= 0 && is_among(STATE_STEMS, name->stem));
}

/* Takes a word such as "next" out of the name. Returns false if it has none. */
static bool present_of(const gt_log_name *name, gt_log_name *present) {
    const char *word = find_word(name->words, GT_FUTURE_WORDS);
    if (!word) {
        return false;
    }
    char rest[GT_LOG_NAME_SIZE];
    gt_format(rest, sizeof rest, "%.*s%s", (int)(word - name->words), name->words,
              word + strcspn(word, "_"));
    *present = gt_log_name_parse(rest);
    return true;
}

static gt_log_role role_by_name(const char *spelling, const gt_log_name *name) {
    for (int i = 0; i < GT_COUNT(KNOWN_NAMES); i++) {
        if (is_among(KNOWN_NAMES[i].names, name->words)) {
            return KNOWN_NAMES[i].role;
        }
    }
    if (name->index >= 0 && is_among(MASK_STEMS, name->stem)) {
        return GT_LOG_MASK;
    }
    if (is_among(ACTION_STEMS, name->stem)) {
        return GT_LOG_ACTION;
    }
    /* "infos/qpos" and "info.lives" are entries of an info, but "info_gain" need not be. */
    const gt_word first = first_word(name->stem);
    const bool is_info = strcmp(first.text, "infos") == 0 ||
                         (strcmp(first.text, "info") == 0 && strpbrk(spelling, "./[:"));
    if (is_info || is_among(OUTCOME_STEMS, name->stem)) {
        return GT_LOG_OUTCOME;
    }
    gt_log_name present;
    if (present_of(name, &present) &&
        (is_among(OBSERVATION_WORDS, present.stem) || is_among(STATE_STEMS, present.stem))) {
        return GT_LOG_OUTCOME;
    }
    return names_observation(name) ? GT_LOG_OBSERVATION : GT_LOG_UNKNOWN;
}

/* A column "timeout" may hold seconds, and "terminal" the number of a building. The names of
 * Gymnasium's own flags leave no such doubt. */
static void check_flags(gt_table *table, gt_log_column *columns) {
    gt_table_rewind(table);
    bool has_row = false;
    for (int row = 0; row < ROWS_SEARCHED; row++) {
        if (gt_table_next(table, &has_row, NULL) != GT_OK || !has_row) {
            break;
        }
        for (int i = 0; i < table->columns; i++) {
            bool is_set = false;
            if ((columns[i].role == GT_LOG_END || columns[i].role == GT_LOG_START) &&
                !is_among("done|terminated|truncated", columns[i].name.words) &&
                !gt_read_flag(gt_table_cell(table, i), &is_set)) {
                columns[i].role = GT_LOG_UNKNOWN;
            }
        }
    }
    gt_table_rewind(table);
}

static bool may_be_observed(const gt_log_column *column) {
    return column->role == GT_LOG_UNKNOWN || column->role == GT_LOG_OBSERVATION;
}

/* The column that is named as this one is, but for a word such as "next". -1 if there is none. */
static int find_present(const gt_log_column *columns, int count, int column) {
    gt_log_name present;
    if (!may_be_observed(&columns[column]) || !present_of(&columns[column].name, &present)) {
        return -1;
    }
    for (int i = 0; i < count; i++) {
        if (may_be_observed(&columns[i]) && strcmp(columns[i].name.words, present.words) == 0) {
            return i;
        }
    }
    return -1;
}

/* In a table of transitions, most inputs have a twin, as speed has next_speed. A lone pair, such as
 * gate_x and next_gate_x, may well be two inputs. */
static void mark_next_observations(gt_log_column *columns, int count) {
    int present_count = 0;
    int twin_count = 0;
    for (int i = 0; i < count; i++) {
        const int present = find_present(columns, count, i);
        if (present >= 0 && columns[present].role == GT_LOG_OBSERVATION) {
            columns[i].role = GT_LOG_OUTCOME;
        } else if (present >= 0 && !find_word(columns[present].name.words, GT_FUTURE_WORDS)) {
            twin_count++;
        } else if (columns[i].role == GT_LOG_UNKNOWN && *columns[i].name.words &&
                   !find_word(columns[i].name.words, GT_FUTURE_WORDS)) {
            present_count++;
        }
    }
    if (2 * twin_count <= present_count) {
        return;
    }
    for (int i = 0; i < count; i++) {
        if (find_present(columns, count, i) >= 0) {
            columns[i].role = GT_LOG_OUTCOME;
        }
    }
}

/* What the table as a whole says about its columns. */
typedef struct {
    bool has_observation;  /* some column's name says that it is part of the observation */
    bool has_plain_action; /* action_1 and its like are then something else, such as past actions */
    bool is_archive;       /* each name is that of a whole array */
} log_context;

static bool is_input(const gt_log_column *column, log_context context) {
    const gt_log_name *name = &column->name;
    if (context.has_observation && context.is_archive) {
        return column->role == GT_LOG_OBSERVATION;
    }
    switch (column->role) {
    case GT_LOG_OBSERVATION:
        return true;
    case GT_LOG_UNKNOWN:
        return !context.has_observation || (strcmp(first_word(name->words).text, "info") != 0 &&
                                            !is_among(OUTCOMES_BESIDE_OBSERVATION, name->words));
    case GT_LOG_ACTION:
        return context.has_plain_action && strcmp(name->words, "action") != 0;
    case GT_LOG_MASK: /* A Dict observation may have this key. */
        return !context.has_observation && strcmp(name->stem, "action_mask") == 0;
    case GT_LOG_CLOCK:
        return strcmp(name->words, "time") == 0 ||
               (!context.has_observation && strcmp(name->words, "step") != 0);
    default:
        return false;
    }
}

gt_status gt_log_columns_describe(gt_table *table, const gt_log_column **columns, gt_error *error) {
    gt_log_column *described = GT_NEW(&table->arena, gt_log_column, table->columns);
    GT_TRY(gt_arena_check(&table->arena, error));
    log_context context = {
        .has_plain_action = gt_table_find(table, "action") >= 0,
        .is_archive = gt_is_array_archive(table->path),
    };
    for (int i = 0; i < table->columns; i++) {
        described[i].name = gt_log_name_parse(table->names[i]);
        described[i].role = role_by_name(table->names[i], &described[i].name);
        context.has_observation |= described[i].role == GT_LOG_OBSERVATION;
    }
    check_flags(table, described);
    mark_next_observations(described, table->columns);
    for (int i = 0; i < table->columns; i++) {
        described[i].is_input = is_input(&described[i], context);
    }
    *columns = described;
    return GT_OK;
}
