#include "harden/recover/program.h"

#include "harden/recover/predicates.h"
#include "harden/recover/spelling.h"
#include "policy/cascade/to_rules.h"
#include "rules/passes/normalize.h"

/* In the units of gt_complexity(). */
static const double ACTION_COST = 0.5;
static const double LAW_COST = 2;

typedef struct {
    const gt_program_parts *parts;
    gt_arena scratch;
    /* The boundaries, and then the laws of each dimension from its first on. */
    gt_term_row *rows;
    int row_count;
    int first_laws[GT_MAX_LAW_DIMENSIONS];
    gt_spelt_hinge hinges[GT_MAX_HINGES];
    gt_factoring factoring;
    gt_predicates predicates;

    gt_rules_builder builder;
    gt_symbolic terms[GT_MAX_TERMS];
    gt_symbolic *features; /* [factoring.feature_count] */
} program_writer;

static gt_status factor_rows(program_writer *writer, gt_error *error) {
    const gt_program_parts *parts = writer->parts;
    const int dimensions = parts->laws ? parts->prober->env->spaces.action_count : 0;
    writer->rows =
        GT_NEW(&writer->scratch, gt_term_row, GT_MAX_BOUNDARIES + dimensions * GT_MAX_PIECES);
    GT_TRY(gt_arena_check(&writer->scratch, error));
    for (int i = 0; i < parts->boundaries->count; i++) {
        writer->rows[writer->row_count++] = parts->boundaries->rows[i];
    }
    for (int k = 0; k < dimensions; k++) {
        writer->first_laws[k] = writer->row_count;
        for (int law = 0; law < parts->laws->groups[k].piece_count; law++) {
            writer->rows[writer->row_count++] = parts->laws->groups[k].pieces[law];
        }
    }
    gt_spell_hinges(parts->library, writer->rows, writer->row_count, writer->hinges);
    return gt_factor_rows(writer->rows, writer->row_count, parts->boundaries->count,
                          &writer->scratch, &writer->factoring, error);
}

static void add_examples(const program_writer *writer, const gt_samples *samples,
                         gt_decision_problem *problem) {
    const gt_classifier classifier = writer->parts->classifier;
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        gt_example example = {.leaves = classifier.leaves(classifier.context, sample)};
        if (example.leaves && gt_test_predicates(&writer->predicates, sample, &example.outcomes)) {
            problem->examples[problem->example_count++] = example;
        }
    }
}

static gt_status find_tree(program_writer *writer, const gt_decision **tree, int *conflicts,
                           gt_error *error) {
    const gt_program_parts *parts = writer->parts;
    gt_predicates *predicates = &writer->predicates;
    predicates->library = parts->library;
    predicates->boundaries = parts->boundaries;
    predicates->factoring = &writer->factoring;
    gt_list_predicates(predicates, parts->prober);

    const int action_count = parts->prober->env->spaces.action_count;
    gt_decision_problem problem = {
        .examples =
            GT_NEW(&writer->scratch, gt_example, parts->states->count + parts->segments->count),
        .costs = predicates->costs,
        .predicate_count = predicates->count,
        .leaf_count = parts->laws ? parts->laws->leaf_count : action_count,
        .leaf_cost = parts->laws ? LAW_COST * action_count : ACTION_COST,
        .journal = parts->prober->journal,
    };
    GT_TRY(gt_arena_check(&writer->scratch, error));
    add_examples(writer, parts->states, &problem);
    add_examples(writer, parts->segments, &problem);
    return gt_find_decision_tree(&problem, &writer->scratch, tree, conflicts, error);
}

static gt_symbolic row_sum(program_writer *writer, const gt_term_row *row) {
    gt_symbolic sum = gt_symbolic_number(0);
    for (int term = 0; term < GT_MAX_TERMS; term++) {
        if (row->weights[term] != 0) {
            sum = gt_symbolic_add(sum, row->weights[term], writer->terms[term], &writer->scratch);
        }
    }
    return sum;
}

static gt_symbolic hinge_sum(program_writer *writer, const gt_spelt_hinge *hinge) {
    gt_arena *arena = &writer->scratch;
    const gt_symbolic first = row_sum(writer, &hinge->operands[0]);
    if (hinge->form == GT_SPELT_CLIP) {
        const gt_symbolic raised =
            gt_symbolic_operate(GT_OP_MAX, first, gt_symbolic_number(hinge->low), arena);
        return gt_symbolic_operate(GT_OP_MIN, raised, gt_symbolic_number(hinge->high), arena);
    }
    const gt_operator kinds[] = {
        [GT_SPELT_ABS] = GT_OP_ABS, [GT_SPELT_MIN] = GT_OP_MIN, [GT_SPELT_MAX] = GT_OP_MAX};
    return gt_symbolic_operate(kinds[hinge->form], first, row_sum(writer, &hinge->operands[1]),
                               arena);
}

