#include "hosts.h"

#include <stdlib.h>
#include <string.h>

static size_t cell(int major, int width, int minor)
{
    return (size_t)major * (size_t)width + (size_t)minor;
}

int hosts_largest(const weft_group_t *group)
{
    int *sizes = calloc((size_t)group->hosts, sizeof *sizes);
    if (!sizes)
        return 0;
    int layers = 0;
    for (int rank = 0; rank < group->ranks; rank++)
        if (++sizes[group->host_of[rank]] > layers)
            layers++;
    free(sizes);
    return layers;
}

static hosts_t *allocate(const weft_group_t *group)
{
    int layers = hosts_largest(group);
    if (!layers)
        return NULL;
    size_t cells = cell(layers, group->hosts, 0);
    hosts_t *hosts = calloc(1, sizeof *hosts + ((size_t)group->hosts + 3 * cells) * sizeof(int));
    if (!hosts)
        return NULL;
    hosts->count = group->hosts;
    hosts->layers = layers;
    hosts->columns = hosts->storage;
    hosts->rows = hosts->columns + cells;
    hosts->carriers = hosts->rows + cells;
    hosts->sizes = hosts->carriers + cells;
    memset(hosts->columns, -1, 2 * cells * sizeof(int));
    return hosts;
}

hosts_t *hosts_create(const weft_group_t *group)
{
    hosts_t *hosts = allocate(group);
    if (!hosts)
        return NULL;
    for (int rank = 0; rank < group->ranks; rank++) {
        int host = group->host_of[rank];
        int layer = hosts->sizes[host]++;
        hosts->columns[cell(host, hosts->layers, layer)] = rank;
        hosts->rows[cell(layer, hosts->count, host)] = rank;
    }
    hosts->own = group->host_of[group->rank];
    hosts->self = hosts_local_rank(hosts, hosts->own, (global_rank_t){group->rank});

    hosts->full_layers = hosts->layers;
    for (int host = 0; host < hosts->count; host++) {
        if (hosts->sizes[host] < hosts->full_layers)
            hosts->full_layers = hosts->sizes[host];
        for (local_rank_t layer = {0}; layer.on_host < hosts->layers; layer.on_host++)
            hosts->carriers[cell(layer.on_host, hosts->count, host)] =
                hosts_global_rank(hosts, host, hosts_carrier(hosts, host, layer)).in_group;
    }
    return hosts;
}

local_rank_t hosts_local_rank(const hosts_t *hosts, int host, global_rank_t rank)
{
    local_rank_t local = {0};
    while (hosts_global_rank(hosts, host, local).in_group != rank.in_group)
        local.on_host++;
    return local;
}

global_rank_t hosts_global_rank(const hosts_t *hosts, int host, local_rank_t rank)
{
    return (global_rank_t){hosts->columns[cell(host, hosts->layers, rank.on_host)]};
}

local_rank_t hosts_carrier(const hosts_t *hosts, int host, local_rank_t layer)
{
    return (local_rank_t){layer.on_host % hosts->sizes[host]};
}

bool hosts_carries(const hosts_t *hosts, local_rank_t layer)
{
    return hosts_carrier(hosts, hosts->own, layer).on_host == hosts->self.on_host;
}

plan_team_t hosts_node_team(const hosts_t *hosts)
{
    return (plan_team_t){hosts->sizes[hosts->own], hosts->self.on_host,
                         hosts->columns + cell(hosts->own, hosts->layers, 0)};
}

plan_team_t hosts_layer_team(const hosts_t *hosts, local_rank_t layer)
{
    return (plan_team_t){hosts->count, hosts->own,
                         hosts->carriers + cell(layer.on_host, hosts->count, 0)};
}

plan_blocks_t hosts_layer_blocks(const hosts_t *hosts, plan_blocks_t blocks, local_rank_t layer)
{
    blocks.owners = hosts->rows + cell(layer.on_host, hosts->count, 0);
    blocks.owner_count = hosts->count;
    return blocks;
}

plan_blocks_t hosts_table_blocks(const hosts_t *hosts, plan_blocks_t blocks)
{
    blocks.owners = hosts->columns;
    blocks.owner_count = hosts->count * hosts->layers;
    return blocks;
}
