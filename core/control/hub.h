/* The event loop: descriptors and alarms. The caller of init runs it during the join, and the
 * control thread afterwards. Everything that hangs on a hub is guarded by its lock. */
#ifndef WEFT_CONTROL_HUB_H
#define WEFT_CONTROL_HUB_H

#include "venue.h"

#include <pthread.h>
#include <sys/queue.h>

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The first member of an object from malloc. */
typedef struct watch {
    LIST_ENTRY(watch) entry;
    int fd; /* -1 once retired */
    uint32_t events;
    void (*ready)(struct watch *watch, uint32_t events);
    /* Closes the object's other descriptors, async-signal-safely. May be NULL. */
    void (*forget)(struct watch *watch);
} watch_t;

typedef struct alarm {
    TAILQ_ENTRY(alarm) entry;
    bool armed;
    double at;
    void (*ring)(struct alarm *alarm);
} alarm_t;

typedef struct hub {
    job_t *job;
    venue_t venue;
    pthread_mutex_t lock;
    int epoll, wake;
    double asleep_until; /* of the thread that hub_wake wakes; 0 while it is awake */
    LIST_HEAD(, watch) watches, retired;
    TAILQ_HEAD(alarm_list, alarm) alarms; /* soonest first */
} hub_t;

/* hub_close must follow, even after a failure. */
weft_status_t hub_open(hub_t *hub, job_t *job);
void hub_close(hub_t *hub);
/* See control_forget. */
void hub_forget(hub_t *hub);

/* Sleeps without the lock until something happens, hub_wake is called or the time is `until`, and
 * then handles what is due. For one thread at a time. */
void hub_run(hub_t *hub, double until);
/* The same for a further thread, for about a millisecond. */
void hub_assist(hub_t *hub);
/* Needs no lock. */
void hub_wake(hub_t *hub);

/* Takes over `watch` and its descriptor. On failure it frees both and sets errno. */
bool hub_add(hub_t *hub, watch_t *watch, uint32_t events);
void hub_change(hub_t *hub, watch_t *watch, uint32_t events);
/* Closes the socket now, and frees the object once no handler is running. */
void hub_retire(hub_t *hub, watch_t *watch);

void alarm_set(hub_t *hub, alarm_t *alarm, double seconds);
void alarm_cancel(hub_t *hub, alarm_t *alarm);
/* The pause before trying again what has been tried `since` then: a share of the wait so far. */
double backoff(double since);

/* The system's words for `error`, with the remedy if there is one; returns `text`. */
#define CAUSE_BYTES 160
const char *cause_text(int error, char text[CAUSE_BYTES]);
/* The most descriptors that this process may have. */
double descriptor_limit(void);
/* Whether `error` says that this process lacks descriptors or memory. */
bool is_shortage(int error);

#endif
