/* Tables as weft-tune wrote them, as spreadsheets save them, and as people spoil them. */
#include "table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define NAMES(s)                                                                      \
    "table_version" s "ranks" s "hosts" s "net" s "ranks_per_core" s "reproducible" s \
    "operation" s "element_bytes" s "from_bytes" s "below_bytes" s "algorithm" s "chunk_bytes"
#define HEADER NAMES(",") "\n"
#define FIRST "1,2,1,shm,1,no,allreduce,4,1536 B,1 MiB,p2p/ring,64 KiB"
#define SECOND "1,2,1,shm,1,any,reduce_scatter,any,0 B,any,model,"
#define CLEAN HEADER FIRST "\n" SECOND "\n"

static table_t read_well(const char *bytes, size_t length)
{
    table_t table;
    if (!table_read(&table, bytes, length))
        fail_msg("%s, in:\n%s", table.error, bytes);
    return table;
}

static uint64_t fingerprint(const char *bytes, size_t length)
{
    table_t table = read_well(bytes, length);
    uint64_t found = table_fingerprint(&table);
    table_free(&table);
    return found;
}

static weft_group_t group_of(int ranks, int hosts)
{
    return (weft_group_t){.ranks = ranks, .hosts = hosts, .local_net = "shm", .remote_net = "ib"};
}

/* "ALGORITHM CHUNK", or "" for no row. */
static const char *choice(const table_t *table, weft_group_t group, weft_collective_t collective,
                          size_t element_bytes, size_t count)
{
    static char text[2 * WORD_BYTES];
    weft_coll_shape_t shape = {
        .collective = collective, .element_bytes = element_bytes, .count = count};
    const row_t *row = table_find(table, &group, &shape);
    if (!row)
        return "";
    snprintf(text, sizeof text, "%s %zu", row->algorithm.text, (size_t)row->chunk_bytes);
    return text;
}

static void version_1_keeps_its_meaning(void **state)
{
    (void)state;
    size_t length;
    char error[TABLE_ERROR_BYTES], *bytes = table_load_file(VERSION_1, &length, error);
    assert_non_null(bytes);
    table_t table = read_well(bytes, length);
    weft_group_t two = group_of(2, 1), many = group_of(32, 4);
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 4, 0), "model 0");
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 4, 8 * KIB - 1), "model 0");
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 4, 8 * KIB), "shm/twoshot 0");
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 4, MIB), "p2p/halving 65536");
    assert_string_equal(choice(&table, many, WEFT_COLL_BARRIER, 1, 0), "hier/leaders 0");
    assert_string_equal(choice(&table, many, WEFT_COLL_REDUCE_SCATTER, 2, 24), "");
    many.reproducible = true;
    assert_string_equal(choice(&table, many, WEFT_COLL_REDUCE_SCATTER, 2, 24),
                        "hier/rails 1048576");
    assert_string_equal(choice(&table, many, WEFT_COLL_REDUCE_SCATTER, 2, 23), "");
    table_free(&table);
    free(bytes);
}

static void a_row_covers_only_its_own_calls(void **state)
{
    (void)state;
    table_t table = read_well(CLEAN, strlen(CLEAN));
    weft_group_t two = group_of(2, 1), others[] = {group_of(3, 1), group_of(2, 2), two, two, two};
    others[2].local_net = "socket";
    others[3].crowding = 1.5;
    others[4].reproducible = true;
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 4, KIB), "p2p/ring 65536");
    for (size_t i = 0; i < COUNT(others); i++)
        assert_string_equal(choice(&table, others[i], WEFT_COLL_ALLREDUCE, 4, KIB), "");
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 2, KIB), "");
    assert_string_equal(choice(&table, two, WEFT_COLL_ALLREDUCE, 4, MIB / 4), "");
    assert_string_equal(choice(&table, two, WEFT_COLL_REDUCE, 4, KIB), "");
    assert_string_equal(choice(&table, two, WEFT_COLL_REDUCE_SCATTERV, 4, KIB), "");
    weft_coll_shape_t on_gpu = {
        .collective = WEFT_COLL_ALLREDUCE, .element_bytes = 4, .count = KIB, .device = true};
    assert_null(table_find(&table, &two, &on_gpu));
    table_free(&table);
}

static void the_most_specific_row_wins(void **state)
{
    (void)state;
    static const char text[] = HEADER "1,any,any,,,,reduce,,,,anywhere,\n"
                                      "1,any,2,ib,,,reduce,4,,,hosts,\n"
                                      "1,2,any,,,,reduce,,,1K,ranks,\n";
    table_t table = read_well(text, strlen(text));
    assert_string_equal(choice(&table, group_of(2, 2), WEFT_COLL_REDUCE, 4, 1), "ranks 0");
    assert_string_equal(choice(&table, group_of(2, 2), WEFT_COLL_REDUCE, 4, KIB), "hosts 0");
    assert_string_equal(choice(&table, group_of(4, 2), WEFT_COLL_REDUCE, 4, 1), "anywhere 0");
    table_free(&table);
}

