/* A CUDA kernel that communicates. Each of its threads puts a row to the next rank with a signal,
 * waits for the row from the rank before, and adds that up. The host only sets up and checks.
 *
 *     nvcc -ptx -arch=compute_75 $(pkg-config --cflags weft) gin_kernel.cu
 *     cc gin.c $(pkg-config --cflags --libs weft) -I/usr/local/cuda/include -lcuda -o gin
 *     weft-run -n 2 --no-bind ./gin gin_kernel.ptx */
#include "gin_kernel.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_PUT THREADS /* the signal after the threads' */

static void require(bool condition, const char *reason)
{
    if (!condition) {
        fprintf(stderr, "%s\n", reason);
        exit(1);
    }
}

static void check(weft_status_t status)
{
    require(status == WEFT_OK, weft_last_error());
}

static void check_cuda(CUresult result)
{
    const char *reason = "the CUDA driver has failed";
    if (result != CUDA_SUCCESS)
        cuGetErrorString(result, &reason);
    require(result == CUDA_SUCCESS, reason);
}

static void pick_device(int rank)
{
    int count;
    CUdevice device;
    CUcontext context;
    check_cuda(cuInit(0));
    check_cuda(cuDeviceGetCount(&count));
    check_cuda(cuDeviceGet(&device, rank % count));
    check_cuda(cuDevicePrimaryCtxRetain(&context, device));
    check_cuda(cuCtxPushCurrent(context));
}

static CUmodule load_module(const char *path)
{
    FILE *file = fopen(path, "re");
    char *ptx = NULL;
    require(file && getdelim(&ptx, &(size_t){0}, '\0', file) > 0, "cannot read the PTX file");
    fclose(file);
    CUmodule module;
    check_cuda(cuModuleLoadData(&module, ptx));
    free(ptx);
    return module;
}

static void run_kernel(CUfunction kernel, exchange_t exchange, mail_t *result)
{
    size_t bytes = sizeof exchange;
    void *argument[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &exchange, CU_LAUNCH_PARAM_BUFFER_SIZE,
                        &bytes, CU_LAUNCH_PARAM_END};
    check_cuda(cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, NULL, argument));
    /* Wait first: the proxy's copies could queue behind one that waits for the kernel. */
    check_cuda(cuStreamSynchronize(NULL));
    check_cuda(
        cuMemcpyAsync((CUdeviceptr)result, (CUdeviceptr)exchange.mail, sizeof *result, NULL));
    check_cuda(cuStreamSynchronize(NULL));
}

static int count_wrong_rows(const mail_t *mail, int sender)
{
    int wrong = 0;
    for (unsigned thread = 0; thread < THREADS; thread++) {
        uint32_t sum = 0;
        bool right = mail->statuses[thread] == WEFT_OK;
        for (unsigned i = 0; i < WORDS; i++) {
            sum += WORD_OF(sender, thread, i);
            right = right && mail->inbox[thread][i] == WORD_OF(sender, thread, i);
        }
        wrong += !right || mail->sums[thread] != sum;
    }
    return wrong;
}

int main(int argc, char **argv)
{
    require(argc == 2, "Usage: gin gin_kernel.ptx");
    weft_comm_t *comm;
    check(weft_comm_init(NULL, &comm));
    int rank = weft_comm_rank(comm), ranks = weft_comm_size(comm);
    pick_device(rank);
    CUmodule module = load_module(argv[1]);
    CUfunction kernel;
    check_cuda(cuModuleGetFunction(&kernel, module, "pass_rows"));

    void *mail;
    weft_win_t *win;
    weft_rma_t *rma;
    const weft_gin_t *gin;
    check(weft_mem_alloc(comm, sizeof(mail_t), &WEFT_OPTS(.memory = WEFT_MEMORY_CUDA), &mail));
    check(weft_win_create(comm, mail, sizeof(mail_t), NULL, &win));
    check(weft_rma_create(comm, FIRST_PUT + 1, NULL, &rma));
    check(weft_gin_open(rma, &WEFT_GIN_CONFIG(.memory = WEFT_MEMORY_CUDA), &gin));

    /* A first put connects, maps and allocates. The driver may do that only while no kernel runs,
     * and the kernel would be waiting for the put. */
    check(weft_put(rma, (rank + 1) % ranks, win, offsetof(mail_t, inbox), win,
                   offsetof(mail_t, outbox), sizeof(uint32_t[THREADS][WORDS]), FIRST_PUT, NULL));
    check(weft_signal_wait(rma, FIRST_PUT, 1, NULL));
    check(weft_flush(rma, NULL));
    check(weft_barrier(comm, NULL));

    mail_t *result;
    check_cuda(cuMemHostAlloc((void **)&result, sizeof *result, 0));
    run_kernel(kernel, (exchange_t){*gin, weft_gin_win(win), mail}, result);
    check(weft_flush(rma, NULL)); /* says why, if the kernel's calls have failed */
    int wrong = count_wrong_rows(result, (rank + ranks - 1) % ranks);
    printf("rank %d of %d: the kernel received %d rows, of which %d are wrong\n", rank, ranks,
           THREADS, wrong);

    check(weft_barrier(comm, NULL));
    check_cuda(cuMemFreeHost(result));
    check_cuda(cuModuleUnload(module));
    check(weft_rma_destroy(rma));
    check(weft_win_destroy(win));
    check(weft_comm_destroy(comm));
    return wrong != 0;
}
