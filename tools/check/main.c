/* weft-check: the command line. */
#include "check.h"
#include "cli.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_UNCHECKED 77
#define MAX_SLOWDOWN 1000

static const char help[] =
    "Usage: weft-check [OPTION]... PLUGIN.so\n"
    "Check each plugin in the file against the rules of its kind: net, rma, coll, tuner or\n"
    "device. Each broken rule is named, with the header and the slots that state it. All\n"
    "ranks run on this host, and the plugin gets its own settings from the environment.\n"
    "\n"
    "  -a, --all              run every case; some take minutes and up to 9 GiB of memory\n"
    "  -r, --rule PATTERN     check only the rules that match; may be repeated\n"
    "  -x, --stop             stop at a plugin's first broken rule\n"
    "  -l, --list             print the rules and their cases instead; takes no file\n"
    "  -t, --time-limit TIME  fail a case that runs this long (60 s, more for a few)\n"
    "      --slow FACTOR      stretch time limits and bounds, for an emulated or busy machine\n"
    "  -v, --verbose          print each case's name and what its ranks wrote\n"
    "  -h, --help             show this help\n"
    "  -V, --version          show the version\n"
    "\n"
    "Exit code: 0 if no rule is broken, 1 if one is, 2 for bad usage, and 77 if none is\n"
    "broken but a plugin cannot run here, or no rule was checked.\n"
    "\n"
    "Example: weft-check --all --rule net.order ./weft-net-acme.so\n";

static const struct option known[] = {
    {"all", no_argument, NULL, 'a'},
    {"rule", required_argument, NULL, 'r'},
    {"stop", no_argument, NULL, 'x'},
    {"list", no_argument, NULL, 'l'},
    {"time-limit", required_argument, NULL, 't'},
    {"slow", required_argument, NULL, 's'},
    {"verbose", no_argument, NULL, 'v'},
    CLI_STANDARD_OPTIONS,
};

static void take_option(int option, options_t *options)
{
    options->all |= option == 'a';
    options->stop |= option == 'x';
    options->verbose |= option == 'v';
    if (option == 'r') {
        if (!rule_exists(optarg))
            cli_usage_error("no rule matches '%s'; --list shows them", optarg);
        options->patterns[options->pattern_count++] = optarg;
    } else if (option == 't') {
        options->time_limit = cli_seconds("--time-limit", optarg);
        if (options->time_limit <= 0)
            cli_usage_error("--time-limit needs a time above 0");
    } else if (option == 's') {
        cli_integer("--slow", optarg, 1, MAX_SLOWDOWN);
        setenv("TEST_TIME_SCALE", optarg, 1);
    }
}

/* Each case has a folder there, whose path goes into lists of plugins and of folders. */
static void require_temporary_folder(void)
{
    const char *folder = case_temporary_folder();
    char trial[PATH_MAX];
    snprintf(trial, sizeof trial, "%s/weft-check-XXXXXX", folder);
    if (strpbrk(folder, ":,"))
        cli_usage_error("cannot work in '%s'; set TMPDIR to a path without ':' or ','", folder);
    if (!mkdtemp(trial))
        cli_usage_error("cannot make a folder in '%s': %m; set TMPDIR to another", folder);
    rmdir(trial);
}

static int check_file(const char *file, const options_t *options)
{
    static char path[PATH_MAX];
    struct stat status;
    if (!realpath(file, path) || access(path, R_OK) || stat(path, &status))
        cli_usage_error("cannot read '%s': %m; give the path of a plugin's file", file);
    if (!S_ISREG(status.st_mode))
        cli_usage_error("'%s' is not a file; give the path of a plugin's file", file);
    require_temporary_folder();
    plugin_file = test_shared(sizeof *plugin_file);
    plugin_file->path = path;
    plugin_file->name = basename(file);

    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("weft %s checks %s\n", weft_version(), path);
    tally_t tally = rules_check(options);
    int checked = tally.kept + tally.partly;
    printf("\nRules: %d kept, %d partly checked, %d broken, %d skipped%s\n", tally.kept,
           tally.partly, tally.broken, tally.skipped,
           options->all || !checked || tally.broken || tally.unchecked ? ""
                                                                       : "; --all runs more cases");
    if (tally.broken)
        return EXIT_FAILURE;
    return tally.unchecked || !checked ? EXIT_UNCHECKED : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static options_t options;
    bool list = false;
    options.patterns = test_malloc((size_t)argc * sizeof *options.patterns);
    for (int option; (option = cli_next_option(argc, argv, "ar:xlt:vhV", known, help)) != -1;) {
        list |= option == 'l';
        take_option(option, &options);
    }
    if (!list && optind == argc)
        cli_usage_error("give the path of a plugin's file");
    if (optind + !list < argc)
        cli_usage_error("unexpected argument '%s'", argv[optind + !list]);
    if (!list)
        return cli_finish(check_file(argv[optind], &options));
    rules_list(&options);
    return cli_finish(EXIT_SUCCESS);
}
