#include "hier.h"

#include "executor.h"

/* Tables and plans have a cell for each layer of each host. One large host among many small ones
 * would make that quadratic in the ranks. */
#define FEW_CELLS 4096
#define MOST_CELLS_PER_RANK 4

/* Leaders: one rank of each host crosses the network, in log N steps. Rails: all of them do, each
 * with a part of the data. */
enum family {
    LEADERS,
    RAILS,
    RAILS_HALVING
};

static const local_rank_t leader = {0};

static const hosts_t *hosts_of(const plan_t *plan)
{
    return plan->segment.problem.layout;
}

static int cells_of(const hosts_t *hosts)
{
    return hosts->count * hosts->layers;
}

static void charge_node(const plan_problem_t *problem, weft_coll_choice_t *choice, plan_work_t work)
{
    plan_charge(problem, choice, work, (plan_route_t){0, 0});
}

/* `senders` ranks of a host do this work side by side. */
static void charge_across(const plan_problem_t *problem, weft_coll_choice_t *choice,
                          plan_work_t work, int senders)
{
    const hosts_t *hosts = problem->layout;
    work.share *= (double)senders / hosts->layers;
    plan_charge(problem, choice, work, (plan_route_t){1, senders});
}

/* ---- Broadcast and reduce, through the root's layer; the variant is a plan_tree_t ---- */

static void build_rooted(plan_t *plan, const plan_recipe_t *recipe)
{
    const hosts_t *hosts = hosts_of(plan);
    const plan_problem_t *problem = &plan->segment.problem;
    global_rank_t root = {problem->shape->root};
    int root_host = problem->group->host_of[root.in_group];
    local_rank_t layer = hosts_local_rank(hosts, root_host, root);
    local_rank_t carrier = hosts_carrier(hosts, hosts->own, layer);
    bool carrying = hosts_carries(hosts, layer);
    plan_team_t node = hosts_node_team(hosts);
    plan_team_t across = hosts_layer_team(hosts, layer);
    plan_span_t out = plan_output(plan);

    if (problem->shape->collective == WEFT_COLL_BROADCAST) {
        if (carrying)
            plan_tree_broadcast(plan, across, recipe->variant, root_host, out);
        plan_tree_broadcast(plan, node, recipe->variant, carrier.on_host, out);
        return;
    }
    plan_span_t sum = plan_scratch(plan, carrying ? out.count : 0, true);
    plan_tree_reduce(plan, node, recipe->variant, carrier.on_host, plan_input(plan), sum);
    if (carrying)
        plan_tree_reduce(plan, across, recipe->variant, root_host, sum, out);
}

static plan_cut_t measure_rooted(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                 weft_coll_choice_t *choice)
{
    const hosts_t *hosts = problem->layout;
    bool reducing = problem->shape->collective == WEFT_COLL_REDUCE;
    double raw = plan_raw_bytes(problem);
    double wide = plan_wide_bytes(problem);
    charge_node(problem, choice,
                plan_tree_work(recipe->variant, hosts->layers, raw, wide, reducing));
    charge_across(problem, choice,
                  plan_tree_work(recipe->variant, hosts->count, wide, wide, reducing), 1);
    return (plan_cut_t){1, 4};
}

/* ---- All-reduce ---- */

static void allreduce_by_leaders(plan_t *plan, const hosts_t *hosts)
{
    plan_team_t node = hosts_node_team(hosts);
    bool leading = hosts_carries(hosts, leader);
    plan_span_t out = plan_output(plan);
    plan_span_t sum = plan_scratch(plan, leading ? out.count : 0, true);
    plan_tree_reduce(plan, node, PLAN_BINOMIAL, leader.on_host, plan_input(plan), sum);
    if (leading)
        plan_doubling_allreduce(plan, hosts_layer_team(hosts, leader), sum, out);
    plan_tree_broadcast(plan, node, PLAN_BINOMIAL, leader.on_host, out);
}

/* Each layer that all hosts have gets one slice. */
static void allreduce_by_rails(plan_t *plan, const hosts_t *hosts, bool halving)
{
    plan_team_t node = hosts_node_team(hosts);
    plan_blocks_t inputs = plan_split(plan_input(plan), hosts->full_layers);
    plan_blocks_t results = plan_split(plan_output(plan), hosts->full_layers);
    plan_span_t result = plan_block(plan, &results, node.self);
    plan_span_t sum = plan_scratch(plan, result.count, true);
    plan_ring_reduce_scatter(plan, node, &inputs, sum);
    if (hosts->self.on_host < hosts->full_layers)
        (halving ? plan_halving_allreduce
                 : plan_ring_allreduce)(plan, hosts_layer_team(hosts, hosts->self), sum, result);
    plan_ring_allgather(plan, node, result, &results);
}

