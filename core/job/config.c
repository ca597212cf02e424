#include "job/config.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/value.h"
#include "job/settings.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

static weft_status_t copy_store(weft_store_t *ours, const weft_store_t *theirs)
{
    weft_status_t status = sized_read("weft_store_t", theirs, ours, sizeof(*ours));
    if (status == WEFT_OK && (!ours->put || !ours->get))
        return error_set(WEFT_ERR_INVALID, "the config's store needs both put and get");
    return status;
}

static weft_status_t override(job_t *job, core_setting_t which, const char *value)
{
    return settings_override(job->settings, span_of(core_settings[which].name), value);
}

static weft_status_t override_place(job_t *job, int rank, int ranks)
{
    if (ranks < 1 || ranks > WEFT_MAX_RANKS)
        return error_set(WEFT_ERR_INVALID, "the config's ranks is %d, but a job has 1 to %d", ranks,
                         WEFT_MAX_RANKS);
    if (rank < 0 || rank >= ranks)
        return error_set(WEFT_ERR_INVALID,
                         "the config's rank is %d, but a job of %d has ranks 0 to %d", rank, ranks,
                         ranks - 1);
    char text[16];
    snprintf(text, sizeof(text), "%d", rank);
    weft_status_t status = override(job, SETTING_RANK, text);
    snprintf(text, sizeof(text), "%d", ranks);
    return status == WEFT_OK ? override(job, SETTING_SIZE, text) : status;
}

static weft_status_t take_config(job_t *job, const weft_config_t *given)
{
    weft_config_t config = {0};
    weft_status_t status = sized_read_all("weft_config_t", given, &config, sizeof(config));
    if (status != WEFT_OK)
        return status;
    for (const char *const *line = config.settings; line && *line && status == WEFT_OK; line++)
        status = settings_assign(job->settings, *line);
    if (status == WEFT_OK && config.ranks)
        status = override_place(job, config.rank, config.ranks);
    if (status == WEFT_OK && config.root && config.root[0])
        status = override(job, SETTING_ROOT, config.root);
    if (status == WEFT_OK && config.store)
        status = copy_store(&job->store, config.store);
    return status;
}

static const setting_t *core_row(const job_t *job, core_setting_t which)
{
    return settings_find(job->settings, core_settings[which].name);
}

static bool is_given(const job_t *job, core_setting_t which)
{
    return core_row(job, which)->source != SOURCE_DEFAULT;
}

static weft_status_t read_core_settings(job_t *job)
{
    weft_status_t worst = WEFT_OK;
    for (core_setting_t which = 0; which < CORE_SETTING_COUNT; which++) {
        weft_status_t status = settings_add(job->settings, "core", &core_settings[which]);
        if (status == WEFT_ERR_NO_MEMORY)
            return status;
        const setting_t *setting = core_row(job, which);
        job->setting[which] = &setting->value;
        /* Other libraries take 0 to mean "at once" or "never", so it is not guessed at. */
        if (status == WEFT_OK && setting->row.type == WEFT_SETTING_DURATION &&
            setting->value.seconds == 0)
            status = setting_refuse(setting, "a time above 0, or inf for no limit");
        if (status != WEFT_OK)
            worst = status;
    }
    return worst;
}

static bool is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_aton(host, &v4))
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6) ||
               (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
    return span_is(span_of(host), "localhost") || span_is(span_of(host), "localhost.");
}

static bool take_host(job_t *job, span_t host)
{
    bool bracketed = host.length >= 2 && host.at[0] == '[' && host.at[host.length - 1] == ']';
    if (bracketed)
        host = span_trim((span_t){host.at + 1, host.length - 2});
    if (host.length == 0 || host.length >= sizeof(job->root_host))
        return false;
    for (size_t i = 0; i < host.length; i++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789.-_", text_lower(host.at[i])) &&
            !(bracketed && strchr(":%", host.at[i])))
            return false;
    snprintf(job->root_host, sizeof(job->root_host), "%.*s", SPAN_ARGS(host));
    return true;
}

static weft_status_t read_root(job_t *job)
{
    static const weft_setting_t port_row = {.type = WEFT_SETTING_INTEGER, .min = 1, .max = 65535};
    static const char scheme[] = "tcp://"; /* as in PyTorch's init_method */
    const setting_t *root = core_row(job, SETTING_ROOT);
    const char *text = root->text + (span_starts(span_of(root->text), scheme) ? strlen(scheme) : 0);
    const char *colon = strrchr(text, ':');
    weft_value_t port = {0};
    if (!colon || !value_parse(&port_row, colon + 1, &port) || port.number == 0 ||
        !take_host(job, span_trim((span_t){text, (size_t)(colon - text)})))
        return setting_refuse(root,
                              "host:port or [IPv6 address]:port, with a port from 1 to 65535");
    job->root_port = (uint16_t)port.number;
    job->view.loopback_only = is_loopback(job->root_host);
    return WEFT_OK;
}

