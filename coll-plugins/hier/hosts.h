/* A group as a table, with a column for each host and a row for each node-local rank. Hosts may
 * differ in size, and their ranks may be interleaved.
 *
 * A row is a layer. In each layer every host has a carrier, which does the layer's work across
 * hosts: the rank in that layer or, on a host that is too small to have one, a lower rank. */
#ifndef WEFT_HIER_HOSTS_H
#define WEFT_HIER_HOSTS_H

#include "plan.h"

/* Structs, so that one cannot be passed for the other. */
typedef struct local_rank {
    int on_host;
} local_rank_t;

typedef struct global_rank {
    int in_group;
} global_rank_t;

typedef struct hosts {
    int count;
    int layers;      /* the size of the largest host */
    int full_layers; /* the size of the smallest */
    int own;         /* this rank's host */
    local_rank_t self;
    /* Global ranks, in the form that teams and blocks take. */
    int *sizes;    /* by host */
    int *columns;  /* by host, then layer: the rank there, or -1 */
    int *rows;     /* the same by layer, then host */
    int *carriers; /* by layer, then host */
    int storage[];
} hosts_t;

/* The most ranks on one host. 0 if there is no memory. */
int hosts_largest(const weft_group_t *group);
/* To be freed. NULL if there is no memory. */
hosts_t *hosts_create(const weft_group_t *group);

local_rank_t hosts_local_rank(const hosts_t *hosts, int host, global_rank_t rank);
/* The rank must exist. */
global_rank_t hosts_global_rank(const hosts_t *hosts, int host, local_rank_t rank);
local_rank_t hosts_carrier(const hosts_t *hosts, int host, local_rank_t layer);
/* Whether this rank is its host's carrier. */
bool hosts_carries(const hosts_t *hosts, local_rank_t layer);

/* This host's ranks; a member's number is its local rank. */
plan_team_t hosts_node_team(const hosts_t *hosts);
/* A layer's carriers, for use by one of them; a member's number is its host. */
plan_team_t hosts_layer_team(const hosts_t *hosts, local_rank_t layer);

/* The caller's blocks: those of a layer by host, and all of them by host and then layer. */
plan_blocks_t hosts_layer_blocks(const hosts_t *hosts, plan_blocks_t blocks, local_rank_t layer);
plan_blocks_t hosts_table_blocks(const hosts_t *hosts, plan_blocks_t blocks);

#endif
