#include "harden/machine/edit.h"

/* Appends a subtree in pre-order, and returns the index of its root. */
static uint8_t copy_subtree(const gt_machine *from, int node, gt_machine *to) {
    const int copy = to->count++;
    to->nodes[copy] = from->nodes[node];
    if (from->nodes[node].is_gate) {
        to->nodes[copy].children[0] = copy_subtree(from, from->nodes[node].children[0], to);
        to->nodes[copy].children[1] = copy_subtree(from, from->nodes[node].children[1], to);
    }
    return (uint8_t)copy;
}

/* State 0 keeps its number, since episodes start in it. The other states that are tested are
 * numbered in the order of their gates. Returns the number of states. */
static int renumber_states(gt_machine *machine) {
    uint8_t new_number[GT_MACHINE_STATES + 1] = {0};
    bool is_tested[GT_MACHINE_STATES + 1] = {false};
    int state_count = 1;
    for (int index = 0; index < machine->count; index++) {
        gt_machine_node *node = &machine->nodes[index];
        if (gt_node_tests_state(node)) {
            if (node->bin > 0 && !is_tested[node->bin]) {
                new_number[node->bin] = (uint8_t)state_count++;
            }
            is_tested[node->bin] = true;
            node->bin = new_number[node->bin];
        }
    }

    /* The untested states act alike, so they become one: state 0, unless that is tested. */
    uint8_t untested = 0;
    if (is_tested[0]) {
        untested = (uint8_t)state_count++;
    }
    for (int index = 0; index < machine->count; index++) {
        gt_machine_node *node = &machine->nodes[index];
        if (node->is_gate) {
            node->next_state = 0;
        } else if (is_tested[node->next_state]) {
            node->next_state = new_number[node->next_state];
        } else {
            node->next_state = untested;
        }
    }
    return state_count;
}

int gt_machine_state_tests(const gt_machine *machine) {
    int count = 0;
    for (int node = 0; node < machine->count; node++) {
        if (gt_node_tests_state(&machine->nodes[node])) {
            count++;
        }
    }
    return count;
}

int gt_machine_tidy(gt_machine *machine) {
    const gt_machine before = *machine;
    machine->count = 0;
    copy_subtree(&before, 0, machine);
    return renumber_states(machine);
}

int gt_machine_end(const gt_machine *machine, int node) {
    while (machine->nodes[node].is_gate) {
        node = machine->nodes[node].children[1];
    }
    return node + 1;
}

int gt_machine_split(gt_machine *machine, int leaf, int feature, int bin) {
    const int first = machine->count;
    machine->nodes[first] = machine->nodes[leaf];
    machine->nodes[first + 1] = machine->nodes[leaf];
    machine->nodes[leaf] = (gt_machine_node){.is_gate = true,
                                             .feature = (uint16_t)feature,
                                             .bin = (uint8_t)bin,
                                             .children = {(uint8_t)first, (uint8_t)(first + 1)}};
    machine->count += 2;
    return first;
}
