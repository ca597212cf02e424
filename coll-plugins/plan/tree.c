#include "patterns.h"

/* A member's place in a tree. Positions count from the root, and a subtree is a run of them. */
typedef struct node {
    plan_team_t team;
    plan_tree_t tree;
    int root, position;
} node_t;

static node_t own_node(plan_team_t team, plan_tree_t tree, int root)
{
    return (node_t){team, tree, root, plan_neighbour(team, -root)};
}

static int member_at(const node_t *node, int position)
{
    return (node->root + position) % node->team.size;
}

static int rank_at(const node_t *node, int position)
{
    return plan_rank(node->team, member_at(node, position));
}

static int subtree_size(const node_t *node, int position)
{
    int rest = node->team.size - position;
    if (position == 0 || node->tree == PLAN_CHAIN)
        return rest;
    int most = node->tree == PLAN_STAR ? 1 : position & -position;
    return most < rest ? most : rest;
}

static int parent_rank(const node_t *node)
{
    if (node->tree == PLAN_STAR)
        return rank_at(node, 0);
    int previous = node->position - 1;
    return rank_at(node, node->tree == PLAN_CHAIN ? previous : node->position & previous);
}

static int child_count(const node_t *node)
{
    int size = subtree_size(node, node->position);
    if (node->tree == PLAN_BINOMIAL)
        return plan_log2(size);
    return node->tree == PLAN_CHAIN ? size > 1 : size - 1;
}

/* The position of a child. Later ones are farther away, and have the deeper subtrees. */
static int child_at(const node_t *node, int index)
{
    return node->position + (node->tree == PLAN_BINOMIAL ? 1 << index : 1 + index);
}

void plan_tree_broadcast(plan_t *plan, plan_team_t team, plan_tree_t tree, int root,
                         plan_span_t data)
{
    node_t node = own_node(team, tree, root);
    if (node.position > 0) {
        plan_recv(plan, parent_rank(&node), data);
        plan_wait(plan);
    }
    int children = child_count(&node);
    for (int round = 1; round <= children; round++) {
        plan_send(plan, rank_at(&node, child_at(&node, children - round)), data);
        plan_end_round(plan, round);
    }
    plan_wait(plan);
}

static void fold_at_root(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    plan_fold_t fold = plan_fold_begin(plan, team, in, out);
    for (int round = 1; round < team.size; round++) {
        plan_fold_receive(plan, &fold, plan_neighbour(team, round));
        plan_end_round(plan, round);
    }
    plan_fold_end(plan, &fold);
}

void plan_tree_reduce(plan_t *plan, plan_team_t team, plan_tree_t tree, int root, plan_span_t in,
                      plan_span_t out)
{
    node_t node = own_node(team, tree, root);
    bool is_root = node.position == 0;
    if (is_root && (tree == PLAN_STAR || team.size == 1)) {
        fold_at_root(plan, team, in, out);
        return;
    }
    int children = child_count(&node);
    plan_span_t spare = plan_scratch(plan, children > is_root ? in.count : 0, true);
    plan_span_t so_far = in;
    for (int i = 0; i < children; i++) {
        int child = child_at(&node, i);
        plan_span_t sum = is_root && i == children - 1 ? out : spare;
        plan_recv_reduce(plan, rank_at(&node, child), in.partial || subtree_size(&node, child) > 1,
                         sum, so_far);
        plan_wait(plan);
        so_far = sum;
    }
    if (!is_root)
        plan_send(plan, parent_rank(&node), so_far);
    plan_wait(plan);
}

plan_work_t plan_tree_work(plan_tree_t tree, int members, double raw, double wide, bool reducing)
{
    if (members == 1)
        return (plan_work_t){.share = 1};
    double others = members - 1;
    double depth = tree == PLAN_CHAIN ? others : tree == PLAN_STAR ? 1 : plan_log2(members + 1) - 1;
    double fan = tree == PLAN_CHAIN ? 1 : tree == PLAN_STAR ? others : plan_log2(members);
    double bytes = fan * (depth > 1 ? wide : raw);
    /* A hub polls and serves its peers in turn, and each costs it a connection. */
    double steps = tree == PLAN_STAR && others > 3 ? others / 3 : depth;
    return (plan_work_t){.steps = steps,
                         .messages = fan,
                         .bytes = bytes,
                         .memory = reducing ? bytes : 0,
                         .forwards = tree == PLAN_CHAIN ? depth - 1 : 0,
                         .share = others / members / fan};
}

