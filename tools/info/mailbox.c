/* A store for two ranks that may have no link: each put is mailed to the other along the tree. */
#include "links.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define VALUE_BYTES 4096 /* as weft_store_t says */

typedef struct letter {
    int destination, turn;
    char key[NAME_BYTES];
    char value[VALUE_BYTES]; /* only the part in use is sent */
} letter_t;

typedef struct entry {
    size_t bytes;
    letter_t letter;
} entry_t;

struct mailbox {
    weft_comm_t *world;
    pthread_t thread;
    int peer, turn;
    pthread_mutex_t lock;
    array_t entries; /* under the lock; a faster peer's may be of a turn that is still to come */
};

static void keep(mailbox_t *mailbox, const entry_t *entry)
{
    pthread_mutex_lock(&mailbox->lock);
    *(entry_t *)array_grow(&mailbox->entries, 1) = *entry;
    pthread_mutex_unlock(&mailbox->lock);
}

static weft_status_t pass_on(const mailbox_t *mailbox, const entry_t *entry)
{
    return weft_send(mailbox->world, &entry->letter, offsetof(letter_t, value) + entry->bytes,
                     tree_next_hop(mailbox->world, entry->letter.destination), TAG_MAIL, NULL);
}

/* Until an empty message, or until the world fails, which the main thread then hears too. */
static void *carry(void *argument)
{
    mailbox_t *mailbox = argument;
    entry_t entry = {0};
    size_t received;
    while (weft_recv(mailbox->world, &entry.letter, sizeof(entry.letter), WEFT_ANY_RANK, TAG_MAIL,
                     &received, &WEFT_OPTS(.timeout = INFINITY)) == WEFT_OK &&
           received >= offsetof(letter_t, value)) {
        int destination = entry.letter.destination;
        entry.bytes = received - offsetof(letter_t, value);
        TERMINATE(entry.letter.key);
        if (destination == weft_comm_rank(mailbox->world))
            keep(mailbox, &entry);
        else if (destination >= 0 && destination < weft_comm_size(mailbox->world))
            pass_on(mailbox, &entry);
    }
    return NULL;
}

static weft_status_t put(void *context, const char *key, const void *value, size_t bytes)
{
    mailbox_t *mailbox = context;
    entry_t entry = {bytes, {mailbox->peer, mailbox->turn}};
    if (bytes > VALUE_BYTES || SET_TEXT(entry.letter.key, "%s", key) >= NAME_BYTES)
        return WEFT_ERR_INVALID;
    memcpy(entry.letter.value, value, bytes);
    keep(mailbox, &entry);
    return pass_on(mailbox, &entry);
}

static weft_status_t get(void *context, const char *key, void *value, size_t capacity,
                         size_t *bytes)
{
    mailbox_t *mailbox = context;
    weft_status_t status = weft_comm_check(mailbox->world);
    if (status != WEFT_OK) /* no mail will come */
        return status;
    status = WEFT_PENDING;
    pthread_mutex_lock(&mailbox->lock);
    for (size_t i = 0; i < mailbox->entries.count && status == WEFT_PENDING; i++) {
        const entry_t *entry = (const entry_t *)mailbox->entries.items + i;
        if (entry->letter.turn != mailbox->turn || strcmp(entry->letter.key, key) != 0)
            continue;
        status = entry->bytes <= capacity ? WEFT_OK : WEFT_ERR_TRUNCATED;
        *bytes = entry->bytes;
        if (status == WEFT_OK)
            memcpy(value, entry->letter.value, entry->bytes);
    }
    pthread_mutex_unlock(&mailbox->lock);
    return status;
}

mailbox_t *mailbox_open(weft_comm_t *world)
{
    mailbox_t *mailbox = allocate(1, sizeof(*mailbox));
    *mailbox = (mailbox_t){world, .lock = PTHREAD_MUTEX_INITIALIZER, .entries = {sizeof(entry_t)}};
    int error = pthread_create(&mailbox->thread, NULL, carry, mailbox);
    if (error) {
        cli_error("cannot start a thread: %s", strerror(error));
        exit(EXIT_FAILURE);
    }
    return mailbox;
}

weft_store_t mailbox_store(mailbox_t *mailbox, int peer, int turn)
{
    mailbox->peer = peer;
    mailbox->turn = turn;
    pthread_mutex_lock(&mailbox->lock);
    entry_t *entries = mailbox->entries.items;
    size_t kept = 0;
    for (size_t i = 0; i < mailbox->entries.count; i++)
        if (entries[i].letter.turn >= turn)
            memmove(&entries[kept++], &entries[i], sizeof(*entries));
    mailbox->entries.count = kept;
    pthread_mutex_unlock(&mailbox->lock);
    return WEFT_SIZED(weft_store_t, .context = mailbox, .put = put, .get = get);
}

void mailbox_close(mailbox_t *mailbox)
{
    weft_send(mailbox->world, NULL, 0, weft_comm_rank(mailbox->world), TAG_MAIL, NULL);
    pthread_join(mailbox->thread, NULL);
    array_clear(&mailbox->entries);
    free(mailbox);
}
