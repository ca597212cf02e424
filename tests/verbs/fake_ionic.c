/* Keeps the rules of rdma-core's providers/ionic: a domain starts with both sets in its mask, a
 * queue pair takes the mask that its domain has then, and there is no shared receive queue. */
#include "fake_ionic.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

#define BOTH_SETS 3
#define CAPACITY 64

static struct {
    struct ibv_pd *domain;
    uint8_t mask;
} domains[CAPACITY];
static char masks[CAPACITY + 1];

uint8_t ionic_dv_ctx_get_udma_count(struct ibv_context *context);
int ionic_dv_pd_set_udma_mask(struct ibv_pd *domain, uint8_t mask);

static uint8_t *mask_of(struct ibv_pd *domain)
{
    for (int i = 0; i < CAPACITY; i++) {
        if (!domains[i].domain)
            domains[i].domain = domain, domains[i].mask = BOTH_SETS;
        if (domains[i].domain == domain)
            return &domains[i].mask;
    }
    abort();
}

uint8_t ionic_dv_ctx_get_udma_count(struct ibv_context *context)
{
    return context ? 2 : 0;
}

int ionic_dv_pd_set_udma_mask(struct ibv_pd *domain, uint8_t mask)
{
    if (mask & ~BOTH_SETS)
        return EINVAL;
    *mask_of(domain) = mask;
    return 0;
}

const char *fake_ionic_masks(void)
{
    return masks;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
    (void)pd, (void)srq_init_attr;
    errno = EOPNOTSUPP;
    return NULL;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    __typeof__(ibv_create_qp) *real = dlsym(dlopen("libibverbs.so.1", RTLD_NOW), "ibv_create_qp");
    if (!*mask_of(pd) || qp_init_attr->srq || qp_init_attr->sq_sig_all > 1) {
        errno = EINVAL;
        return NULL;
    }
    struct ibv_qp *made = real(pd, qp_init_attr);
    if (made && strlen(masks) < CAPACITY)
        masks[strlen(masks)] = (char)('0' + *mask_of(pd));
    return made;
}