/* ---- Gather and scatter ---- */

void plan_star_gather(plan_t *plan, plan_team_t team, int root, plan_span_t in,
                      const plan_blocks_t *out)
{
    if (team.self == root) {
        for (int round = 1; round < team.size; round++) {
            int member = plan_neighbour(team, round);
            plan_recv(plan, plan_rank(team, member), plan_block(plan, out, member));
            plan_end_round(plan, round);
        }
        plan_copy(plan, plan_block(plan, out, root), in);
    } else {
        plan_send(plan, plan_rank(team, root), in);
    }
    plan_wait(plan);
}

void plan_star_scatter(plan_t *plan, plan_team_t team, int root, const plan_blocks_t *in,
                       plan_span_t out)
{
    if (team.self != root) {
        plan_recv(plan, plan_rank(team, root), out);
    } else {
        for (int round = 1; round < team.size; round++) {
            int member = plan_neighbour(team, round);
            plan_send(plan, plan_rank(team, member), plan_block(plan, in, member));
            plan_end_round(plan, round);
        }
        plan_copy(plan, out, plan_slice(plan, plan_block(plan, in, root), 0, out.count));
    }
    plan_wait(plan);
}

/* One slot for each position of this node's subtree. A leaf needs only its own block. */
static plan_span_t subtree_slots(plan_t *plan, const node_t *node, plan_span_t own)
{
    size_t size = (size_t)subtree_size(node, node->position);
    return size == 1 ? own : plan_scratch(plan, size * own.count, false);
}

static plan_span_t child_slots(const plan_t *plan, const node_t *node, plan_span_t slots,
                               size_t length, int child)
{
    return plan_slots(plan, slots, length, child - node->position, subtree_size(node, child));
}

void plan_binomial_gather(plan_t *plan, plan_team_t team, int root, plan_span_t in,
                          const plan_blocks_t *out)
{
    node_t node = own_node(team, PLAN_BINOMIAL, root);
    plan_span_t slots = subtree_slots(plan, &node, in);
    for (int i = 0; i < child_count(&node); i++) {
        int child = child_at(&node, i);
        plan_recv(plan, rank_at(&node, child), child_slots(plan, &node, slots, in.count, child));
    }
    plan_copy(plan, node.position == 0 ? plan_block(plan, out, root) : slots, in);
    plan_wait(plan);
    if (node.position > 0) {
        plan_send(plan, parent_rank(&node), slots);
        plan_wait(plan);
        return;
    }
    for (int position = 1; position < team.size; position++)
        plan_copy(plan, plan_block(plan, out, member_at(&node, position)),
                  plan_slots(plan, slots, in.count, position, 1));
}

void plan_binomial_scatter(plan_t *plan, plan_team_t team, int root, const plan_blocks_t *in,
                           plan_span_t out)
{
    node_t node = own_node(team, PLAN_BINOMIAL, root);
    plan_span_t slots = subtree_slots(plan, &node, out);
    plan_span_t own = plan_slots(plan, slots, out.count, 0, 1);
    if (node.position > 0) {
        plan_recv(plan, parent_rank(&node), slots);
        plan_wait(plan);
    } else {
        own = plan_block(plan, in, root);
        for (int position = 1; position < team.size; position++)
            plan_copy(plan, plan_slots(plan, slots, out.count, position, 1),
                      plan_block(plan, in, member_at(&node, position)));
    }
    for (int i = child_count(&node) - 1; i >= 0; i--) {
        int child = child_at(&node, i);
        plan_send(plan, rank_at(&node, child), child_slots(plan, &node, slots, out.count, child));
    }
    plan_copy(plan, out, own);
    plan_wait(plan);
}

plan_work_t plan_binomial_gather_work(int members, double block)
{
    plan_work_t work = plan_tree_work(PLAN_BINOMIAL, members, 0, 0, false);
    /* The largest subtree is complete before it moves on. */
    work.bytes = (members - 1) * block * (work.steps > 1 ? 1.5 : 1);
    work.memory = (members - 1) * block;
    return work;
}
