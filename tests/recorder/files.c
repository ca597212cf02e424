/* The recorder alone, for what a real job cannot be steered into. */
#include "clock.h"
#include "harness.h"
#include "judge.h"
#include "recorder/recorder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static job_t job;
static trace_t *trace;

static void open_trace(void)
{
    CHECK_OK(job_open(&job, NULL));
    CHECK_OK(trace_open(&job, &trace));
}

static void close_trace(void)
{
    trace_close(trace);
    job_close(&job);
}

static void add(int tag)
{
    double now = clock_now();
    trace_add(trace, 1, &(weft_record_t){.operation = "send", .tag = tag}, now - tag % 70 * 1e-6,
              now);
}

static void add_and_flush(int tag)
{
    add(tag);
    trace_flush(trace, "h");
}

/* Returns what the rank printed. */
static const char *run(int ranks, void (*life)(void), const char *verdict)
{
    judge_prepare("WEFT_TRACE", "trace.json");
    test_run_t *finished = test_job_run(&(test_job_t){ranks, .main = life});
    judge(verdict);
    return test_job_stderr(finished, 0);
}

static void writes_much(void)
{
    open_trace();
    test_barrier();
    for (int tag = 0; tag < 9000; tag++)
        (tag < 50 ? add_and_flush : add)(tag);
    trace_flush(trace, "h");
    close_trace();
}

static void keeps_every_event_of_many_writers(void)
{
    run(4, writes_much, "many_writers");
}

static off_t trace_bytes(void)
{
    struct stat file;
    CHECK_EQUAL(stat("trace.json", &file), 0);
    return file.st_size;
}

static void is_cut_short(void)
{
    open_trace();
    add_and_flush(1);
    add_and_flush(2);
    CHECK_EQUAL(truncate("trace.json", trace_bytes() - 20), 0);
    add_and_flush(3);
    close_trace();
}

static void mends_what_a_killed_writer_left(void)
{
    run(1, is_cut_short, "tags_1_and_3");
}

static void meets_a_lock(void)
{
    open_trace();
    int holder = open("trace.json", O_RDONLY | O_CLOEXEC);
    CHECK_EQUAL(flock(holder, LOCK_EX), 0);
    add_and_flush(1);
    close(holder);
    add_and_flush(3);
    close_trace();
}

static void outlasts_a_stopped_writer(void)
{
    CHECK_CONTAINS(run(1, meets_a_lock, "tags_1_and_3"), "keeps it locked");
}

static void runs_out_of_room(void)
{
    open_trace();
    add_and_flush(1);
    add_and_flush(3);
    struct rlimit before;
    CHECK_EQUAL(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &(struct rlimit){trace_bytes() + 50, before.rlim_max}), 0);
    add_and_flush(4);
    CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &before), 0);
    close_trace();
}

static void stays_whole_without_room(void)
{
    CHECK_CONTAINS(run(1, runs_out_of_room, "tags_1_and_3"), "File too large");
}

static void writes_awkward_text(void)
{
    /* After the valid characters: a stray byte, an overlong one, a surrogate, one past U+10FFFF,
     * and one that ends early. */
    const char *text = "a\"b\\c\n\x01\xc3\xa9\xe2\x82\xac\xf0\x9f\xa7\xb5"
                       "\xff\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2z";
    open_trace();
    trace_flush(trace, text);
    dump_write(&job, &(dump_t){.comm_id = UINT64_MAX,
                               .host = text,
                               .diagnosis = text,
                               .records = &(weft_record_t){.operation = "send", .age = 1.5},
                               .record_count = 1});
    close_trace();
}

static void keeps_text_as_text(void)
{
    judge_prepare("WEFT_DUMP_DIR", "dumps");
    run(1, writes_awkward_text, "awkward_text");
}

static const test_case_t cases[] = {
    {"keeps_every_event_of_many_writers", .supervise = keeps_every_event_of_many_writers},
    {"mends_what_a_killed_writer_left", .supervise = mends_what_a_killed_writer_left},
    {"outlasts_a_stopped_writer", .supervise = outlasts_a_stopped_writer},
    {"stays_whole_without_room", .supervise = stays_whole_without_room},
    {"keeps_text_as_text", .supervise = keeps_text_as_text},
};
TEST_MAIN(cases)