static void build_allreduce(plan_t *plan, const plan_recipe_t *recipe)
{
    if (recipe->variant == LEADERS)
        allreduce_by_leaders(plan, hosts_of(plan));
    else
        allreduce_by_rails(plan, hosts_of(plan), recipe->variant == RAILS_HALVING);
}

static plan_cut_t measure_allreduce(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                    weft_coll_choice_t *choice)
{
    const hosts_t *hosts = problem->layout;
    double raw = plan_raw_bytes(problem);
    double wide = plan_wide_bytes(problem);
    if (recipe->variant == LEADERS) {
        charge_node(problem, choice, plan_tree_work(PLAN_BINOMIAL, hosts->layers, raw, wide, true));
        charge_across(problem, choice, plan_doubling_work(hosts->count, wide, wide), 1);
        charge_node(problem, choice, plan_tree_work(PLAN_BINOMIAL, hosts->layers, raw, raw, false));
        return (plan_cut_t){1, 6};
    }
    int rails = hosts->full_layers;
    bool halving = recipe->variant == RAILS_HALVING;
    plan_work_t across = (halving ? plan_halving_work : plan_ring_allreduce_work)(
        hosts->count, raw / rails, wide / rails);
    /* Unlike a rank's input, the first part to leave a host is a partial result already. */
    across.bytes += (wide - raw) / rails / hosts->count;
    charge_node(problem, choice, plan_ring_allreduce_work(hosts->layers, raw, wide));
    charge_across(problem, choice, across, rails);
    size_t pieces = halving ? 4 : (size_t)hosts->count;
    return (plan_cut_t){(size_t)rails * pieces, 6 * pieces};
}

/* ---- All-gather and reduce-scatter ---- */

static void allgather_by_leaders(plan_t *plan, const hosts_t *hosts)
{
    plan_team_t node = hosts_node_team(hosts);
    plan_blocks_t out = hosts_table_blocks(hosts, plan_output_blocks(plan));
    size_t column_length = (size_t)hosts->layers * plan_longest(&out);
    plan_blocks_t own_column = out;
    own_column.owners = node.ranks;
    own_column = plan_scratch_blocks(plan, &own_column, hosts->layers, false);
    plan_star_gather(plan, node, leader.on_host, plan_input(plan), &own_column);

    plan_team_t across = hosts_layer_team(hosts, leader);
    plan_span_t columns =
        hosts_carries(hosts, leader)
            ? plan_bruck_collect(plan, across, plan_slice(plan, own_column.base, 0, column_length),
                                 column_length)
            : plan_scratch(plan, (size_t)hosts->count * column_length, false);
    plan_tree_broadcast(plan, node, PLAN_BINOMIAL, leader.on_host, columns);

    for (int slot = 0; slot < cells_of(hosts); slot++) {
        plan_span_t block =
            plan_block(plan, &out, (slot + hosts->own * hosts->layers) % cells_of(hosts));
        plan_copy(plan, block,
                  plan_slice(plan, columns, (size_t)slot * plan_longest(&out), block.count));
    }
}

/* The blocks of one host that the members of this one carry, for the `turn`th time. */
static plan_blocks_t carried_blocks(const hosts_t *hosts, plan_blocks_t blocks, int host, int turn)
{
    int first = turn * hosts->sizes[hosts->own];
    blocks = hosts_table_blocks(hosts, blocks);
    blocks.owners += host * hosts->layers + first;
    blocks.owner_count = hosts->layers - first;
    return blocks;
}

/* How many layers the busiest rank of this host carries. */
static int turns_of(const hosts_t *hosts)
{
    return (int)plan_divide_up((size_t)hosts->layers, (size_t)hosts->sizes[hosts->own]);
}

static local_rank_t layer_in_turn(const hosts_t *hosts, int turn)
{
    return (local_rank_t){turn * hosts->sizes[hosts->own] + hosts->self.on_host};
}

