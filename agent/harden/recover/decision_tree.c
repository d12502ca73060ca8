#include "harden/recover/decision_tree.h"

#include <stdlib.h>

enum { WORD_BITS = 64, MAX_WORDS = 128, MAX_CELLS = WORD_BITS * MAX_WORDS };
/* A tree is given up once its greedy form costs more than this. */
static const double MAX_COST = 400;
/* Tests of two literals are tried if there are no more predicates than this. */
enum { MAX_PAIRED_PREDICATES = 24 };
/* In a subtree that costs no more than this, that many of the best tests of one literal, and of
 * two, are each grown in full. */
static const double MAX_WIDE_COST = 40;
enum { WIDTH = 4 };

typedef struct {
    uint64_t words[MAX_WORDS];
} cell_set;

typedef struct {
    const gt_decision_problem *problem;
    gt_arena *arena;
    int word_count;
    int conflicts;
    gt_journal_key key; /* of the problem */
    cell_set all;
    cell_set holds[GT_MAX_PREDICATES];
    cell_set allows[GT_MAX_LEAVES];
} tree_search;

static int compare_examples(const void *first, const void *second) {
    const uint64_t a = ((const gt_example *)first)->outcomes;
    const uint64_t b = ((const gt_example *)second)->outcomes;
    return (a > b) - (a < b);
}

static void add_cell(tree_search *search, int cell, const gt_example *examples, int count) {
    const gt_decision_problem *problem = search->problem;
    const int word = cell / WORD_BITS;
    const uint64_t bit = (uint64_t)1 << (cell % WORD_BITS);
    int votes[GT_MAX_LEAVES] = {0};
    int most = 0;
    for (int leaf = 0; leaf < problem->leaf_count; leaf++) {
        for (int i = 0; i < count; i++) {
            votes[leaf] += (int)(examples[i].leaves >> leaf & 1);
        }
        most = GT_MAX(most, votes[leaf]);
    }
    for (int leaf = 0; leaf < problem->leaf_count; leaf++) {
        search->allows[leaf].words[word] |= votes[leaf] == most ? bit : 0;
    }
    for (int predicate = 0; predicate < problem->predicate_count; predicate++) {
        search->holds[predicate].words[word] |= examples->outcomes >> predicate & 1 ? bit : 0;
    }
    search->conflicts += count - most;
    search->all.words[word] |= bit;
    search->word_count = word + 1;
}

/* Returns false if there are too many. */
static bool form_cells(tree_search *search) {
    gt_example *examples = search->problem->examples;
    const int count = search->problem->example_count;
    qsort(examples, (size_t)count, sizeof *examples, compare_examples);
    int first = 0;
    for (int cell = 0; cell < MAX_CELLS && first < count; cell++) {
        int end = first + 1;
        while (end < count && examples[end].outcomes == examples[first].outcomes) {
            end++;
        }
        add_cell(search, cell, &examples[first], end - first);
        first = end;
    }
    return first == count;
}

static int count_common(const tree_search *search, const cell_set *first, const cell_set *second) {
    int count = 0;
    for (int word = 0; word < search->word_count; word++) {
        count += __builtin_popcountll(first->words[word] & second->words[word]);
    }
    return count;
}

/* A leaf that all the cells allow, or GT_NONE. */
static int common_leaf(const tree_search *search, const cell_set *cells) {
    const int size = count_common(search, cells, cells);
    for (int leaf = 0; leaf < search->problem->leaf_count; leaf++) {
        if (count_common(search, cells, &search->allows[leaf]) == size) {
            return leaf;
        }
    }
    return GT_NONE;
}

/* Gini's impurity, times the number of cells. */
static double impurity(const tree_search *search, const cell_set *cells) {
    double sum = 0;
    double squares = 0;
    for (int leaf = 0; leaf < search->problem->leaf_count; leaf++) {
        const double count = count_common(search, cells, &search->allows[leaf]);
        sum += count;
        squares += count * count;
    }
    return count_common(search, cells, cells) - squares / sum;
}

/* Returns whether both parts have cells. parts: [2], those that pass and those that fail */
static bool split(const tree_search *search, const cell_set *cells, const gt_decision *test,
                  cell_set *parts) {
    uint64_t any_passes = 0;
    uint64_t any_fails = 0;
    for (int word = 0; word < search->word_count; word++) {
        uint64_t passes = cells->words[word];
        for (int i = 0; i < test->literal_count; i++) {
            const uint64_t holds = search->holds[test->literals[i].predicate].words[word];
            passes &= test->literals[i].is_negated ? ~holds : holds;
        }
        parts[0].words[word] = passes;
        parts[1].words[word] = cells->words[word] & ~passes;
        any_passes |= passes;
        any_fails |= parts[1].words[word];
    }
    return any_passes && any_fails;
}

