/* Going on without a lane. Each side stops its queue pair, lets it drain, and tells the other how
 * many writes arrived. Frames are simply sent again, since they are numbered. */
#include "verbs.h"

#include <stdio.h>

#define DRAIN_SECONDS 0.01
/* Ports that flap together should not lose their lanes one by one. */
#define PORT_GRACE_SECONDS 0.5

static void stop_lane(lane_t *lane, const char *why)
{
    endpoint_t *endpoint = lane->endpoint;
    lane->found_here = why;
    if (why)
        snprintf(lane->why, sizeof(lane->why), "%s", why);
    else
        explain_lane(lane->why, lane, "the peer gave up the path", "see its log");
    lane_halt(lane);
    lane->stopped_at = read_clock(CLOCK_MONOTONIC);
    endpoint->lost_paths |= (endpoint->carriers >> lane->index & 1) << lane->path;
    endpoint->net->sealing = true;
}

void failover_stop(lane_t *lane, const char *why)
{
    endpoint_t *endpoint = lane->endpoint;
    uint32_t bit = 1U << lane->index, path = endpoint_lanes_of(endpoint, lane->path);
    if (endpoint->stopped & bit)
        return;
    if (why && endpoint->paths[lane->path].crosses && !(endpoint->live & bit))
        endpoint->net->cannot_cross = true;
    /* Each other lane of the path would take as long again to fail by itself. */
    EACH_BIT (i, endpoint->live & endpoint->carriers & ~path ? path & ~endpoint->stopped : bit)
        stop_lane(&endpoint->lanes[i], why);
    if (!(endpoint->carriers & ~endpoint->stopped))
        endpoint_break(endpoint, "%s", lane->why);
}

/* The last lanes are left to the NIC's retries, which outlast a flap. */
static void leave_ports_that_are_down(endpoint_t *endpoint, double now)
{
    uint32_t down = 0, up = 0;
    EACH_BIT (i, endpoint->live) {
        double since = endpoint->lanes[i].nic->down_since;
        up |= (uint32_t)!since << i;
        down |= (uint32_t)(since && now - since > PORT_GRACE_SECONDS) << i;
    }
    char why[WHY_BYTES];
    EACH_BIT (i, up & endpoint->carriers ? down : 0)
        failover_stop(&endpoint->lanes[i],
                      explain_lane(why, &endpoint->lanes[i], "the port is down",
                                   "check its cable and switch"));
}

static void seal_drained_lanes(endpoint_t *endpoint, double now)
{
    EACH_BIT (i, endpoint->broken ? 0 : endpoint->stopped & ~endpoint->sealed) {
        if (now - endpoint->lanes[i].stopped_at < DRAIN_SECONDS) {
            endpoint->net->sealing = true;
            continue;
        }
        endpoint->sealed |= 1U << i;
        endpoint->to_report |= 1U << i;
        frames_recall(&endpoint->lanes[i]);
        endpoint_wake(endpoint);
    }
}

void failover_tick(net_t *net, double now)
{
    bool port_down = false;
    for (uint32_t i = 0; i < net->nic_count; i++)
        port_down |= net->nics[i].down_since != 0;
    if (!port_down && !net->sealing)
        return;
    completions_drain(net);
    net->sealing = false;
    endpoint_t *endpoint;
    TAILQ_FOREACH(endpoint, &net->endpoints, in_net)
    {
        leave_ports_that_are_down(endpoint, now);
        seal_drained_lanes(endpoint, now);
    }
}

bool failover_accept(endpoint_t *endpoint, const lost_frame_t *report)
{
    if (report->lane >= endpoint->lane_count ||
        (endpoint->reported_there | endpoint->settled) >> report->lane & 1)
        return false;
    endpoint->reported_there |= 1U << report->lane;
    endpoint->lanes[report->lane].far_report = *report;
    failover_stop(&endpoint->lanes[report->lane], NULL);
    return true;
}

void failover_warn(lane_t *lane)
{
    net_t *net = lane->nic->net;
    bool crosses = lane->endpoint->paths[lane->path].crosses;
    bool *warned =
        crosses && !lane->nic->down_since ? &net->warned_of_crossing : &lane->nic->warned;
    net->host->log(net->job, *warned ? WEFT_LOG_INFO : WEFT_LOG_WARN,
                   "the job goes on over other NICs, without the path from %s", lane->why);
    *warned = true;
}

static void settle(lane_t *lane)
{
    endpoint_t *endpoint = lane->endpoint;
    uint32_t arrived = lane->far_report.writes - lane->writes_delivered;
    for (; lane->retired != lane->posted; lane->retired++) {
        piece_t piece = lane->requests[lane->retired % SEND_QUEUE_DEPTH].piece;
        if (piece.source && arrived) {
            arrived--;
            send_piece_done(endpoint, piece);
        } else if (piece.source) {
            send_piece_again(endpoint, piece);
        }
    }
    endpoint->settled |= 1U << lane->index;
    if (arrived) {
        endpoint_break(endpoint, "the ranks disagree on what arrived before this failed: %s",
                       lane->why);
    } else if (lane->found_here && (endpoint->link->leads || !lane->far_report.found_here)) {
        /* Only now, as a lane also fails when the peer has merely closed its endpoint. */
        failover_warn(lane);
    } else {
        lane->nic->warned |= lane->nic->down_since != 0;
    }
}

void failover_advance(endpoint_t *endpoint)
{
    EACH_BIT (i, endpoint->to_report) {
        lost_frame_t *report = frame_compose(endpoint, FRAME_LOST, 0, sizeof(*report));
        if (!report)
            break;
        const lane_t *lane = &endpoint->lanes[i];
        *report = (lost_frame_t){lane->writes_arrived, (uint16_t)i, lane->found_here};
        endpoint->to_report &= ~(1U << i);
    }
    EACH_BIT (i, endpoint->sealed & endpoint->reported_there & ~endpoint->settled)
        settle(&endpoint->lanes[i]);
}