static void allgather_by_rails(plan_t *plan, const hosts_t *hosts)
{
    plan_team_t node = hosts_node_team(hosts);
    plan_blocks_t out = plan_output_blocks(plan);
    for (int turn = 0; layer_in_turn(hosts, turn).on_host < hosts->layers; turn++) {
        local_rank_t layer = layer_in_turn(hosts, turn);
        plan_blocks_t row = hosts_layer_blocks(hosts, out, layer);
        plan_ring_allgather(plan, hosts_layer_team(hosts, layer),
                            turn == 0 ? plan_input(plan) : plan_block(plan, &row, hosts->own),
                            &row);
    }
    for (int turn = 0; turn < turns_of(hosts); turn++) {
        for (int host = 0; host < hosts->count; host++) {
            plan_blocks_t carried = carried_blocks(hosts, out, host, turn);
            plan_pairwise_allgather(plan, node, plan_block(plan, &carried, node.self), &carried);
        }
    }
}

static void reduce_scatter_by_leaders(plan_t *plan, const hosts_t *hosts)
{
    plan_team_t node = hosts_node_team(hosts);
    plan_blocks_t in = hosts_table_blocks(hosts, plan_input_blocks(plan));
    plan_blocks_t packed = plan_scratch_blocks(plan, &in, cells_of(hosts), false);
    for (int slot = 0; slot < cells_of(hosts); slot++)
        plan_copy(plan, plan_block(plan, &packed, slot), plan_block(plan, &in, slot));

    bool leading = hosts_carries(hosts, leader);
    plan_span_t table = plan_slots(plan, packed.base, plan_longest(&in), 0, cells_of(hosts));
    plan_span_t sums = plan_scratch(plan, leading ? table.count : 0, true);
    plan_tree_reduce(plan, node, PLAN_BINOMIAL, leader.on_host, table, sums);

    /* The results replace the first column of the table. */
    packed.owners = node.ranks;
    if (leading) {
        plan_blocks_t columns = plan_split(sums, hosts->count);
        plan_bruck_reduce_scatter(plan, hosts_layer_team(hosts, leader), &columns,
                                  plan_slots(plan, table, plan_longest(&in), 0, hosts->layers));
    }
    plan_star_scatter(plan, node, leader.on_host, &packed, plan_output(plan));
}

/* This rank's partial results for the layer that it carries in one turn, by host. */
static plan_blocks_t turn_sums(const plan_t *plan, const hosts_t *hosts, plan_blocks_t sums,
                               int turn)
{
    size_t length = plan_longest(&sums);
    sums.base = plan_slots(plan, sums.base, length, turn * hosts->count, 1);
    return hosts_layer_blocks(hosts, sums, layer_in_turn(hosts, turn));
}

static void reduce_scatter_by_rails(plan_t *plan, const hosts_t *hosts)
{
    plan_team_t node = hosts_node_team(hosts);
    plan_blocks_t in = plan_input_blocks(plan);
    plan_blocks_t sums = plan_scratch_blocks(plan, &in, turns_of(hosts) * hosts->count, true);
    for (int turn = 0; turn < turns_of(hosts); turn++) {
        for (int host = 0; host < hosts->count; host++) {
            plan_blocks_t carried = carried_blocks(hosts, in, host, turn);
            plan_span_t sum =
                plan_slots(plan, sums.base, plan_longest(&in), turn * hosts->count + host, 1);
            sum.count = plan_block(plan, &carried, node.self).count;
            plan_pairwise_reduce_scatter(plan, node, &carried, sum);
        }
    }
    for (int turn = 0; layer_in_turn(hosts, turn).on_host < hosts->layers; turn++) {
        plan_blocks_t row = turn_sums(plan, hosts, sums, turn);
        plan_span_t out = plan_output(plan);
        out.count = turn == 0 ? out.count : 0;
        plan_ring_reduce_scatter(plan, hosts_layer_team(hosts, layer_in_turn(hosts, turn)), &row,
                                 out);
    }
}

static void build_allgather(plan_t *plan, const plan_recipe_t *recipe)
{
    (recipe->variant == LEADERS ? allgather_by_leaders : allgather_by_rails)(plan, hosts_of(plan));
}

static void build_reduce_scatter(plan_t *plan, const plan_recipe_t *recipe)
{
    (recipe->variant == LEADERS ? reduce_scatter_by_leaders
                                : reduce_scatter_by_rails)(plan, hosts_of(plan));
}