static gt_decision test_of(int predicate) {
    return (gt_decision){.literal_count = 1, .literals = {{.predicate = predicate}}};
}

/* Once the cost has passed `limit`, it is only some number above that. */
static double greedy_cost(const tree_search *search, const cell_set *cells, double limit) {
    const gt_decision_problem *problem = search->problem;
    if (limit < problem->leaf_cost || common_leaf(search, cells) != GT_NONE) {
        return problem->leaf_cost;
    }
    cell_set parts[2];
    int best = 0;
    double lowest = INFINITY;
    for (int predicate = 0; predicate < problem->predicate_count; predicate++) {
        const gt_decision test = test_of(predicate);
        if (split(search, cells, &test, parts)) {
            const double left = impurity(search, &parts[0]) + impurity(search, &parts[1]);
            if (left < lowest) {
                best = predicate;
                lowest = left;
            }
        }
    }
    const gt_decision test = test_of(best);
    split(search, cells, &test, parts);
    double cost = problem->costs[best];
    for (int side = 0; side < 2; side++) {
        cost += greedy_cost(search, &parts[side], limit - cost);
    }
    return cost;
}

/* The tests that cost least so far, the best first. */
typedef struct {
    int width;
    gt_decision tests[WIDTH];
    double costs[WIDTH]; /* infinite where there is no test yet */
} shortlist;

static double cost_of_test(const tree_search *search, const gt_decision *test) {
    double cost = 0;
    for (int i = 0; i < test->literal_count; i++) {
        cost += search->problem->costs[test->literals[i].predicate];
    }
    return cost;
}

static void offer_test(const tree_search *search, const cell_set *cells, gt_decision test,
                       shortlist *list) {
    cell_set parts[2];
    if (!split(search, cells, &test, parts)) {
        return;
    }
    int place = list->width - 1;
    double cost = cost_of_test(search, &test);
    for (int side = 0; side < 2; side++) {
        cost += greedy_cost(search, &parts[side], list->costs[place] - cost);
    }
    if (cost >= list->costs[place]) {
        return;
    }
    for (; place > 0 && cost < list->costs[place - 1]; place--) {
        list->tests[place] = list->tests[place - 1];
        list->costs[place] = list->costs[place - 1];
    }
    list->tests[place] = test;
    list->costs[place] = cost;
}

/* lists: [2], for the tests of one literal and of two */
static void list_tests(const tree_search *search, const cell_set *cells, int width,
                       shortlist *lists) {
    const int predicates = search->problem->predicate_count;
    lists[0] = (shortlist){.width = width};
    for (int place = 0; place < WIDTH; place++) {
        lists[0].costs[place] = INFINITY;
    }
    lists[1] = lists[0];
    for (int predicate = 0; predicate < predicates; predicate++) {
        offer_test(search, cells, test_of(predicate), &lists[0]);
    }
    /* Literal 2 * i is predicate i, and the next is its opposite. */
    for (int first = 0; first < 2 * predicates && predicates <= MAX_PAIRED_PREDICATES; first++) {
        for (int second = first / 2 * 2 + 2; second < 2 * predicates; second++) {
            const gt_decision test = {
                .literal_count = 2,
                .literals = {{.predicate = first / 2, .is_negated = first % 2 == 1},
                             {.predicate = second / 2, .is_negated = second % 2 == 1}}};
            offer_test(search, cells, test, &lists[1]);
        }
    }
}

static double grow(const tree_search *search, const cell_set *cells, bool is_wide,
                   gt_decision *node);

/* Grows the two subtrees of a test, and returns the cost of it all. */
static double grow_below(const tree_search *search, const cell_set *cells, bool is_wide,
                         gt_decision *test) {
    gt_decision *children = GT_NEW(search->arena, gt_decision, 2);
    if (!children) {
        return 0;
    }
    cell_set parts[2];
    split(search, cells, test, parts);
    test->then = &children[0];
    test->otherwise = &children[1];
    const double cost = cost_of_test(search, test) + grow(search, &parts[0], is_wide, &children[0]);
    return cost + grow(search, &parts[1], is_wide, &children[1]);
}