static void numbers_in_every_country(void **state)
{
    (void)state;
    static const struct {
        uint64_t number;
        const char *cells[24];
    } sizes[] = {
        {MIB,
         {"1048576",
          " 1048576 ",
          "1,048,576",
          "1.048.576",
          "1 048 576",
          "1'048'576",
          "1\u00a0048\u00a0576",
          "1\u202f048\u202f576",
          "1\240048\240576",
          "10,48,576",
          "1,048,576.00",
          "1.048.576,00",
          "1048576.0",
          "1.05E+06",
          "1,05E+06",
          "1.048576e6",
          "1M",
          "1 mib",
          "1024 KB",
          "'1048576",
          "=\"1048576\"",
          "+1048576"}},
        {64 * KIB, {"65,536", "65.536", "6.55E+04", "64k"}},
        {1536 * KIB, {"1.5 MiB", "1,5 MiB", "1,50M"}},
        {128 * KIB, {"0.125 MiB", "0,125 MiB", ".125M"}},
        {1000000, {"1E+06", "1.00E+06", "1,000,000"}},
        {0, {"0", "0 B", "0,00", "0.00E+00"}},
    };
    uint64_t number;
    for (size_t i = 0; i < COUNT(sizes); i++)
        for (const char *const *cell = sizes[i].cells; *cell; cell++)
            if (cell_number(*cell, true, &number) != NUMBER_GOOD || number != sizes[i].number)
                fail_msg("misread: %s", *cell);

    static const char *const ambiguous[] = {"2.000", "1,000", "1,024 KiB", "1.125 MiB"};
    for (size_t i = 0; i < COUNT(ambiguous); i++)
        assert_int_equal(cell_number(ambiguous[i], true, &number), NUMBER_AMBIGUOUS);
    static const char *const bad[] = {
        "",     "-1",     "1.5",  "1.5.2", "1 2",        "K",
        "1e",   "1e999",  "1e-1", "2048T", "01.02.2024", "nan",
        "0x10", "4 Kb/s", ".",    "50%",   "#####",      "1e-9223372036854775808"};
    for (size_t i = 0; i < COUNT(bad); i++)
        if (cell_number(bad[i], true, &number) != NUMBER_BAD)
            fail_msg("accepted: %s", bad[i]);
    assert_int_equal(cell_number("2K", false, &number), NUMBER_BAD);

    for (uint64_t bytes = 1; bytes < (uint64_t)1 << 48;
         bytes += bytes % 3 ? bytes : bytes / 3 + 1) {
        assert_int_equal(cell_number(cell_of_size(bytes).text, true, &number), NUMBER_GOOD);
        assert_int_equal(number, bytes);
    }
}

static void saved_differently_is_the_same(void **state)
{
    (void)state;
    static const char *const texts[] = {
        SHEET_BYTE_ORDER_MARK NAMES(",") "\r\n" FIRST "\r\n" SECOND,
        NAMES(",") "\r" FIRST "\r" SECOND "\r",
        HEADER SECOND "\n" FIRST "\n" SHEET_BYTE_ORDER_MARK CLEAN,
        "Ranks,2,Hosts,1,Net,shm\n\"in two\nlines\"\n,,\n" HEADER "\n" FIRST
        ",,,\n,,,\n# 1,2,old\n" SECOND "\n\n",
        "sep=;\n" NAMES(";") ";;\n1;2;1;shm;1;no;allreduce;4;1,5 KiB;1,05E+06;p2p/ring;65.536;;\n"
                             "1,00;2,00;1;shm;1;;reduce_scatter;;0;;model;;;\n",
        NAMES("\t") "\n1\t2\t1\tshm\t1\tFALSE\tallreduce\t4\t1,536\t1,048,576\tp2p/ring\t64K\n"
                    "\t2\t1\tshm\t1\t*\treduce_scatter\t*\t\tinf\tmodel\n",
        ",Notes, \"Chunk (bytes)\" ,ALGORITHM,Below Bytes,from-bytes,element_bytes,Operation,"
        "reproducible,Ranks per core,net,hosts,ranks,Table version\n"
        ",\"a, \"\"b\"\"\nc\",\"65,536\", P2P / Ring ,1MB,1536,4,All-Reduce,No,1,SHM,1,\u00a02,1\n"
        ",only a note\n,,,Model,Any,0,ANY,ReduceScatter,any,1,shm,1,2,1\n",
    };
    uint64_t clean = fingerprint(CLEAN, strlen(CLEAN));
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_int_equal(fingerprint(texts[i], strlen(texts[i])), clean);

    for (size_t low = 0; low < 2; low++) { /* UTF-16, in both byte orders */
        char wide[2 * sizeof CLEAN] = "";
        wide[low] = '\xff';
        wide[!low] = '\xfe';
        for (size_t i = 0; CLEAN[i]; i++)
            wide[2 + 2 * i + low] = CLEAN[i];
        assert_int_equal(fingerprint(wide, sizeof wide), clean);
    }
}