static gt_symbolic assign_feature(program_writer *writer, gt_symbolic value) {
    gt_rules_builder *builder = &writer->builder;
    const gt_sum sum = gt_symbolic_write(value, builder);
    const int feature = gt_builder_numbered_feature(builder, &builder->rules);
    gt_builder_assign(builder, feature, sum);
    return gt_symbolic_variable(feature, &writer->scratch);
}

/* Everything gets a name here. The normal form keeps only those that are read twice. */
static void assign_features(program_writer *writer) {
    const gt_library *library = writer->parts->library;
    const int first_hinge = gt_library_first_hinge(library);
    for (int term = 0; term < first_hinge; term++) {
        writer->terms[term] = gt_library_write_product(library, term, &writer->scratch);
    }
    for (int term = first_hinge; term < library->term_count; term++) {
        const gt_symbolic hinge = hinge_sum(writer, &writer->hinges[term - first_hinge]);
        const bool is_short = gt_row_count_terms(gt_library_hinge(library, term)) == 1 &&
                              writer->hinges[term - first_hinge].form == GT_SPELT_ABS;
        writer->terms[term] = is_short ? hinge : assign_feature(writer, hinge);
    }
    for (int i = 0; i < writer->factoring.feature_count; i++) {
        writer->features[i] =
            assign_feature(writer, row_sum(writer, &writer->factoring.features[i]));
    }
}

static gt_symbolic factored_sum(program_writer *writer, const gt_factored_row *row) {
    gt_symbolic sum = gt_symbolic_number(row->constant);
    for (int i = 0; i < row->count; i++) {
        sum = gt_symbolic_add(sum, row->weights[i], writer->features[row->features[i]],
                              &writer->scratch);
    }
    return sum;
}

/* Half the sum of one row and `sign` times another, which has the same features. */
static gt_symbolic mean_of_rows(program_writer *writer, const gt_predicate *pair, double sign) {
    gt_factored_row mean = writer->factoring.rows[pair->boundaries[0]];
    const gt_factored_row *second = &writer->factoring.rows[pair->boundaries[1]];
    mean.constant = gt_add_weights(mean.constant, sign * second->constant) / 2;
    for (int i = 0; i < mean.count; i++) {
        mean.weights[i] = gt_add_weights(mean.weights[i], sign * second->weights[i]) / 2;
    }
    return factored_sum(writer, &mean);
}

static gt_symbolic margin_of(program_writer *writer, const gt_predicate *predicate) {
    gt_arena *arena = &writer->scratch;
    if (predicate->kind == GT_ON_BOUNDARY) {
        const gt_factored_row *row = &writer->factoring.rows[predicate->boundaries[0]];
        return gt_symbolic_scale(factored_sum(writer, row), predicate->sign, arena);
    }
    if (predicate->kind == GT_ON_INPUTS) {
        gt_symbolic sum = gt_symbolic_number(-predicate->threshold);
        for (int i = 0; i < 2 && predicate->inputs[i] != GT_NONE; i++) {
            sum = gt_symbolic_add(sum, 1, gt_symbolic_variable(predicate->inputs[i], arena), arena);
        }
        return sum;
    }
    const gt_symbolic size = gt_symbolic_operate(
        GT_OP_ABS, mean_of_rows(writer, predicate, -predicate->sign), gt_symbolic_number(0), arena);
    return gt_symbolic_add(mean_of_rows(writer, predicate, predicate->sign), predicate->side, size,
                           arena);
}