static void choose_test(const tree_search *search, const cell_set *cells, bool is_wide,
                        gt_decision *node) {
    shortlist lists[2];
    list_tests(search, cells, is_wide ? WIDTH : 1, lists);
    *node = lists[lists[1].costs[0] < lists[0].costs[0] ? 1 : 0].tests[0];
    double lowest = INFINITY;
    for (int i = 0; is_wide && i < 2 * WIDTH; i++) {
        shortlist *list = &lists[i / WIDTH];
        if (list->costs[i % WIDTH] > MAX_WIDE_COST) {
            continue;
        }
        const double cost = grow_below(search, cells, false, &list->tests[i % WIDTH]);
        if (cost < lowest) {
            *node = list->tests[i % WIDTH];
            lowest = cost;
        }
    }
}

/* `stored` is a test's number of literals, then the predicate and the negation of each. */
static bool restore_test(const tree_search *search, const cell_set *cells, const int *stored,
                         gt_decision *node) {
    *node = (gt_decision){.literal_count = stored[0]};
    if (node->literal_count < 1 || node->literal_count > GT_COUNT(node->literals)) {
        return false;
    }
    for (int i = 0; i < node->literal_count; i++) {
        const int predicate = stored[1 + 2 * i];
        if (predicate < 0 || predicate >= search->problem->predicate_count) {
            return false;
        }
        node->literals[i] =
            (gt_literal){.predicate = predicate, .is_negated = stored[2 + 2 * i] != 0};
    }
    cell_set parts[2];
    return split(search, cells, node, parts);
}

/* The wide choices take most of a recovery's time, so a resumed run looks them up. */
static void choose_wide_test(const tree_search *search, const cell_set *cells, gt_decision *node) {
    gt_journal *journal = search->problem->journal;
    gt_journal_key key = search->key;
    gt_journal_key_add(&key, cells->words, (size_t)search->word_count * sizeof *cells->words);
    int stored[1 + 2 * GT_COUNT(node->literals)] = {0};
    const gt_journal_part record = GT_JOURNAL_VALUE(stored);
    if (gt_journal_read(journal, key, &record, 1) && restore_test(search, cells, stored, node)) {
        return;
    }
    choose_test(search, cells, true, node);
    stored[0] = node->literal_count;
    for (int i = 0; i < node->literal_count; i++) {
        stored[1 + 2 * i] = node->literals[i].predicate;
        stored[2 + 2 * i] = node->literals[i].is_negated;
    }
    gt_journal_write(journal, key, &record, 1);
}

/* Returns the cost. */
static double grow(const tree_search *search, const cell_set *cells, bool is_wide,
                   gt_decision *node) {
    *node = (gt_decision){.leaf = common_leaf(search, cells)};
    if (node->leaf != GT_NONE) {
        return search->problem->leaf_cost;
    }
    if (is_wide) {
        choose_wide_test(search, cells, node);
    } else {
        choose_test(search, cells, false, node);
    }
    return grow_below(search, cells, is_wide, node);
}

static gt_journal_key key_of_problem(const tree_search *search) {
    const gt_decision_problem *problem = search->problem;
    const size_t predicates = (size_t)problem->predicate_count;
    gt_journal_key key = gt_journal_key_for("decision tree");
    gt_journal_key_add(&key, problem->costs, predicates * sizeof *problem->costs);
    gt_journal_key_add(&key, &problem->leaf_cost, sizeof problem->leaf_cost);
    gt_journal_key_add(&key, search->holds, predicates * sizeof *search->holds);
    gt_journal_key_add(&key, search->allows, (size_t)problem->leaf_count * sizeof *search->allows);
    return key;
}

gt_status gt_find_decision_tree(const gt_decision_problem *problem, gt_arena *arena,
                                const gt_decision **tree, int *conflicts, gt_error *error) {
    tree_search *search = GT_NEW(arena, tree_search, 1);
    gt_decision *root = GT_NEW(arena, gt_decision, 1);
    GT_TRY(gt_arena_check(arena, error));
    search->problem = problem;
    search->arena = arena;
    *tree = NULL;
    if (problem->example_count > 0 && form_cells(search) &&
        greedy_cost(search, &search->all, MAX_COST) <= MAX_COST) {
        search->key = key_of_problem(search);
        grow(search, &search->all, true, root);
        *tree = root;
    }
    *conflicts = search->conflicts;
    return gt_arena_check(arena, error);
}