static void every_column_is_in_the_fingerprint(void **state)
{
    (void)state;
    static const char *const texts[] = {
        HEADER,
        HEADER FIRST,
        HEADER "1,3,1,shm,1,no,allreduce,4,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,2,shm,1,no,allreduce,4,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,ucx,1,no,allreduce,4,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,2,no,allreduce,4,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,1,yes,allreduce,4,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,1,no,reduce,4,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,1,no,allreduce,2,1536 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,1,no,allreduce,4,1537 B,1 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,1,no,allreduce,4,1536 B,2 MiB,p2p/ring,64 KiB",
        HEADER "1,2,1,shm,1,no,allreduce,4,1536 B,1 MiB,p2p/tree,64 KiB",
        HEADER "1,2,1,shm,1,no,allreduce,4,1536 B,1 MiB,p2p/ring,32 KiB",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(fingerprint(texts[i], strlen(texts[i])),
                                 fingerprint(texts[j], strlen(texts[j])));
}

static void check_refused(const char *bytes, size_t length, const char *complaint)
{
    table_t table;
    if (table_read(&table, bytes, length) || !strstr(table.error, complaint))
        fail_msg("\"%s\" lacks \"%s\"", table.error, complaint);
    table_free(&table);
}

static void mistakes_are_named_by_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no line names the columns"},
        {FIRST, "no line names the columns"},
        {"table_version,whatever\n2,new", "line 2: table_version is 2, but this weft reads only"},
        {HEADER "1,two\n3,2", "line 3: table_version is 3"},
        {"title\ntable_version,rank,hosts", "line 2: no column is named ranks"},
        {NAMES(",") ",Hosts", "line 1: two columns are named hosts"},
        {CLEAN "Total", "line 4: table_version is \"Total\"; write 1, or begin the line with #"},
        {"\"a\r\nb\"\r\n" HEADER "1,,1", "line 4: ranks is \"\"; write a whole number"},
        {HEADER "1,2.5,1", "line 2: ranks is \"2.5\""},
        {HEADER "1,2.000,1", "line 2: ranks is \"2.000\"; its point or comma may mark"},
        {HEADER "1,2,4", "line 2: hosts is \"4\"; write a whole number from 1 to 2"},
        {HEADER "1,2,1,shm/ib", "line 2: net is"},
        {HEADER "1,2,1,shm,1,maybe", "line 2: reproducible is \"maybe\"; write yes, no or any"},
        {HEADER "1,2,1,shm,1,no,alltoallv", "operation is \"alltoallv\"; write one of barrier, "},
        {HEADER "1,2,1,shm,1,no,reduce,32", "line 2: element_bytes is \"32\""},
        {HEADER "1,2,1,shm,1,no,reduce,4,1M,1K,ring", "line 2: below_bytes is \"1K\"; the row"},
        {HEADER "1,2,1,shm,1,no,reduce,4,0,1K", "line 2: algorithm is \"\"; write one name"},
        {HEADER "1,2,1,shm,1,no,reduce,4,0,1,024,ring", "line 2: algorithm is \"024\""},
        {HEADER "1,2,1,shm,1,no,reduce,4,0,1K,ring,64", "line 2: chunk_bytes is \"64\"; write a"},
        {HEADER "1,2,1,shm,1,no,reduce,4,0,1K,ring,524,288", "line 2: it has more cells"},
        {HEADER "# \"a\",\"b\n" FIRST, "line 2: a quote is never closed"},
        {HEADER "#REF!,2,1,shm,1,no,allreduce,4,0,any,model,\n", "line 2"},
        {HEADER "#,\"b\n" FIRST "\n#,\"c\"", "line 2: a quote is never closed"},
        {CLEAN "1,2,1,shm,1,no,allreduce,4,4K,2M,tree,",
         "line 4: line 2 also covers allreduce of 4 KiB"},
        {"\xff\xfe!", "cannot be read as UTF-16"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    check_refused("PK\3\4\0", 5, "perhaps a workbook; save it as CSV");
    char *huge = calloc(TABLE_MAX_BYTES + 1, 1);
    check_refused(huge, TABLE_MAX_BYTES + 1, "limit of 4 MiB");
    free(huge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_keeps_its_meaning),
        cmocka_unit_test(a_row_covers_only_its_own_calls),
        cmocka_unit_test(the_most_specific_row_wins),
        cmocka_unit_test(numbers_in_every_country),
        cmocka_unit_test(saved_differently_is_the_same),
        cmocka_unit_test(every_column_is_in_the_fingerprint),
        cmocka_unit_test(mistakes_are_named_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