static void write_leaf(program_writer *writer, int leaf) {
    const gt_laws *laws = writer->parts->laws;
    const gt_spaces *spaces = &writer->parts->prober->env->spaces;
    gt_rules_builder *builder = &writer->builder;
    if (!laws) {
        gt_builder_return_action(builder, spaces->action_start + leaf, GT_NONE);
        return;
    }
    for (int k = 0; k < spaces->action_count; k++) {
        const int row = writer->first_laws[k] + laws->leaves[leaf][k];
        const gt_sum sum =
            gt_symbolic_write(factored_sum(writer, &writer->factoring.rows[row]), builder);
        gt_builder_expression(builder, gt_clipped_to_action(spaces, k, sum));
    }
    gt_builder_return_values(builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
}

/* If `limit` is a feature and a constant, and `other` has that feature with the same sign, then
 * both are above 0 where that feature is above a max(). This sets `joined` to that margin. */
static bool join_margins(gt_symbolic limit, gt_symbolic other, gt_arena *arena,
                         gt_symbolic *joined) {
    const double weight = limit.count == 1 ? gt_symbolic_weight_of(other, &limit.terms[0]) : 0;
    if (weight == 0 || weight / limit.terms[0].weight < 0 || other.count == 1) {
        return false;
    }
    const double threshold = -limit.constant * weight / limit.terms[0].weight;
    gt_symbolic_term term = limit.terms[0];
    term.weight = weight;
    const gt_symbolic own = {.terms = &term, .count = 1};
    const gt_symbolic rival = gt_symbolic_operate(GT_OP_MAX, gt_symbolic_add(own, -1, other, arena),
                                                  gt_symbolic_number(threshold), arena);
    *joined = gt_symbolic_add(own, -1, rival, arena);
    return true;
}

static bool tests_long_feature(const program_writer *writer, gt_literal literal) {
    const gt_predicate *predicate = &writer->predicates.items[literal.predicate];
    if (predicate->kind != GT_ON_BOUNDARY) {
        return false;
    }
    const gt_factored_row *row = &writer->factoring.rows[predicate->boundaries[0]];
    return gt_row_count_terms(&writer->factoring.features[row->features[0]]) > 1;
}

static void write_test(program_writer *writer, const gt_decision *node) {
    gt_arena *arena = &writer->scratch;
    gt_symbolic margins[2] = {0};
    int count = node->literal_count;
    for (int i = 0; i < count; i++) {
        const gt_literal literal = node->literals[i];
        margins[i] =
            gt_symbolic_scale(margin_of(writer, &writer->predicates.items[literal.predicate]),
                              literal.is_negated ? -1 : 1, arena);
    }
    for (int i = 0; i < 2 && count == 2; i++) {
        if (tests_long_feature(writer, node->literals[i]) &&
            join_margins(margins[i], margins[1 - i], arena, &margins[0])) {
            count = 1;
        }
    }
    for (int i = 0; i < count; i++) {
        const gt_sum margin = gt_symbolic_write(margins[i], &writer->builder);
        gt_builder_condition(&writer->builder, margin,
                             node->literals[i].is_negated ? GT_AT_LEAST : GT_ABOVE,
                             gt_builder_constant(&writer->builder, 0));
    }
}

static void write_tree(program_writer *writer, const gt_decision *node) {
    gt_rules_builder *builder = &writer->builder;
    if (node->literal_count == 0) {
        write_leaf(writer, node->leaf);
        return;
    }
    write_test(writer, node);
    const int test = gt_builder_if(builder);
    write_tree(writer, node->then);
    gt_builder_else(builder, test);
    write_tree(writer, node->otherwise);
    gt_builder_end_if(builder, test);
}

static gt_status write_program(program_writer *writer, gt_arena *arena, gt_program *program,
                               gt_error *error) {
    const gt_spaces *spaces = &writer->parts->prober->env->spaces;
    const gt_decision *tree = NULL;
    GT_TRY(factor_rows(writer, error));
    GT_TRY(find_tree(writer, &tree, &program->conflicts, error));
    writer->features = GT_NEW(&writer->scratch, gt_symbolic, writer->factoring.feature_count);
    GT_TRY(gt_arena_check(&writer->scratch, error));
    if (!tree) {
        return GT_OK;
    }
    writer->builder = gt_builder_start(&writer->scratch);
    for (int i = 0; i < spaces->observation_count; i++) {
        gt_builder_argument(&writer->builder, writer->parts->names[i]);
    }
    assign_features(writer);
    write_tree(writer, tree);
    gt_rules *written = NULL;
    GT_TRY(gt_builder_finish(&writer->builder, &written, error));
    written->action_start = spaces->action_start;
    written->outputs = spaces->action_count;
    return gt_rules_normalize(written, arena, &program->rules, error);
}

gt_status gt_write_program(const gt_program_parts *parts, gt_arena *arena, gt_program *program,
                           gt_error *error) {
    gt_arena own = {0};
    program_writer *writer = GT_NEW(&own, program_writer, 1);
    GT_TRY(gt_arena_check(&own, error));
    writer->parts = parts;
    *program = (gt_program){0};
    const gt_status status = write_program(writer, arena, program, error);
    gt_arena_free(&writer->scratch);
    gt_arena_free(&own);
    return status;
}
