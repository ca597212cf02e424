/* What each launcher's variables mean. */
#include "launchers.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

#define SLURM_NAMESPACE "slurm.pmix."
#define SLURM_STEP_DIGITS 9 /* salloc's shell has a number just below 2^32, or just below 0 */

static bool is_set(const char *name)
{
    return launch_variable(name).length > 0;
}

static weft_status_t read_place(launch_t *launch, const char *rank, const char *size)
{
    launch->rank_origin = rank;
    launch->size_origin = size;
    weft_status_t status = launch_number(size, 1, WEFT_MAX_RANKS, &launch->ranks);
    return status == WEFT_OK ? launch_number(rank, 0, launch->ranks - 1, &launch->rank) : status;
}

static weft_status_t read_local_size(launch_t *launch, const char *name)
{
    int local = 0;
    weft_status_t status = is_set(name) ? launch_number(name, 1, WEFT_MAX_RANKS, &local) : WEFT_OK;
    launch->one_host = local == launch->ranks;
    return status;
}

static void identify_by(launch_t *launch, const char *name)
{
    launch->identity = text_hash(launch->identity, span_of(name), false);
    launch->identity = text_hash(launch->identity, launch_variable(name), false);
}

static void add_to_host(launch_t *launch, span_t part)
{
    text_append(launch->first_host, sizeof(launch->first_host), "", "%.*s", SPAN_ARGS(part));
}

/* ---- torchrun, and whatever else sets PyTorch's variables ---- */

static bool has_torchrun(void)
{
    return is_set("RANK") && is_set("WORLD_SIZE") && is_set("MASTER_ADDR");
}

static weft_status_t read_torchrun(launch_t *launch)
{
    weft_status_t status = read_place(launch, "RANK", "WORLD_SIZE");
    if (status == WEFT_OK)
        status = read_local_size(launch, "LOCAL_WORLD_SIZE");
    span_t rest = launch_variable("MASTER_ADDR"), host;
    if (span_next(&rest, "[]", &host))
        add_to_host(launch, host);
    /* Not MASTER_ADDR: each host may have been given its own name for rank 0's. */
    identify_by(launch, "MASTER_PORT");
    identify_by(launch, "TORCHELASTIC_RUN_ID");
    /* An agent counts only the restarts that its own workers caused, so hosts differ in this. */
    if (launch->one_host)
        identify_by(launch, "TORCHELASTIC_RESTART_COUNT");
    return status;
}

/* ---- MPICH's Hydra, and others that offer PMI-1 ---- */

/* srun sets PMI's variables too, but its server takes one client a task, which must be left to
 * MPI. */
static bool has_hydra(void)
{
    return is_set("MPI_LOCALNRANKS") || (is_set("PMI_SIZE") && !is_set("SLURM_STEP_ID"));
}

static weft_status_t read_hydra(launch_t *launch)
{
    if (is_set("PMI_PORT") && !is_set("PMI_FD"))
        return error_set(WEFT_ERR_UNSUPPORTED,
                         "the launcher offers PMI on a port, and weft takes it only as PMI_FD; "
                         "leave out -pmi-port, or set WEFT_RANK, WEFT_SIZE and WEFT_ROOT");
    weft_status_t status = read_place(launch, "PMI_RANK", "PMI_SIZE");
    launch->courier = &pmi_courier;
    return status == WEFT_OK ? read_local_size(launch, "MPI_LOCALNRANKS") : status;
}

/* ---- Open MPI's mpirun, and others that offer PMIx ---- */

static bool has_mpirun(void)
{
    return is_set("OMPI_COMM_WORLD_SIZE") ||
           (is_set("PMIX_RANK") && is_set("PMIX_NAMESPACE") &&
            !span_starts(launch_variable("PMIX_NAMESPACE"), SLURM_NAMESPACE));
}

