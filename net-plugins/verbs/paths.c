#include "paths.h"

#include "partition.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#define SUBNET_BYTES 8
#define COST_OF_SLOWNESS 1000 /* more than any distance */

typedef struct choice {
    const handle_t *leader, *follower;
    bool same_host;
    uint32_t best_speed;
} choice_t;

static bool is_ipv4(const card_t *card)
{
    static const uint8_t prefix[12] = {[10] = 0xff, [11] = 0xff};
    return memcmp(card->gid, prefix, sizeof(prefix)) == 0;
}

static bool can_talk(const choice_t *choice, const card_t *a, const card_t *b)
{
    if (!partition_is_shared(a->pkey, b->pkey))
        return false;
    if (choice->same_host)
        return memcmp(a->gid, b->gid, sizeof(a->gid)) == 0;
    if (a->is_roce != b->is_roce || (a->plane != b->plane && a->plane >= 0 && b->plane >= 0))
        return false;
    return a->is_roce ? is_ipv4(a) == is_ipv4(b) : memcmp(a->gid, b->gid, SUBNET_BYTES) == 0;
}

static int cost_of(const choice_t *choice, const path_t *path)
{
    const card_t *a = &choice->leader->cards[path->leader_card];
    const card_t *b = &choice->follower->cards[path->follower_card];
    bool slow = MIN(a->megabits, b->megabits) < choice->best_speed / 2;
    return a->distance + b->distance + slow * COST_OF_SLOWNESS;
}

/* Where the search starts, so that the ranks of a host spread over its nearest NICs. */
static int first_card(const handle_t *side, int turn)
{
    int nearest[MAX_NICS] = {0}, count = 1;
    for (int i = 1; i < side->card_count; i++) {
        if (side->cards[i].distance < side->cards[nearest[0]].distance)
            count = 0;
        if (!count || side->cards[i].distance == side->cards[nearest[0]].distance)
            nearest[count++] = i;
    }
    return nearest[turn % count];
}

/* Takes up to `limit` paths of one kind that cost less than `bound`, cheapest first, and no two on
 * one NIC. */
static int take(const choice_t *choice, bool crossing, int bound, int limit, path_t *paths)
{
    const handle_t *leader = choice->leader, *follower = choice->follower;
    uint32_t used_here = 0, used_there = 0;
    int first_here = first_card(leader, leader->turn),
        first_there = first_card(follower, leader->turn);
    int count = 0;
    for (; count < limit; count++) {
        int best = bound;
        for (int step = 0; step < leader->card_count * follower->card_count; step++) {
            int i = (step / follower->card_count + first_here) % leader->card_count;
            int j = (step + first_there) % follower->card_count;
            const card_t *a = &leader->cards[i], *b = &follower->cards[j];
            path_t path = {i, j, .crosses = !choice->same_host && a->rail != b->rail};
            if (path.crosses == crossing && !(used_here >> i & 1) && !(used_there >> j & 1) &&
                can_talk(choice, a, b) && cost_of(choice, &path) < best) {
                best = cost_of(choice, &path);
                paths[count] = path;
            }
        }
        if (best == bound)
            break;
        used_here |= 1U << paths[count].leader_card;
        used_there |= 1U << paths[count].follower_card;
    }
    return count;
}

int paths_choose(const handle_t *leader, const handle_t *follower, bool same_host,
                 path_t paths[MAX_PATHS])
{
    choice_t choice = {leader, follower, same_host};
    for (const card_t *a = leader->cards; a < leader->cards + leader->card_count; a++)
        for (const card_t *b = follower->cards; b < follower->cards + follower->card_count; b++)
            if (can_talk(&choice, a, b))
                choice.best_speed = MAX(choice.best_speed, MIN(a->megabits, b->megabits));

    int limit = MIN(leader->path_limit, follower->path_limit), count = 0;
    path_t on_rail;
    int rail_cost =
        take(&choice, false, INT_MAX, 1, &on_rail) ? cost_of(&choice, &on_rail) : INT_MAX;
    if (leader->may_cross && follower->may_cross)
        count = take(&choice, true, rail_cost, MIN(limit, MAX_PATHS - 1), paths);
    count += take(&choice, false, INT_MAX, MAX(limit - count, 1), paths + count);
    for (int i = 0; i < count; i++)
        paths[i].preferred = cost_of(&choice, &paths[i]) == cost_of(&choice, &paths[0]);
    return count;
}