static plan_cut_t measure_blocks(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                 weft_coll_choice_t *choice)
{
    const hosts_t *hosts = problem->layout;
    bool reducing = recipe->build == build_reduce_scatter;
    double raw = plan_raw_bytes(problem);
    double wide = plan_wide_bytes(problem);
    size_t cells = (size_t)cells_of(hosts);
    if (recipe->variant == LEADERS) {
        plan_work_t table = plan_tree_work(PLAN_BINOMIAL, hosts->layers, raw * (double)cells,
                                           wide * (double)cells, reducing);
        table.memory += raw * (double)cells;
        charge_node(problem, choice, table);
        charge_across(problem, choice, plan_bruck_work(hosts->count, wide * hosts->layers), 1);
        charge_node(problem, choice, plan_tree_work(PLAN_STAR, hosts->layers, raw, raw, false));
        return (plan_cut_t){1, (reducing ? 5 : 2) * cells};
    }
    /* The smallest host has the most layers for each rank to carry. */
    int turns = (int)plan_divide_up((size_t)hosts->layers, (size_t)hosts->full_layers);
    plan_work_t node = plan_pairwise_work(hosts->layers, raw, reducing);
    plan_work_t across = plan_ring_work(hosts->count, wide, wide, reducing);
    charge_node(problem, choice, plan_work_repeat(node, hosts->count));
    charge_across(problem, choice, plan_work_repeat(across, turns), hosts->full_layers);
    return (plan_cut_t){1, reducing ? 4 * cells : 0};
}

/* ---- All-to-all ----
 * Each rank hands its blocks for a layer to that layer's carrier, which sends each rank of the
 * layer one message with all the blocks from this host. */

/* Returns this host's blocks for the layers that this rank carries: by turn, source and host. */
static plan_span_t collect_layers(plan_t *plan, const hosts_t *hosts, const plan_blocks_t *in,
                                  size_t length)
{
    plan_team_t node = hosts_node_team(hosts);
    size_t row_length = (size_t)hosts->count * length;
    int rows = turns_of(hosts) * node.size;
    plan_span_t packed = plan_scratch(plan, (size_t)rows * row_length, false);
    plan_span_t collected = plan_scratch(plan, packed.count, false);
    for (int i = 0; i < cells_of(hosts); i++)
        if (hosts->rows[i] >= 0)
            plan_copy(plan, plan_slots(plan, packed, length, i, 1),
                      plan_block(plan, in, hosts->rows[i]));

    for (int row = 0; row < rows; row += node.size) {
        plan_blocks_t leaving =
            plan_split(plan_slots(plan, packed, row_length, row, node.size), node.size);
        plan_blocks_t arriving =
            plan_split(plan_slots(plan, collected, row_length, row, node.size), node.size);
        plan_pairwise_alltoall(plan, node, &leaving, &arriving);
    }
    return collected;
}

/* Puts the blocks for one rank of `host` side by side. */
static void bundle(plan_t *plan, const hosts_t *hosts, plan_span_t to, plan_span_t collected,
                   int turn, int host)
{
    int sources = hosts->sizes[hosts->own];
    size_t length = to.count / (size_t)sources;
    for (int source = 0; source < sources; source++)
        plan_copy(plan, plan_slots(plan, to, length, source, 1),
                  plan_slots(plan, collected, length,
                             (turn * sources + source) * hosts->count + host, 1));
}

static void alltoall_by_rails(plan_t *plan, plan_team_t everyone, const plan_blocks_t *in,
                              const plan_blocks_t *out)
{
    const hosts_t *hosts = hosts_of(plan);
    int sources = hosts->sizes[hosts->own];
    size_t length = plan_block(plan, in, everyone.self).count;
    plan_span_t collected = collect_layers(plan, hosts, in, length);
    plan_span_t table = plan_scratch(plan, (size_t)cells_of(hosts) * length, false);
    plan_team_t across = hosts_layer_team(hosts, hosts->self);

    bundle(plan, hosts, plan_slots(plan, table, length, hosts->own * hosts->layers, sources),
           collected, 0, hosts->own);
    for (int round = 1; round < hosts->count; round++) {
        int from = plan_neighbour(across, -round);
        int to = plan_neighbour(across, round);
        plan_recv(plan, plan_rank(across, from),
                  plan_slots(plan, table, length, from * hosts->layers, hosts->sizes[from]));
        for (int turn = 0; layer_in_turn(hosts, turn).on_host < hosts->sizes[to]; turn++) {
            plan_span_t message = plan_scratch(plan, (size_t)sources * length, false);
            bundle(plan, hosts, message, collected, turn, to);
            plan_send(plan, hosts_global_rank(hosts, to, layer_in_turn(hosts, turn)).in_group,
                      message);
        }
        plan_end_round(plan, round);
    }
    plan_wait(plan);

    for (int i = 0; i < cells_of(hosts); i++)
        if (hosts->columns[i] >= 0)
            plan_copy(plan, plan_block(plan, out, hosts->columns[i]),
                      plan_slots(plan, table, length, i, 1));
}

