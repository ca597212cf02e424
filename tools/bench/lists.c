/* Lists of names and sizes on a command line. */
#include "bench.h"
#include "cli.h"

#include <string.h>

const char *type_name(int index)
{
    return index <= WEFT_FLOAT8_E5M2 ? weft_type_name((weft_type_t)index) : NULL;
}

/* The names that nccl-tests and PyTorch have taught people. */
static const char *expand_short_name(const char *name)
{
    static const char *const names[][2] = {
        {"half", "float16"}, {"fp16", "float16"},   {"bf16", "bfloat16"}, {"float", "float32"},
        {"fp32", "float32"}, {"double", "float64"}, {"fp64", "float64"},  {"bcast", "broadcast"}};
    for (size_t i = 0; i < CLI_LENGTH(names); i++)
        if (cli_same_name(name, names[i][0]))
            return names[i][1];
    return name;
}

void choose(choices_t *choices, int index)
{
    for (int i = 0; i < choices->count; i++)
        if (choices->at[i] == index)
            return;
    choices->at[choices->count++] = index;
}

/* Gives the next item that is not blank, or NULL. */
static const char *next_item(char **list, const char *separators)
{
    const char *item;
    do
        item = strsep(list, separators);
    while (item && cli_same_name(item, ""));
    return item;
}

void add_choices(choices_t *choices, const char *what, const char *text,
                 const char *(*name)(int index))
{
    char *list = strdupa(text);
    const char *item = next_item(&list, ",; ");
    if (!item)
        cli_choice(what, "", name);
    for (; item; item = next_item(&list, ",; ")) {
        if (!cli_same_name(item, "all"))
            choose(choices, cli_choice(what, expand_short_name(item), name));
        else
            for (int i = 0; name(i); i++)
                choose(choices, i);
    }
}

void add_sizes(sizes_t *sizes, const char *text)
{
    char *list = strdupa(text);
    const char *item = next_item(&list, ",;");
    if (!item)
        cli_size("--sizes", "");
    for (; item; item = next_item(&list, ",;")) {
        if (sizes->count == MAX_SIZES)
            cli_usage_error("--sizes takes at most %d sizes", MAX_SIZES);
        sizes->at[sizes->count++] = cli_size("--sizes", item);
    }
}