static weft_status_t read_mpirun(launch_t *launch)
{
    launch->courier = &pmix_courier;
    identify_by(launch, "PMIX_NAMESPACE");
    /* Random. Open MPI 4's namespace has only 16 bits that tell one mpirun from another. */
    identify_by(launch, "OMPI_MCA_orte_precondition_transports");
    if (is_set("OMPI_COMM_WORLD_SIZE")) {
        weft_status_t status = read_place(launch, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
        return status == WEFT_OK ? read_local_size(launch, "OMPI_COMM_WORLD_LOCAL_SIZE") : status;
    }
    int local;
    weft_status_t status = pmix_count(&launch->ranks, &local);
    if (status != WEFT_OK)
        return status;
    launch->one_host = local == launch->ranks;
    launch->rank_origin = "PMIX_RANK";
    launch->size_origin = "PMIx";
    return launch_number("PMIX_RANK", 0, launch->ranks - 1, &launch->rank);
}

/* ---- Slurm ---- */

/* A batch script has SLURM_PROCID and SLURM_NTASKS too, though it is a single process. If a task
 * submitted it, it even has that step's variables. */
static bool has_srun(void)
{
    span_t step = launch_variable("SLURM_STEP_ID");
    return is_set("SLURM_STEP_NUM_TASKS") && step.length > 0 && step.length <= SLURM_STEP_DIGITS &&
           !span_starts(step, "-") && !nesting_is_batch_script();
}

/* "r[2-3]n[07,09],login" begins with r2n07. */
static void read_first_node(launch_t *launch)
{
    span_t list = launch_variable("SLURM_STEP_NODELIST");
    bool in_brackets = false, skipping = false;
    for (const char *at = list.at; at < list.at + list.length && (in_brackets || *at != ',');
         at++) {
        if (*at == '[' || *at == ']') {
            in_brackets = *at == '[';
            skipping = false;
        } else if (in_brackets && (*at == '-' || *at == ',')) {
            skipping = true;
        } else if (!skipping) {
            add_to_host(launch, (span_t){at, 1});
        }
    }
}

/* It need not be, with --distribution=arbitrary. Only the two nodes concerned can tell. */
static bool rank_0_may_be_on_first_node(void)
{
    span_t local_ranks = launch_variable("SLURM_GTIDS"), lowest;
    return !span_next(&local_ranks, ",", &lowest) ||
           span_is(lowest, "0") == span_is(launch_variable("SLURM_NODEID"), "0");
}

/* An outer step's PMIx variables stay in the environment of one that has none. */
static bool step_has_pmix(void)
{
    char name[64];
    snprintf(name, sizeof(name), SLURM_NAMESPACE "%.*s.%.*s",
             SPAN_ARGS(launch_variable("SLURM_JOB_ID")),
             SPAN_ARGS(launch_variable("SLURM_STEP_ID")));
    return span_is(launch_variable("PMIX_NAMESPACE"), name);
}

static weft_status_t read_srun(launch_t *launch)
{
    launch->one_host = span_is(launch_variable("SLURM_STEP_NUM_NODES"), "1");
    launch->courier = step_has_pmix() ? &pmix_courier : NULL;
    if (rank_0_may_be_on_first_node())
        read_first_node(launch);
    identify_by(launch, "SLURM_JOB_ID");
    identify_by(launch, "SLURM_STEP_ID");
    identify_by(launch, "SLURM_RESTART_COUNT");
    return read_place(launch, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
}

/* ---- weft-run ---- */

static bool has_weft_run(void)
{
    return is_set("WEFTRUN_ROOT") &&
           span_same(launch_variable("WEFTRUN_ROOT"), launch_variable("WEFT_ROOT"));
}

const launcher_t launchers[LAUNCHER_COUNT] = {
    [LAUNCHER_TORCHRUN] = {"torchrun", "RANK WORLD_SIZE MASTER_ADDR TORCHELASTIC_RUN_ID",
                           "torchrun pt_elastic", has_torchrun, read_torchrun},
    [LAUNCHER_HYDRA] = {"hydra", "PMI_RANK PMI_SIZE PMI_FD MPI_LOCALNRANKS", "hydra", has_hydra,
                        read_hydra},
    [LAUNCHER_MPIRUN] = {"mpirun", "OMPI_COMM_WORLD_RANK PMIX_RANK PMIX_NAMESPACE",
                         "mpirun mpiexec orte prte", has_mpirun, read_mpirun},
    [LAUNCHER_SRUN] = {"srun", "SLURM_JOB_ID SLURM_STEP_ID SLURM_PROCID", "slurmstepd", has_srun,
                       read_srun},
    [LAUNCHER_WEFT_RUN] = {"weft-run", "WEFT_RANK WEFT_SIZE WEFT_ROOT", "weft-run", has_weft_run},
};