static void build_alltoall(plan_t *plan, const plan_recipe_t *recipe)
{
    (void)recipe;
    plan_any_alltoall(plan, alltoall_by_rails);
}

static plan_cut_t measure_alltoall(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                   weft_coll_choice_t *choice)
{
    (void)recipe;
    const hosts_t *hosts = problem->layout;
    double block = plan_raw_bytes(problem);
    plan_work_t node = plan_pairwise_work(hosts->layers, block * hosts->count, false);
    node.memory = 3 * block * cells_of(hosts);
    charge_node(problem, choice, node);
    charge_across(problem, choice, plan_pairwise_work(hosts->count, block * hosts->layers, false),
                  hosts->layers);
    if (problem->shape->collective == WEFT_COLL_ALLTOALLV)
        return plan_pairwise_alltoall_cut(problem);
    return (plan_cut_t){1, 7 * (size_t)cells_of(hosts)};
}

/* ---- The algorithms ---- */

#define ROOTED(tree) (&(const plan_recipe_t){build_rooted, measure_rooted, (tree)})
#define ALLREDUCE(family) (&(const plan_recipe_t){build_allreduce, measure_allreduce, (family)})
#define BLOCKS(build, family) (&(const plan_recipe_t){(build), measure_blocks, (family)})

static const plan_recipe_t alltoall = {build_alltoall, measure_alltoall};

const char *const hier_names[] = {HIER_NAMES, NULL};

const plan_algorithm_t hier_algorithms[] = {
    {
        [WEFT_COLL_BARRIER] = ALLREDUCE(LEADERS),
        [WEFT_COLL_BROADCAST] = ROOTED(PLAN_BINOMIAL),
        [WEFT_COLL_REDUCE] = ROOTED(PLAN_BINOMIAL),
        [WEFT_COLL_ALLREDUCE] = ALLREDUCE(LEADERS),
        [WEFT_COLL_ALLGATHER] = BLOCKS(build_allgather, LEADERS),
        [WEFT_COLL_ALLGATHERV] = BLOCKS(build_allgather, LEADERS),
        [WEFT_COLL_REDUCE_SCATTER] = BLOCKS(build_reduce_scatter, LEADERS),
        [WEFT_COLL_REDUCE_SCATTERV] = BLOCKS(build_reduce_scatter, LEADERS),
    },
    {
        [WEFT_COLL_BROADCAST] = ROOTED(PLAN_CHAIN),
        [WEFT_COLL_REDUCE] = ROOTED(PLAN_CHAIN),
        [WEFT_COLL_ALLREDUCE] = ALLREDUCE(RAILS),
        [WEFT_COLL_ALLGATHER] = BLOCKS(build_allgather, RAILS),
        [WEFT_COLL_ALLGATHERV] = BLOCKS(build_allgather, RAILS),
        [WEFT_COLL_REDUCE_SCATTER] = BLOCKS(build_reduce_scatter, RAILS),
        [WEFT_COLL_REDUCE_SCATTERV] = BLOCKS(build_reduce_scatter, RAILS),
        [WEFT_COLL_ALLTOALL] = &alltoall,
        [WEFT_COLL_ALLTOALLV] = &alltoall,
    },
    {[WEFT_COLL_ALLREDUCE] = ALLREDUCE(RAILS_HALVING)},
};

weft_status_t hier_create(const weft_host_t *host, const weft_group_t *group, void **coll)
{
    if (group->hosts == 1)
        return host->fail(WEFT_ERR_UNSUPPORTED, "all ranks are on one host");
    int largest = hosts_largest(group);
    size_t cells = (size_t)largest * (size_t)group->hosts;
    if (cells > plan_max(FEW_CELLS, MOST_CELLS_PER_RANK * (size_t)group->ranks))
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "one host has %d ranks, over %d times the average of the %d hosts",
                          largest, MOST_CELLS_PER_RANK, group->hosts);
    return executor_create(host, group, hier_algorithms, largest ? hosts_create(group) : NULL,
                           coll);
}
