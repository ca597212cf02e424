/* How UCX is configured: the user's variables, and what the plugin needs on top. */
#include "ucx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/config/parser.h>
#include <unistd.h>

/* With its frame, a payload of this length fits one of UCX's receive buffers on verbs. */
#define RDMA_EAGER_BYTES 8000
/* The same for the TCP segments below. */
#define TCP_EAGER_BYTES MAX_EAGER_BYTES
#define TCP_SEGMENT "65k"
/* UCP has two sets of protocols. These are the versions 1.x at which the default changes, and at
 * which the old set loses its puts and gets. */
#define MINOR_WITH_NEW_PROTOCOLS 16
#define MINOR_WITHOUT_OLD_RMA 22

typedef struct option {
    const char *name, *value;
} option_t;

static const option_t required[] = {
    {"SOCKADDR_TLS_PRIORITY", "tcp"}, /* rdma_cm needs an address on the NIC itself */
    /* A peer could read a closed endpoint's buffers through these, and some leave files. */
    {"SHM_DEVICES", ""},
    {"SELF_DEVICES", ""},
    {"ACC_DEVICES", ""},
    {"ATOMIC_MODE", "cpu"}, /* a NIC's are not atomic against those of this host's ranks */
};

static const option_t defaults[] = {
    {"USE_MT_MUTEX", "y"}, /* with its own thread UCX would share a spin lock */
    {"TCP_CONN_NB", "y"},
    {"TCP_CM_REUSEADDR", "y"},
    /* Above RDMA_EAGER_BYTES, as the new protocols crash if they cannot register an eager payload.
     * On TCP they would allocate a memory handle for each small send. */
    {"ZCOPY_THRESH", "8k"},
};

static const option_t defaults_without_rdma[] = {
    {"CM_USE_ALL_DEVICES", "n"}, /* keeps to the route that is known to work */
    {"TCP_PREFER_DEFAULT", "n"}, /* so the routing table need not be read */
    {"RCACHE_ENABLE", "n"},      /* nothing is registered */
};

static const option_t segments[] = {
    {"TCP_TX_SEG_SIZE", TCP_SEGMENT},
    {"TCP_RX_SEG_SIZE", TCP_SEGMENT},
};

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static bool is_set_by_user(const option_t *option)
{
    char variable[64];

    snprintf(variable, sizeof(variable), "UCX_%s", option->name);
    return getenv(variable);
}

/* Old versions know a transport's option only without its prefix, and new ones only with it. */
static void suggest(ucp_config_t *config, const option_t *options, size_t count)
{
    for (const option_t *option = options; option < options + count; option++) {
        if (is_set_by_user(option))
            continue;
        ucp_config_modify(config, option->name, option->value);
        if (strncmp(option->name, "TCP_", strlen("TCP_")) == 0)
            ucp_config_modify(config, option->name + strlen("TCP_"), option->value);
    }
}

static bool has_own_segments(const devices_t *devices)
{
    return !devices->rdma_ports && !is_set_by_user(&segments[0]) && !is_set_by_user(&segments[1]);
}

size_t config_eager_bytes(const devices_t *devices)
{
    return has_own_segments(devices) ? TCP_EAGER_BYTES : RDMA_EAGER_BYTES;
}

static bool is_at_least(unsigned wanted_minor)
{
    unsigned major, minor, release;

    ucp_get_version(&major, &minor, &release);
    return major > 1 || minor >= wanted_minor;
}

static bool uses_new_protocols(void)
{
    const char *given = getenv("UCX_PROTO_ENABLE");
    int enabled = is_at_least(MINOR_WITH_NEW_PROTOCOLS);

    if (given)
        ucs_config_sscanf_bool(given, &enabled, NULL);
    return enabled;
}

/* The new protocols have none for an endpoint that must survive its peer. UCP offers no way to ask,
 * and fails the endpoint at the first one. */
bool config_has_atomics(void)
{
    return !uses_new_protocols();
}

weft_status_t config_check_rma(const weft_host_t *host)
{
    if (uses_new_protocols() || !is_at_least(MINOR_WITHOUT_OLD_RMA))
        return WEFT_OK;
    return host->fail(WEFT_ERR_UNSUPPORTED,
                      "UCX %s makes no puts with this value of UCX_PROTO_ENABLE; unset it",
                      ucp_get_version_string());
}

weft_status_t config_check(const weft_host_t *host)
{
    const char *transports = getenv("UCX_TLS");

    if (transports && *transports == '^' && list_has(transports + 1, "tcp"))
        return host->fail(WEFT_ERR_INVALID,
                          "UCX_TLS=%s leaves out tcp, over which connections are made; list the "
                          "transports that should carry data instead",
                          transports);
    if (uses_new_protocols() && !is_at_least(MINOR_WITH_NEW_PROTOCOLS))
        return host->fail(WEFT_ERR_INVALID,
                          "UCX_PROTO_ENABLE chooses protocols that are unfinished in UCX %s, and "
                          "can abort the process; unset it",
                          ucp_get_version_string());
    return WEFT_OK;
}

/* UCX makes a connection only through an interface on which it may also send. */
static const char *users_transports_and_tcp(char list[LIST_BYTES])
{
    const char *given = getenv("UCX_TLS");

    if (!given || !*given)
        return "all";
    if (*given == '^' || list_has(given, "all") || list_has(given, "tcp"))
        return given;
    snprintf(list, LIST_BYTES, "%s,tcp", given);
    return list;
}

static ucs_status_t configure(ucp_config_t *config, const devices_t *devices,
                              const char *transports)
{
    /* A ucx.conf must not choose other protocols than those that the plugin reckons with. */
    suggest(config, &(option_t){"PROTO_ENABLE", uses_new_protocols() ? "y" : "n"}, 1);
    suggest(config, defaults, COUNT(defaults));
    if (!devices->rdma_ports)
        suggest(config, defaults_without_rdma, COUNT(defaults_without_rdma));
    if (has_own_segments(devices))
        suggest(config, segments, COUNT(segments));

    ucs_status_t status = ucp_config_modify(config, "TLS", transports);
    if (status == UCS_OK)
        status = ucp_config_modify(config, "NET_DEVICES", devices->names);
    for (size_t i = 0; i < COUNT(required) && status == UCS_OK; i++)
        status = ucp_config_modify(config, required[i].name, required[i].value);
    return status;
}

ucs_status_t config_make_context(const devices_t *devices, const char *transports,
                                 ucp_context_h *context)
{
    static char *no_variables[] = {NULL};
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | UCP_FEATURE_RMA |
                                             UCP_FEATURE_AMO64};
    char list[LIST_BYTES];
    ucp_config_t *config;

    /* UCX walks the environment, which clearenv leaves NULL. */
    if (!environ)
        environ = no_variables;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return status;
    status = configure(config, devices, transports ? transports : users_transports_and_tcp(list));
    if (status == UCS_OK)
        status = ucp_init(&params, config, context);
    ucp_config_release(config);
    return status;
}
