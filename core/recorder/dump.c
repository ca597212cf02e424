#include "recorder/recorder.h"

#include "clock.h"
#include "recorder/json.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define DUMP_VERSION 1

static void put_seconds(FILE *out, const char *name, double seconds)
{
    fprintf(out, ",\"%s\":", name);
    json_decimal(out, llround(seconds * 1e3));
}

static void put_peer(FILE *out, const dump_peer_t *peer)
{
    fprintf(out, "\"rank\":%d,\"job_rank\":%d,\"net\":", peer->rank, peer->job_rank);
    json_string(out, peer->net);
    fprintf(out,
            ",\"messages_sent\":%" PRIu64 ",\"bytes_sent\":%" PRIu64
            ",\"messages_received\":%" PRIu64 ",\"bytes_received\":%" PRIu64,
            peer->stats.messages_sent, peer->stats.bytes_sent, peer->stats.messages_received,
            peer->stats.bytes_received);
}

static void put_dump(FILE *out, const job_t *job, const dump_t *dump)
{
    fprintf(out, "{\"format\":\"weft-dump\",\"version\":%d,\"weft\":\"%s\"", DUMP_VERSION,
            weft_version());
    put_seconds(out, "time", clock_read(CLOCK_REALTIME));
    fprintf(out,
            ",\n\"comm\":\"%016" PRIx64 "\",\"rank\":%d,\"ranks\":%d,\"job_rank\":%d,\"pid\":%d,"
            "\"host\":",
            dump->comm_id, dump->rank, dump->ranks, job->view.rank, (int)getpid());
    json_string(out, dump->host);
    fprintf(out, ",\n\"status\":\"%s\",\"diagnosis\":", weft_status_name(dump->status));
    json_string(out, dump->diagnosis);
    fputs(",\n\"records\":[", out);
    for (size_t i = 0; i < dump->record_count; i++) {
        fputs(i ? ",\n{" : "\n{", out);
        json_record(out, &dump->records[i]);
        put_seconds(out, "age", dump->records[i].age);
        fputc('}', out);
    }
    fputs("],\n\"peers\":[", out);
    for (size_t i = 0; i < dump->peer_count; i++) {
        fputs(i ? ",\n{" : "\n{", out);
        put_peer(out, &dump->peers[i]);
        fputc('}', out);
    }
    fputs("]}\n", out);
}

static bool write_file(const char *path, const job_t *job, const dump_t *dump)
{
    /* Always a new file, so that a link or a pipe in its place is neither followed nor waited on.
     */
    unlink(path);
    FILE *out = fopen(path, "wxe");
    if (!out)
        return false;
    put_dump(out, job, dump);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return true;
    int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

void dump_write(const job_t *job, const dump_t *dump)
{
    const char *folder = job->setting[SETTING_DUMP_DIR]->text;
    char path[PATH_MAX + 64]; /* so that a path that is too long stays too long */
    snprintf(path, sizeof(path), "%s/weft-%016" PRIx64 "-rank-%d.json", folder, dump->comm_id,
             dump->rank);
    mkdir(folder, 0777);
    if (write_file(path, job, dump))
        job_log(&job->view, WEFT_LOG_INFO, "the flight recorder is in %s", path);
    else
        job_log(&job->view, WEFT_LOG_WARN,
                "the flight recorder cannot be written in %s (WEFT_DUMP_DIR): %m", folder);
}
