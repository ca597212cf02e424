/* What the command-line tools have in common. */
#ifndef WEFT_TOOLS_CLI_H
#define WEFT_TOOLS_CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define CLI_EXIT_USAGE 2
#define CLI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Ends a tool's table of options. cli_next_option serves these two itself. */
#define CLI_STANDARD_OPTIONS                                               \
    {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, \
    {                                                                      \
        0                                                                  \
    }

/* getopt_long that exits after --help, --version or a bad option. `letters` includes "hV". */
int cli_next_option(int argc, char **argv, const char *letters, const struct option *options,
                    const char *help);

/* Prints one line on standard error, after the tool's name. */
__attribute__((format(printf, 1, 2))) void cli_error(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void cli_usage_error(const char *format, ...);

/* These exit with a usage error that names `option` if the text is no such value. */
long cli_integer(const char *option, const char *text, long min, long max);
double cli_seconds(const char *option, const char *text);
/* Bytes such as 8, 64K, 1.5MiB or 1g; units are powers of 1024. */
size_t cli_size(const char *option, const char *text);

/* Compares names, ignoring case, spaces, '-' and '_'. */
bool cli_same_name(const char *a, const char *b);
/* The index of `text` among name(0), name(1), ..., which end with NULL. Exits with a usage error
 * that lists them if it is not there. */
int cli_choice(const char *what, const char *text, const char *(*name)(int index));

/* Prints a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void cli_print_json(FILE *out, const char *text, size_t length);
/* Prints "key": "text" after `before`. */
void cli_print_json_field(FILE *out, const char *before, const char *key, const char *text);
/* Opens a document on standard output with the members that say what it is. */
void cli_begin_json(const char *format, int format_version, const char *weft_version);
/* Prints `before`, then closes the document with an "error" member, which is null for NULL. */
void cli_end_json(const char *before, const char *error);

/* Monotonic seconds. */
double cli_now(void);

/* Flushes standard output and gives `code`, or a failure if output was lost. */
int cli_finish(int code);

#endif
