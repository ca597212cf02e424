#include <weft/weft.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define QUOTE(token) #token
#define VERSION_TEXT(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)
#define STATUS_ROW(status) [WEFT_PENDING - (status)] = #status

static const char *const statuses[] = {
    STATUS_ROW(WEFT_PENDING),         STATUS_ROW(WEFT_OK),
    STATUS_ROW(WEFT_ERR_INVALID),     STATUS_ROW(WEFT_ERR_TRUNCATED),
    STATUS_ROW(WEFT_ERR_MISMATCH),    STATUS_ROW(WEFT_ERR_TIMEOUT),
    STATUS_ROW(WEFT_ERR_PEER),        STATUS_ROW(WEFT_ERR_ABORTED),
    STATUS_ROW(WEFT_ERR_NO_MEMORY),   STATUS_ROW(WEFT_ERR_SYSTEM),
    STATUS_ROW(WEFT_ERR_UNSUPPORTED), STATUS_ROW(WEFT_ERR_PLUGIN),
    STATUS_ROW(WEFT_ERR_REFUSED),
};

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    [WEFT_INT8] = {"int8", 1},
    [WEFT_UINT8] = {"uint8", 1},
    [WEFT_INT16] = {"int16", 2},
    [WEFT_INT32] = {"int32", 4},
    [WEFT_UINT32] = {"uint32", 4},
    [WEFT_INT64] = {"int64", 8},
    [WEFT_UINT64] = {"uint64", 8},
    [WEFT_BOOL] = {"bool", 1},
    [WEFT_FLOAT16] = {"float16", 2},
    [WEFT_BFLOAT16] = {"bfloat16", 2},
    [WEFT_FLOAT32] = {"float32", 4},
    [WEFT_FLOAT64] = {"float64", 8},
    [WEFT_FLOAT8_E4M3] = {"float8_e4m3", 1},
    [WEFT_FLOAT8_E5M2] = {"float8_e5m2", 1},
};

static const char *const ops[] = {
    [WEFT_SUM] = "sum", [WEFT_PROD] = "prod", [WEFT_MIN] = "min", [WEFT_MAX] = "max",
    [WEFT_AVG] = "avg", [WEFT_BAND] = "band", [WEFT_BOR] = "bor", [WEFT_BXOR] = "bxor",
};

const char *weft_version(void)
{
    return VERSION_TEXT(WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH);
}

const char *weft_status_name(weft_status_t status)
{
    unsigned row = (unsigned)WEFT_PENDING - (unsigned)status;
    return row < COUNT(statuses) ? statuses[row] : "unknown";
}

const char *weft_type_name(weft_type_t type)
{
    return (size_t)type < COUNT(types) ? types[type].name : "unknown";
}

size_t weft_type_size(weft_type_t type)
{
    return (size_t)type < COUNT(types) ? types[type].bytes : 0;
}

const char *weft_op_name(weft_op_t op)
{
    return (size_t)op < COUNT(ops) ? ops[op] : "unknown";
}
