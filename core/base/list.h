/* Intrusive circular lists. A node that is in no list points to itself. */
#ifndef WEFT_CORE_LIST_H
#define WEFT_CORE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct list {
    struct list *next, *previous;
} list_t;

#define LIST_OWNER(node, type, member) ((type *)((char *)(node)-offsetof(type, member)))

/* The body may remove the current node, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared here */
#define LIST_EACH(node, head)                                                        \
    for (list_t *node = (head)->next, *node##_next = (node)->next; (node) != (head); \
         (node) = node##_next, node##_next = (node)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_init(list_t *node)
{
    node->next = node->previous = node;
}

static inline bool list_empty(const list_t *head)
{
    return head->next == head;
}

static inline void list_append(list_t *head, list_t *node)
{
    node->next = head;
    node->previous = head->previous;
    head->previous->next = node;
    head->previous = node;
}

static inline void list_remove(list_t *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    list_init(node);
}

#endif
