#include "job/settings.h"

const weft_setting_t core_settings[CORE_SETTING_COUNT] = {
    [SETTING_RANK] =
        {"WEFT_RANK", WEFT_SETTING_INTEGER, 0, "0",
         "This process's rank, from 0. Without it and WEFT_SIZE, the launcher gives both.",
         .max = WEFT_MAX_RANKS - 1},
    [SETTING_SIZE] = {"WEFT_SIZE", WEFT_SETTING_INTEGER, 0, "1", "The number of ranks in the job.",
                      .min = 1, .max = WEFT_MAX_RANKS},
    [SETTING_ROOT] = {"WEFT_ROOT", WEFT_SETTING_TEXT, 0, "",
                      "host:port at which rank 0 listens while the job starts. A loopback address "
                      "keeps the whole job on loopback."},
    [SETTING_SECRET] = {"WEFT_SECRET", WEFT_SETTING_TEXT, WEFT_SETTING_SECRET, "",
                        "Text that a process must know to join the job."},
    [SETTING_LAUNCHER] = {"WEFT_LAUNCHER", WEFT_SETTING_CHOICE, 0, "auto",
                          "Whose rank and size to take if none are given. auto: the innermost's.",
                          .choices = LAUNCHER_CHOICES},
    [SETTING_HOST_ID] = {"WEFT_HOST_ID", WEFT_SETTING_TEXT, 0, "",
                         "Ranks with different values count as being on different hosts."},
    [SETTING_NET] =
        {"WEFT_NET", WEFT_SETTING_TEXT, 0, "",
         "Net plugins by name or path, best first, or ^names to leave out. Empty: detect."},
    [SETTING_RMA] = {"WEFT_RMA", WEFT_SETTING_TEXT, 0, "", "RMA plugins, written as in WEFT_NET."},
    [SETTING_COLL] = {"WEFT_COLL", WEFT_SETTING_TEXT, 0, "",
                      "Collective plugins, written as in WEFT_NET."},
    [SETTING_TUNER] = {"WEFT_TUNER", WEFT_SETTING_TEXT, 0, "",
                       "Tuner plugins, written as in WEFT_NET."},
    [SETTING_DEVICE] = {"WEFT_DEVICE", WEFT_SETTING_TEXT, 0, "",
                        "Device plugins, written as in WEFT_NET. Ranks may differ."},
    [SETTING_PLUGIN_PATH] =
        {"WEFT_PLUGIN_PATH", WEFT_SETTING_TEXT, 0, "",
         "Folders, separated by colons, to search for plugins before the one beside libweft."},
    [SETTING_ALGORITHM] =
        {"WEFT_ALGORITHM", WEFT_SETTING_TEXT, 0, "",
         "Algorithms to use wherever they can do the call, best first: ring, "
         "p2p/ring or hier/*. Empty: the tuner picks. All ranks need the same list."},
    [SETTING_INIT_TIMEOUT] = {"WEFT_INIT_TIMEOUT", WEFT_SETTING_DURATION, 0, "300",
                              "How long init waits for the other ranks."},
    [SETTING_TIMEOUT] = {"WEFT_TIMEOUT", WEFT_SETTING_DURATION, 0, "600",
                         "The deadline of an operation that has none of its own. Passing it ends "
                         "the communicator."},
    [SETTING_PEER_TIMEOUT] =
        {"WEFT_PEER_TIMEOUT", WEFT_SETTING_DURATION, 0, "30",
         "How long another host may be silent before its ranks count as gone."},
    [SETTING_REPRODUCIBLE] =
        {"WEFT_REPRODUCIBLE", WEFT_SETTING_BOOL, WEFT_SETTING_UNIFORM, "0",
         "Reduce in rank order, so that results do not depend on size, algorithm or transport."},
    [SETTING_NARROW_PARTIALS] = {"WEFT_NARROW_PARTIALS", WEFT_SETTING_BOOL, WEFT_SETTING_UNIFORM,
                                 "0",
                                 "Send partial sums of 16- and 8-bit floats rounded instead of as "
                                 "fp32: fewer bytes, more error. Ignored with WEFT_REPRODUCIBLE."},
    [SETTING_PROGRESS_THREAD] =
        {"WEFT_PROGRESS_THREAD", WEFT_SETTING_BOOL, 0, "0",
         "Run non-blocking operations at full speed on a thread, while the caller computes."},
    [SETTING_IFNAME] = {"WEFT_SOCKET_IFNAME", WEFT_SETTING_TEXT, 0, "",
                        "Interfaces for TCP: name prefixes such as eth,ib; =eth0 for whole names; "
                        "^docker to leave out. Empty: all.",
                        .alias = "NCCL_SOCKET_IFNAME"},
    [SETTING_PORT_RANGE] = {"WEFT_PORT_RANGE", WEFT_SETTING_RANGE, 0, "",
                            "TCP ports to listen on, such as 50000-50099; allow two for each rank "
                            "of a host. Empty: any.",
                            .min = 1, .max = 65535},
    [SETTING_CROSS_NIC] = {"WEFT_CROSS_NIC", WEFT_SETTING_INTEGER, 0, "2",
                           "0: a NIC talks only to NICs of its own rail. 1 or 2: also to others, "
                           "where those are nearer to the two ranks.",
                           .alias = "NCCL_CROSS_NIC", .min = 0, .max = 2},
    [SETTING_DMABUF] = {"WEFT_DMABUF", WEFT_SETTING_BOOL, 0, "1",
                        "Register GPU memory with NICs through DMA-BUF. Off: through peer-memory, "
                        "except virtual mappings, which that cannot pin.",
                        .alias = "NCCL_DMABUF_ENABLE"},
    [SETTING_LOG] = {"WEFT_LOG", WEFT_SETTING_CHOICE, 0, "warn",
                     "How much to print on standard error.", .choices = "none,warn,info,debug"},
    [SETTING_DUMP_DIR] =
        {"WEFT_DUMP_DIR", WEFT_SETTING_TEXT, 0, "",
         "A folder in which each rank writes its flight recorder when a communicator fails."},
    [SETTING_TRACE] =
        {"WEFT_TRACE", WEFT_SETTING_TEXT, 0, "",
         "A JSON file in which all ranks write a timeline of their operations, for Perfetto."},
};