static weft_status_t replace(job_t *job, core_setting_t which, const char *text, const char *origin)
{
    weft_status_t status = settings_replace(job->settings, core_settings[which].name, text, origin);
    job->setting[which] = &core_row(job, which)->value;
    return status;
}

static weft_status_t replace_number(job_t *job, core_setting_t which, int number,
                                    const char *origin)
{
    char text[16];
    snprintf(text, sizeof(text), "%d", number);
    return replace(job, which, text, origin);
}

static bool is_inherited(const job_t *job, core_setting_t which)
{
    return core_row(job, which)->source == SOURCE_ENVIRONMENT;
}

/* A rank or a size that was given stands, unless weft-run gave it to a launcher further in. */
static weft_status_t consult_launcher(job_t *job)
{
    launch_t *launch = &job->launch;
    bool by_weft_run =
        is_inherited(job, SETTING_RANK) && is_inherited(job, SETTING_SIZE) && launch_has_weft_run();
    if (!by_weft_run && (is_given(job, SETTING_RANK) || is_given(job, SETTING_SIZE)))
        return WEFT_OK;
    weft_status_t status =
        launch_find((launcher_id_t)job->setting[SETTING_LAUNCHER]->number, by_weft_run, launch);
    if (status != WEFT_OK || !launch->name)
        return status;
    if (by_weft_run && is_inherited(job, SETTING_ROOT))
        status = replace(job, SETTING_ROOT, "", core_settings[SETTING_ROOT].name);
    if (status == WEFT_OK)
        status = replace_number(job, SETTING_RANK, launch->rank, launch->rank_origin);
    if (status == WEFT_OK)
        status = replace_number(job, SETTING_SIZE, launch->ranks, launch->size_origin);
    return status;
}

static void take_launchers_host(job_t *job)
{
    const launch_t *launch = &job->launch;
    snprintf(job->root_host, sizeof(job->root_host), "%s",
             launch->one_host ? "127.0.0.1" : launch->first_host);
    job->view.loopback_only = is_loopback(job->root_host);
}

/* Half a description must not pass for a job of one rank: N such jobs would each train alone. */
static weft_status_t check_place(const job_t *job)
{
    int rank = job->view.rank, ranks = job->view.ranks;
    const char *hint = is_given(job, SETTING_RANK)   ? "WEFT_RANK is set"
                       : is_given(job, SETTING_ROOT) ? "WEFT_ROOT is set"
                       : job->store.put              ? "the config has a store"
                                                     : NULL;
    if (hint && !is_given(job, SETTING_SIZE))
        return error_set(WEFT_ERR_INVALID,
                         "%s, but the number of ranks is not given; set WEFT_SIZE or the config's "
                         "ranks",
                         hint);
    if (ranks > 1 && !is_given(job, SETTING_RANK))
        return error_set(WEFT_ERR_INVALID,
                         "WEFT_SIZE is %d, but WEFT_RANK is not set; give each process its own "
                         "rank from 0 to %d",
                         ranks, ranks - 1);
    if (rank >= ranks)
        return error_set(WEFT_ERR_INVALID,
                         "WEFT_RANK is %d, but with WEFT_SIZE=%d the ranks are 0 to %d", rank,
                         ranks, ranks - 1);
    if (ranks > 1 && !is_given(job, SETTING_ROOT) && !job->store.put && !job->launch.name)
        return error_set(WEFT_ERR_INVALID,
                         "a job of %d ranks needs a place to meet; set WEFT_ROOT to a host:port of "
                         "rank 0, give the config a root or a store, or start it with weft-run",
                         ranks);
    return WEFT_OK;
}

weft_status_t config_read(job_t *job, const weft_config_t *config)
{
    job->view = (weft_job_t){.size = sizeof(job->view), .ranks = 1, .preferred_address = ""};
    weft_status_t status = config ? take_config(job, config) : WEFT_OK;
    if (status == WEFT_OK)
        status = read_core_settings(job);
    if (!job->setting[CORE_SETTING_COUNT - 1])
        return status;
    if (status == WEFT_OK)
        status = consult_launcher(job);
    job->view.rank = (int)job->setting[SETTING_RANK]->number;
    job->view.ranks = (int)job->setting[SETTING_SIZE]->number;
    if (status == WEFT_OK && is_given(job, SETTING_ROOT))
        status = read_root(job);
    else if (status == WEFT_OK && job->launch.name)
        take_launchers_host(job);
    if (status == WEFT_OK)
        status = check_place(job);
    if (job->view.ranks == 1)
        job->view.loopback_only = true;
    if (job->view.ranks == 1 || job->store.put) {
        job->root_host[0] = '\0';
        job->root_port = 0;
    }
    return status;
}
